import pytest

from deepsift.page.parse import parse_page
from deepsift.sites import difference as module


def difference(old, new):
    pages = (parse_page(a.replace("\n", "<p>"), "http://shop.example/") for a in (old, new))
    return module.difference(*pages)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Server time: 2026-01-05T10:00:01Z", "Server time: 2026-01-06T23:10:59Z"),
        ("Monday, 5 January 2026, 9:00 am", "Tuesday, 3 February 2026, 11:15 pm"),
        ("2026年1月5日 星期一 10:00", "2026年1月6日 星期二 11:30"),
        ("5 января 2026, 05.01.2026", "3 февраля 2026, 03.02.2026"),
        ("posted 1 minute ago", "posted 3 hours ago"),
        ("5分钟前 浏览次数：99", "2小时前 浏览次数：1,024"),
        ("Просмотров: 17", "Просмотров: 180"),
        ("999 views, 3 users online", "1,001 views, 12 users online"),
        ("You are visitor number 41", "You are visitor number 42"),
        ("Generated in 0.013 seconds", "Generated in 0.2 seconds"),
        ("Ray ID: 8a1b2c3d4e5f6a7b", "Ray ID: 9f8e7d6c5b4a3a2b"),
        ("ref d41d8cd98f00b204e9800998ecf8427e", "ref 0cc175b9c0f1b6a831c399e269772661"),
        ("one\ntwo", "two\none"),
        ("Pills\n45 EUR\nTabs\n50 EUR", "Tabs\n50 EUR\nPills\n45 EUR"),
        ("45 EUR, posted 1 minute ago", "45 EUR, posted 3 hours ago"),
        ("Pills\n45 EUR\n10:00:01", "Pills\n45 EUR\n10:00:02"),
        ("查看: 17 在线人数 3 浏览 5 次", "查看: 18 在线人数 9 浏览 6 次"),
        ("csrf token: Zx81kLq0Pp", "csrf token: b7YYq02mAa"),
        ("<a href='/a?p=1&sid=ab12'>Pay</a>", "<a href='/a?p=1&sid=cd34'>Pay</a>"),
        ("<a href='/a?t=1767225600'>Next</a>", "<a href='/a?t=1767225777'>Next</a>"),
        ("<a href='/a'>12:00:01</a>", "<a href='/a'>12:00:02</a>"),
    ],
)
def test_clocks_counters_and_tokens_are_no_change(old, new):
    assert difference(old, new) == ""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Price: $90", "Price: $75"),
        ("Call +1 202 555 0143", "Call +1 202 555 0199"),
        ("在线 13800138000", "在线 13900139000"),
        ("QQ 12345678 在线", "QQ 87654321 在线"),
        ("Telegram @shop1", "Telegram @shop2"),
        ("t.me/+AbC1dEf2GhI3jKl4MnO5pQr", "t.me/+ZbC1dEf2GhI3jKl4MnO5pQr"),
        ("Pay 0x" + "ab12" * 10, "Pay 0x" + "cd34" * 10),
        ("Pay T" + "Ab1" * 11, "Pay T" + "Cd2" * 11),
        ("Offers", "Offers\nSold out"),
        ("USDT token: 0x" + "5290" * 10, "USDT token: 0x" + "8617" * 10),
        ("Token: " + "So1a" * 11, "Token: " + "So2b" * 11),
        ("Use " + "So1a" * 11, "Use " + "So2b" * 11),
        ("To DE89370400440532013000", "To DE89370400440532013999"),
        ("Wallet\n" + "ab12" * 8, "Wallet\n" + "cd34" * 8),
        ("WeChat abc123def456", "WeChat abc123def789"),
        ("Session: 05" + "ab12" * 16, "Session: 05" + "cd34" * 16),
        ("Pills\n45\nTabs\n50", "Pills\n50\nTabs\n45"),
        ("A pill\n$5\nA tab\n$5\nA jar\n$9", "A pill\n$5\nA tab\n$9\nA jar\n$9"),
    ],
)
def test_prices_and_contacts_are(old, new):
    assert "added" in difference(old, new)


@pytest.mark.parametrize(
    "line",
    [
        "Buy online {} EUR",
        "EUR {} View",
        "{} View",
        "Online {}",
        "Visit {}.99",
        "Session {}",
        "Token {}",
        "May {} EUR",
        "1000 likes ${}",
        "{} likes for $5",
        "QQ 55123{} 查看",
        "55123{} 在线",
        "点击 {}元",
        "Купить онлайн {} руб",
        "Онлайн: 8 800 555 35 {}",
        "Visitors 555-01{}",
        "<a href='https://pay.example/to/{}'>Pay</a>",
        "<a href='https://pay.example/?token=EC-AAAABBBBCCCCDDDD{}'><img src=a.png></a>",
        "<a href='/go?id={}'>Click</a>",
        "<a href='/go?id=AAAABBBBCCCCDDDD{}'>Pay</a>",
        "<a href='bitcoin:1Abc{}'>Pay</a>",
        "<a href='tel:+120255501{}'>Call</a>",
        "<form action='//pay.example/'><input type=hidden name=to value={}></form>",
    ],
)
def test_no_value_passes_for_a_counter_or_a_token(line):
    assert difference(line.format(25), line.format(25)) == ""
    assert "1 removed" in difference(line.format(25), line.format(27))
