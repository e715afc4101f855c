import pytest

from deepsift.campaigns.groups import group
from deepsift.campaigns.owners import study
from deepsift.page.parse import parse_page
from deepsift.sites.signals import PageSighting, find_signals

LINE, FREE, OWN = "+49 30 22957031", "+44 800 731 6482", "+1 202 555 0148"
WALLET = "TR7NHqjeKQxGTCi8q8ZY4pL8otSzgjLj6t"


def sighting(site, html, title="Cheap pills", path=""):
    url = f"http://{site}.example/{path}"
    page = parse_page(f"<title>{title}</title><p>Pills from {site}.<p>{html}", url)
    return PageSighting(f"{site}.example", url, True, find_signals(page, "", {}))


def tied(*pages):
    sites = study(pages, {})
    assert all(site.mentions for site in sites), "every point is listed, whoever's it is"
    return ["".join(name[0] for name in each.sites) for each in group(sites, {})]


@pytest.mark.parametrize(
    "html",
    [
        "Phone: +49 228 4333112",
        "service@paypal.com",
        "Write to kundenservice@mail.dhl.de",
        "consumer@medicines.gov.uk",
        "paypal[.]com/help",
        '<a href="https://t.me/CryptoBot">Here</a>',
        f"Questions about your parcel? Call DPD on {LINE}",
        f"Hermes customer service: {LINE}",
        f"FedEx: {OWN}",
        f"<table><tr><td>GLS hotline<td>{LINE}</table>",
        f"<dl><dt>GLS hotline<dd>{LINE}</dl>",
        f"{LINE} (DHL hotline)",
        '<a href="tel:+493022957031">DHL hotline</a>',
        f"We ship with Quillfox, tracking hotline {LINE}",
        f"Parcels are delivered by Quillfox. Their number is {LINE}",
        f"Parcels are delivered by Quillfox, phone {FREE}",
        f"Shipping by DHL. Hotline: {LINE}",
        f"Shipping partner: Quillfox, tel. {LINE}",
        f"Payments handled by Klarna, customer service {LINE}",
        "We use Marlow for payments (info@marlow.com)",
        "Track your parcel: t.me/WhereIsItBot",
        f"Quillfox Logistics support: {LINE}",
        f"Do not call us about delays, contact the carrier at {LINE}",
        f"Our payment provider's helpline is {OWN}",
        f"Poison control: {FREE}",
        "Payments are processed by Marlow. Disputes: care@marlow.com",
        "Contact the courier: support@quillfox.com",
        "Горячая линия СДЭК: 8 800 301-47-26",
        "Телефон службы доставки: 8 (495) 647-31-20",
        "順豐速運客服熱線：400-672-3158",
        "云鹿快递查询电话 400-672-3158",
        "Pay with @CoinPurseBot on Telegram",
        'Оплата через <a href="https://t.me/CoinPurseBot?start=7">кошелёк</a>',
        f"USDT contract address: {WALLET}",
    ],
)
def test_a_third_partys_point_ties_nobody(html):
    assert tied(sighting("a", html), sighting("b", html)) == []


@pytest.mark.parametrize(
    "html",
    [
        f"We ship by DHL. Phone: {OWN}",
        f"Free DHL shipping, call {OWN}",
        f"Free DHL shipping, hotline {FREE}",
        f"Shipping by DHL | Hotline {OWN}",
        f"We accept Visa, Mastercard, PayPal Hotline {OWN}",
        f"For DHL tracking call us on {FREE}",
        f"Call our support about DHL tracking: {OWN}",
        f"Delivery questions: {OWN}",
        f"Customer service hotline: {FREE}",
        f"DHL hotline +49 228 4333112, phone {OWN}",
        f"DHL support on WhatsApp {OWN}",
        f"Zelle: {OWN}",
        f"We ship by UPS. Toll free: {FREE}",
        f"Fast delivery by DHL. Order hotline {FREE}",
        f"Pay by Bitcoin, hotline {OWN}",
        f"Delivery by courier, hotline {FREE}",
        f"We accept PayPal. Hotline {FREE}",
        f"Send the payment by PayPal to {OWN}",
        f"Send USDT to {WALLET}",
        "PayPal: billing@pillcorp.com",
        "PayPal support: paypal.help@gmail.com",
        "service@paypal.com.pillcorp.top",
        "service@paypal.shop",
        "Questions about DHL delivery: support@pillcorp.com",
        "Пишите: apteka24@yandex.ru",
        "Перевод в Сбербанк по номеру +7 916 123-09-87",
        "顺丰包邮 客服热线：400-672-3158",
        "Telegram: @pillcorp_bot",
        "Pay through our bot t.me/pillcorp_bot",
        "Order and pay in t.me/pillcorp_bot",
        "We accept PayPal. Telegram: @pillcorp_bot",
    ],
)
def test_a_rings_own_point_ties_it_beside_any_name(html):
    assert tied(sighting("a", html), sighting("b", html)) == ["ab"]


def test_sites_that_pose_as_a_company_are_tied_by_the_number_that_they_give_for_it():
    html = f"Call PayPal support on {FREE}"
    assert tied(*(sighting(site, html, "PayPal Help") for site in "ab")) == ["ab"]
    assert tied(*(sighting(site, f"Your account is locked. {html}") for site in "ab")) == ["ab"]
    assert tied(*(sighting(site, "Call +1 888 221 1161", "PayPal") for site in "ab")) == []


def test_what_most_sites_call_a_carriers_is_no_other_sites_own():
    labelled, bare = f"GLS hotline {LINE}", f"Phone {LINE}"
    pages = [sighting(*each) for each in zip("abcd", [bare, bare, labelled, labelled], strict=True)]
    assert (tied(*pages), tied(*pages[:3])) == ([], ["ab"])


def test_naming_its_suppliers_does_not_make_a_shop_a_board():
    texts = [f"GLS hotline {LINE}", "service@paypal.com", f"Phone {OWN}"]
    pages = [sighting("a", html, path=at) for at, html in enumerate(texts)]
    assert tied(*pages, sighting("b", texts[2])) == ["ab"]
