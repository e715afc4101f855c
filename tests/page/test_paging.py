import pytest

from deepsift.page.paging import next_page
from deepsift.page.tree import read_dom

WORDS = ["Next", "NEXT PAGE »", "Older posts", "下一页>", "下一頁", "Следующая →", "Далі", "След."]


def follow(markup):
    url = next_page(read_dom(markup, "http://shop.test/list"))
    return url and url.removeprefix("http://shop.test/")


@pytest.mark.parametrize(
    "markup",
    [
        *(f"<a href=a>Back</a> <a href=to>{word}</a>" for word in WORDS),
        "<link rel=next href=to><a href=a>Next</a>",
        "<a href=to><img alt='Next page'></a>",
        "<p class=pager><a href=a>1</a> <b>2</b> <a href=to>3</a> <a href=b>4</a>",
        "<ul class=pagination><li><a href=a>1</a><li class=active><a href=b>2</a>"
        "<li><a href=to>3</a><li><a href=c>4</a></ul>",
        "<p class=pages><a href=last>»</a><a href=to>&gt;</a>",
        "<p class=pagination><a class=next href=to><i></i></a>",
    ],
)
def test_the_next_page_is_found(markup):
    assert follow(markup) == "to"


@pytest.mark.parametrize(
    "markup",
    [
        "<a href=a>Next article</a> <a href=b>下一篇</a> <a href=c>Следующая статья</a>",
        "<a rel=next href=a>Next post</a>",
        "<a rel=next href=a>How we spent our summer</a>",
        "<a href=#>Next</a> <a href='javascript:go()'>Next</a> <a href=list>Next</a>",
        "<p class=slider><a href=a>&gt;</a>",
        "<p class=pager><a href=a>1</a> <a href=b>2</a> <b>3</b>",
        "<td>4<td><a href=replies>5</a>",
        "<a href=a>²</a>",
    ],
)
def test_other_links_are_not_taken_for_it(markup):
    assert follow(markup) is None
