import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepsift.sites.contacts import find_points

MOBILE, MOSCOW = "+8613912340987", "+79161230987"


def found(text, links=(), host=""):
    return [(point.kind, point.value) for point in find_points(text, links, host)]


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ("加微信：Biao_888 看图", "wechat", "biao_888"),
        ("薇❤信 biao888", "wechat", "biao888"),
        ("＋ＶＸ：ｂｉａｏ８８８", "wechat", "biao888"),
        ("加V信biao888包邮", "wechat", "biao888"),
        ("加我微biao888", "wechat", "biao888"),
        ("微信号\nbiaocheng", "wechat", "biaocheng"),
        ("微信同号 139 1234 0987", "wechat", MOBILE),
        ("WeChat ID: biaocheng", "wechat", "biaocheng"),
        ("扣扣：⑧⑦②③④⑨⑤①", "qq", "87234951"),
        ("加QQ87234951", "qq", "87234951"),
        ("加扣扣 87234951", "qq", "87234951"),
        ("Q Q 87234951", "qq", "87234951"),
        ("VXbiao888看货", "wechat", "biao888"),
        ("QQ群 八七二三 四九五一", "qq", "87234951"),
        ("企鹅❽❼❷-❸❹❾-❺❶", "qq", "87234951"),
        ("QQ:87234951 24小时在线", "qq", "87234951"),
        ("飞机 @Biao_Shop", "telegram", "@biao_shop"),
        ("TG：biaoshop", "telegram", "@biaoshop"),
        ("Пишите в телегу @chasy_opt", "telegram", "@chasy_opt"),
        ("наш тг-канал: chasy_opt", "telegram", "@chasy_opt"),
        ("Наш Tелеграм: chasy_opt", "telegram", "@chasy_opt"),
        ("Te1egram: @clone_desk", "telegram", "@clone_desk"),
        ("Message @clone_desk for a price", "telegram", "@clone_desk"),
        ("Ask @clone_desk on Telegram", "telegram", "@clone_desk"),
        ("see t[.]me/Clone_Desk.", "telegram", "@clone_desk"),
        ("https://t.me/+AbCdEfGh12345678", "telegram", "t.me/+AbCdEfGh12345678"),
        ("WhatsApp us at +1 (202) 555-0143", "whatsapp", "+12025550143"),
        ("ватсап 8 916 123-09-87", "whatsapp", MOSCOW),
        ("Viber: +7 916 1230987", "viber", MOSCOW),
        ("Signal: clonedesk.42", "signal", "clonedesk.42"),
        ("LINE ID: biao888", "line", "biao888"),
        ("Skype: live:clone.desk", "skype", "live:clone.desk"),
        ("电话13912340987", "phone", MOBILE),
        ("+86 139-1234-0987", "phone", MOBILE),
        ("Tel: 0086 13912340987", "phone", MOBILE),
        ("手机：幺三九 一二三四 零九八七", "phone", MOBILE),
        ("热线１３９·１２３４·０９８７", "phone", MOBILE),
        ("Звоните: 8 (916) 123-09-87", "phone", MOSCOW),
        ("Open daily (202) 555-0143 9 to 5", "phone", "+12025550143"),
        ("Call to order: 202.555.0143", "phone", "+12025550143"),
        ("Sales@Clone.example.", "email", "sales@clone.example"),
        ("sales [at] clone [dot] shop", "email", "sales@clone.shop"),
        ("write to sales at clone dot co dot uk today", "email", "sales@clone.co.uk"),
        ("почта: opt собака mail точка ru", "email", "opt@mail.ru"),
        ("邮箱biao888#163.com", "email", "biao888@163.com"),
        ("go to clone-shop[.]com/sale.", "url", "clone-shop.com/sale"),
        ("hxxps://www.clone.example/", "url", "clone.example"),
        ("网址biao888点com欢迎", "url", "biao888.com"),
        ("заходи на chasy точка ру", "url", "chasy.ru"),
    ],
)
def test_a_point_is_found_in_its_usual_form(text, kind, value):
    assert found(text) == [(kind, value)]


@pytest.mark.parametrize(
    "text",
    [
        "订单号：13912340987",
        "京ICP备13912340号-1 京公网安备11010502030143号",
        "Номер заказа: 89161230987, ИНН 7707083893",
        "Call before 2024-10-15 12:30, or pay $2025550143",
        "Order no. 202-555-0143, ISBN 978-0-306-40615-7",
        "Contact 192.168.100.200 or see item?id=2025550143",
        "Telegram channels are popular, and WeChat payments too",
        "The signal strength fell; the bottom line: nothing",
        "微信支付 微信公众平台 QQ2013版 飞机A380 vxworks653",
        "the dot com bubble, Graphviz (DOT) Groovy, 下午3点com",
        "Page 1 2 3 4 5 6 7 8 9 10, + 27.08.2019",
        "Find us at clone.com, logo@2x.png",
        "Message @clone_desk on Twitter",
        "Powered by ShopKit. Questions: hello@shopkit.example",
        "Report abuse: +1 202 555 0143",
        "技术支持QQ：87234951",
    ],
)
def test_lookalikes_and_credits_are_no_points(text):
    assert found(text) == []


def test_a_handle_beside_a_credit_stays():
    assert found("Powered by ShopKit. Telegram @clone_desk") == [("telegram", "@clone_desk")]


def test_the_original_spelling_is_kept():
    points = find_points("㈱ﬁne 薇\u200b信：Ｂiao⑧⑧⑧，或 clone(dot)com")
    assert [point.written for point in points] == ["薇\u200b信：Ｂiao⑧⑧⑧", "clone(dot)com"]


def test_chat_links_count_and_share_buttons_do_not():
    links = [
        "https://t.me/s/Clone_Desk/12",
        "https://api.whatsapp.com/send?text=hi&phone=%2B79161230987",
        "http://wpa.qq.com/msgrd?v=3&uin=87234951&site=qq",
        "https://t.me/share/url?url=x",
        "https://wa.me/?text=12025550143",
        "https://line.me/R/msg/text/?hi",
        "https://chat.me/clone_desk",
    ]
    assert found("", links) == [
        ("telegram", "@clone_desk"),
        ("whatsapp", MOSCOW),
        ("qq", "87234951"),
    ]


def test_the_domain_names_the_country():
    assert found("Tel. 030 901820", host="uhren.de") == [("phone", "+4930901820")]


def test_one_number_has_one_key_everywhere():
    points = find_points("WhatsApp +86 139 1234 0987，电话 13912340987")
    assert [point.key for point in points] == [("phone", MOBILE)] * 2


@pytest.mark.parametrize(
    "unit", ["1 ", "a.", "a@", "a[.]", "a dot ", "微信", "qq ", "t.me/", "一", "+", "a", "tg:-"]
)
def test_a_flood_does_not_hide_the_footer(unit):
    assert ("telegram", "@clone_desk") in found(unit * 20_000 + "\n\nTelegram @clone_desk")


PIECES = "微信 qq tg @ + 1 139 ⑧ 八 ½ . [.] 点 com t.me/ abc_1 ﬁ é \u0301 \u200b İ : ( \n  at  тел"


@given(st.lists(st.sampled_from(PIECES.split(" ")) | st.text(max_size=3), max_size=30))
def test_any_text_gives_points_that_it_spells(pieces):
    text = "".join(pieces)
    assert all(point.value and point.written in text for point in find_points(text, [text]))


def test_a_page_tells_the_country_of_a_number_that_names_none():
    assert found("Call 9172830456") == [("phone", "+19172830456")]
    for text in ("₹499 a strip. Call 9172830456", "Call 91728 30456"):
        assert found(text) == [("phone", "+919172830456")]
