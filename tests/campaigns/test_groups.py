import random
from collections import Counter
from dataclasses import replace

from deepsift.campaigns.groups import group
from deepsift.campaigns.owners import study
from deepsift.page.parse import Page
from deepsift.sites.signals import PageSighting, find_signals

DESK, RIVAL, HELP = "Telegram @clone_desk", "Telegram @rival_desk", "help@shopkit.example"
ADVERT = f"Cheap watches of all makes. {DESK}"
WALLET = "TR7NHqjeKQxGTCi8q8ZY4pL8otSzgjLj6t"
THEME = frozenset(range(30))


def prose(seed):
    return "".join(random.Random(seed).choices("abcdefghijklmnopqrstuvwxyz     ", k=500))


def page(site, path, extra="", *, kept=True, text=None, title="", records=()):
    url = f"http://{site}/{path}"
    text = text or prose(url)
    parts = {id: (record, ()) for id, record in enumerate(records)}
    found = find_signals(Page(url, title, "\n".join([text, *records, extra])), text, parts)
    return PageSighting(site, url, kept, found, frozenset(parts))


def shop(site, footer="", *, kept=True):
    return [page(site, path, footer, kept=kept) for path in ("", "a", "b", "c")]


def sites_of(pages):
    return study(pages, Counter(each.site for each in pages if not each.kept))


def groups(pages):
    return group(sites_of(pages), dict.fromkeys("abcdz", (THEME,)))


def joined(pages):
    return ["".join(each.sites) for each in groups(pages)]


def test_a_footer_and_a_wallet_chain_sites_and_say_why():
    pages = shop("a", DESK) + shop("b", DESK) + shop("c") + shop("d")
    pages += [page("b", "pay", WALLET), page("c", "pay", WALLET), page("a", "x", DESK, kept=False)]
    [found] = groups(pages)
    assert found.sites == ("a", "b", "c")
    assert [tie.kind for tie in found.ties] == ["contact", "contact", "template"]
    assert "@clone_desk" in found.ties[0].reason
    assert found.ties[1].urls == ("http://b/pay", "http://c/pay")


def test_a_theme_and_placeholders_join_nobody():
    footer = "Call +1 (212) 555-1234, you@example.com, QQ 123456, 电话 13800138000"
    assert joined(shop("a", footer) + shop("b", footer)) == []


def test_a_footer_that_a_site_off_the_topic_has_too_is_the_platforms():
    pages = shop("a", HELP) + shop("b", HELP) + shop("z", HELP, kept=False)
    assert joined(pages) == []
    assert not any(site.mentions for site in sites_of(pages))


def test_one_misjudged_member_or_a_warning_does_not_undo_a_campaign():
    pages = shop("a", DESK) + shop("b", DESK)
    assert joined([*pages, page("z", "warning", DESK, kept=False)]) == ["ab"]
    assert joined(pages + shop("c", DESK) + shop("z", DESK, kept=False)) == ["abc"]


def test_a_landlords_address_is_not_the_tenants():
    assert joined(shop("a.shopkit.example", HELP) + shop("b.shopkit.example", HELP)) == []


def test_boards_neither_join_nor_bridge():
    shops = shop("a", DESK) + shop("b", DESK) + shop("c", RIVAL) + shop("d", RIVAL)
    adverts = [page("z", "1", DESK), page("z", "2", RIVAL)]
    others = shop("z", kept=False)
    boards = (
        adverts,
        adverts[:1] + others,
        [page("z", ""), *adverts, page("z", "3", DESK), *others[1:]],
        [page("z", "thread", records=[ADVERT, "No thanks"], title=DESK)],
    )
    for board in boards:
        assert joined(shops + board) == ["ab", "cd"]
        assert sites_of(shops + board)[-1].mentions


def test_a_boards_own_footer_and_its_bystanders_are_not_listed():
    listing = page(
        "z", "list", HELP, kept=False, records=[ADVERT, "Old green sofa, call 202-555-0143"]
    )
    listing = PageSighting("z", listing.url, False, listing.signals, {0})
    [board] = sites_of([listing, page("z", "ad", HELP), *shop("z", HELP, kept=False)])
    assert [point.value for point, _ in board.mentions] == ["@clone_desk"]


def test_a_list_of_contacts_and_a_handle_on_every_card_are_the_sites_own():
    listed = page("a", "", records=[DESK, "Phone +1 202 555 0143"])
    assert joined([listed, page("b", "", records=[ADVERT] * 3)]) == ["ab"]


def test_mirrors_join_by_their_text():
    pages = [page(site, n, text=prose(n) + site * 20) for site in "abx" for n in range(3)]
    [found] = groups(pages + shop("c"))
    assert found.sites == ("a", "b", "x")
    assert found.ties[0].reason.startswith("3 texts are nearly the same")


def test_two_copies_need_the_template_too_and_one_is_too_few():
    def copies(sites, count):
        pages = [page(site, n, text=prose(n)) for site in sites for n in range(count)]
        return joined(pages + shop(sites[0]) + shop(sites[1]))

    assert (copies("ab", 2), copies("xy", 2), copies("ab", 1)) == (["ab"], [], [])


def test_stock_pages_join_nobody():
    for title in ("Privacy Policy", "404 Not Found", "This domain is for sale", "隐私政策"):
        assert joined([page(site, "", text=prose(1), title=title) for site in "ab"]) == []
    assert joined([page(site, "", text=prose(1), title="Watches") for site in "ab"]) == ["ab"]


def test_a_lone_advert_is_known_by_its_address():
    for path in ("viewtopic.php?t=7", "forum/pills/7", "thread-7-1-1.html"):
        assert joined([*shop("a", DESK), page("z", path, text=ADVERT)]) == []
        assert joined([*shop("a", DESK), page("z", path, DESK)]) == ["az"]  # in its footer
    assert joined([*shop("a", DESK), page("z", "adderall/offer", text=ADVERT)]) == ["az"]


def test_versions_of_one_page_are_one_copy():
    def changing(site):
        first, *rest = (page(site, "x", text=prose(n)) for n in range(3))
        return [replace(first, earlier=rest), *shop(site)]

    assert joined(changing("x") + changing("y")) == []


def test_a_mirror_stays_tied_when_it_rewrites_a_part_of_its_text():
    before, after = (
        page("x", "", text=text) for text in (prose(1), prose(1)[:380] + prose(2)[:120])
    )
    assert joined([after, page("y", "", text=prose(1))]) == []
    assert joined([replace(after, earlier=[before]), page("y", "", text=prose(1))]) == ["xy"]
