import pytest

from deepsift.net.messages import Response


@pytest.mark.parametrize(
    ("values", "kind", "charset"),
    [
        ([], "", None),
        (["text/html", "text/html; charset=gbk"], "text/html", "gbk"),
        (["text/html; charset=gbk", "TEXT/HTML"], "text/html", "gbk"),
        (["text/html; charset=gbk", "text/html; charset=koi8-r"], "text/html", "koi8-r"),
        (["text/plain; charset=gbk, text/html"], "text/html", None),
        (["image/png", "text/html", "*/*", "nonsense", ""], "text/html", None),
        (['text/html; x=", text/plain"; charset="gbk"'], "text/html", "gbk"),
        (["text/html, charset=gbk"], "text/html", "gbk"),
        (["text/html charset=gbk"], "text/html", "gbk"),
    ],
)
def test_the_content_type_is_read_as_by_a_browser(values, kind, charset):
    response = Response("http://a.test/", 200, tuple(("Content-Type", a) for a in values))
    assert (response.media_type, response.charset) == (kind, charset)
