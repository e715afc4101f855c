"""Companies and offices that sites of every kind refer their customers to."""

import re

from deepsift.sites.phones import is_country
from deepsift.sites.points import Key
from deepsift.text.urls import site_of

# As in their domains. None gives mailboxes to the public.
_CARRIERS = (
    "dhl|fedex|ups|usps|dpd|gls|gls-group|evri|hermes|myhermes|royalmail|parcelforce|deutschepost"
    "|colissimo|chronopost|postnl|bpost|inpost|correos|canadapost|auspost|indiapost|bluedart"
    "|delhivery|aramex|purolator|yodel|17track|cainiao|yunexpress|sf-express|zto|cdek|boxberry"
    "|pochta|russianpost|novaposhta|ukrposhta"
)
_PAYEES = (  # a customer may be found in these by a phone number
    "paypal|zelle|zellepay|venmo|alipay|paytm|revolut|skrill|qiwi|yoomoney|sberbank|tinkoff"
)
_OTHERS = (
    "stripe|klarna|adyen|worldpay|payoneer|neteller|paysafecard|afterpay|razorpay|squareup|visa"
    "|mastercard|americanexpress|unionpay|westernunion|moneygram|webmoney|yookassa|robokassa"
    "|coinbase|binance|bitpay|coingate|coinpayments|nowpayments|cryptomus|moonpay|bybit|okx"
    "|amazon|ebay|etsy|walmart|alibaba|aliexpress|taobao|tmall|pinduoduo|temu|shopee|lazada"
    "|flipkart|ozon|wildberries|avito|trustpilot|shopify|woocommerce|wix|godaddy|namecheap"
    "|mollie|paddle|2checkout|payu|paystack|allegro|kaufland|rakuten|mercadolibre|dhgate|mercari"
    "|cloudflare|microsoft|facebook|instagram|tiktok"
)
_SPELT = (
    r"royal mail|western union|american express|sf express|blue dart|deutsche post|la poste"
    r"|сд[эе]к|почт(?:[аыуе]|ой) россии|боксберри|нов\w\w пошт\w|озон|вайлдберриз|авито|юкасс\w"
    r"|顺丰|[圆中申]通|韵达|菜鸟|德邦|京东|淘宝|天猫|拼多多|银联|中国邮政"
)
PAYEE = re.compile(rf"{_PAYEES}|cash ?app|сбер\w*|тинькофф|юmoney|киви|支付宝|微信支付")
NAME = re.compile(rf"(?<![a-zа-я])(?:{_CARRIERS}|{_OTHERS}|{_SPELT}|{PAYEE.pattern})(?![a-zа-я])")
_LABEL = re.compile(f"{_CARRIERS}|{_PAYEES}|{_OTHERS}")
# Their names are everyday words, or other domains of theirs hold the public's mail.
_DOMAINS = re.compile(
    r"(?:apple|google|wise|jd|whatsapp|payeer|kraken)\.com|telegram\.org|cash\.app|ems\.com\.cn"
    r"|europa\.eu|(?:.*\.)?(?:gov|(?:gov|gouv|gob|police|nhs)\.\w\w)"
)
_NUMBERS = frozenset(
    {
        *("+492284333112", "+18002255345"),  # DHL
        *("+18004633339", "+18007425877", "+18887425877"),  # FedEx, UPS
        *("+18002758777", "+18002221811"),  # USPS
        *("+443457740740", "+18666076301"),  # Royal Mail, Canada Post
        *("+78001000000", "+78002005888", "+380800500609"),  # Russian Post, Nova Poshta
        *("+78002500405", "+78002228000"),  # CDEK, Boxberry
        *("+864008111111", "+864006065500"),  # SF Express, JD
        *("+18882211161", "+14029352050"),  # PayPal
        *("+18003256000", "+18009269400"),  # Western Union, MoneyGram
        *("+18008472911", "+18006278372", "+18005284800"),  # Visa, Mastercard, American Express
        *("+74955005550", "+78005555550"),  # Sberbank
        *("+18882804331", "+18665403229", "+18002752273"),  # Amazon, eBay, Apple
        *("+18003321088", "+18884636332", "+18002221222"),  # FDA, poison control
        *("+18773824357", "+443001232040"),  # FTC, Action Fraud
    }
)
_BOTS = re.compile(
    r"@(?:cryptobot|cryptotestnetbot|send|wallet|xrocket|tonrocketbot|tribute|donate|premiumbot"
    r"|spambot|notoscam|userinfobot|getmyid_bot|combot|missrose_bot|livegrambot|controllerbot"
    r"|btc_change_bot|bitpapa_bot|chatex_bot)"
)


def is_well_known(key: Key) -> bool:
    kind, value = key
    if kind == "email":
        return _is_their_host(value.partition("@")[2])
    if kind == "url":  # a longer path may lead to a seller's own account
        host, _, path = value.partition("/")
        return _is_their_host(host) and path in ("", "help", "contact", "track", "tracking")
    if kind == "telegram":
        return bool(_BOTS.fullmatch(value) or _LABEL.fullmatch(value[1:]))
    return value in _NUMBERS


def _is_their_host(host: str) -> bool:
    """Under an ending that anybody can have, a famous name is more likely an impostor's."""
    label, _, suffix = (domain := site_of(host)).partition(".")
    is_usual = suffix == "com" or is_country(suffix.rpartition(".")[2])
    return bool(_DOMAINS.fullmatch(domain) or (is_usual and _LABEL.fullmatch(label)))
