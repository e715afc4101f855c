from deepsift.page.parse import parse_page
from deepsift.sites.signals import find_signals


def test_links_that_call_or_write_are_points():
    targets = (
        "MAILTO:Boss%40shop.ru?subject=Hi",
        "tel:+7-916-123-45-67",
        "tg://resolve?domain=tea_x",
    )
    page = parse_page("".join(f'<a href="{a}">Here</a>' for a in targets), "http://shop.example/")
    assert page.links == ()
    assert [point.key for point in find_signals(page, "", {}).points] == [
        ("email", "boss@shop.ru"),
        ("phone", "+79161234567"),
        ("telegram", "@tea_x"),
    ]
