import pytest

from deepsift.crawl.difference import difference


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
    ],
)
def test_prices_and_contacts_are(old, new):
    assert "added" in difference(old, new)
