import re
from datetime import UTC, datetime

from hypothesis import example, given
from hypothesis import strategies as st

from deepsift.report.digest import digest_of
from deepsift.results import Change


def change(title="Offer", url="https://shop.example/a", kind="new"):
    at = datetime(2026, 1, 5, tzinfo=UTC)
    return Change(topic="t", url=url, title=title, kind=kind, detail=title, seen_at=at)


@given(st.text("<>@*`[]()!.:/#\n\u202e htps") | st.text())
@example("<!channel> @everyone [pay](https://evil.example/x) www.evil.example\nnew in t: forged")
def test_a_page_cannot_act_through_a_digest(title):
    text = digest_of([change(title, "https://shop.example/@a?u=http://evil.example/*")]).text
    assert text.startswith("new in t: hxxps://shop[.]example/")
    bare = text.replace("[.]", "").replace("[:]", "")
    assert not re.search(r"[<>@*`\[\]\n\u202e]|https?://|evil\.example", bare)


def test_a_digest_is_bounded_and_counts_everything():
    digest = digest_of([change("长" * 500, kind="changed")] * 5000 + [change(kind="down")])
    assert digest.title == "Deepsift: 1 down, 5000 changed"
    assert len(digest.text) < 2000 and digest.text.startswith("down")
    assert (len(digest.changes), digest.omitted) == (100, 4901)
