import re
from xml.etree import ElementTree

import pytest

from deepsift.compress.trees import MOST_TEXTS, build_tree
from deepsift.errors import InputError

TEXTS = {
    "parcel1": "Your parcel is held at the depot. Pay the delivery fee today.",
    "card1": "Ваша карта заблокирована, позвоните в банк.",
    "points1": "您的积分即将过期，请尽快兑换。",
    "parcel2": "The delivery of your parcel failed. Pay a fee at the depot.",
    "card2": "Банк заблокировал вашу карту, срочно позвоните.",
    "points2": "积分今日过期，请登录兑换礼品。",
}


def labels(tree):
    return [a.text for a in ElementTree.fromstring(tree.svg()).findall(".//{*}text")][:-1]


def test_related_texts_are_siblings():
    newick = build_tree(list(TEXTS.values()), list(TEXTS)).newick()
    assert len(re.findall(r"\((\w+)\d:[\d.]+,\1\d:[\d.]+\)", newick)) == 3


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("en", "en"),
        ("a_b", "'a_b'"),
        ("it's (a:b);", "'it''s (a:b);'"),
        ("a\nb", "'a b'"),
        ("", "''"),
    ],
)
def test_newick_quotes_names(name, written):
    newick = build_tree(["same", "same"], [name, name]).newick()
    assert newick == f"({written}:0.0000,{written}:0.0000);\n"


def test_names_stay_text_in_svg():
    names = ["</text><script>1</script>", "a&b\x00\ud800", "中文"]
    assert set(labels(build_tree(["a", "b", "c"], names))) == {names[0], "a&b  ", "中文"}


@pytest.mark.parametrize("texts", [["", ""], ["", "a", "abc"], ["same"] * MOST_TEXTS])
def test_empty_and_identical_texts_make_a_tree(texts):
    names = [str(number) for number in range(len(texts))]
    tree = build_tree(texts, names)
    assert sorted(labels(tree)) == sorted(names)
    assert "nan" not in tree.newick() + tree.svg()


@pytest.mark.parametrize(
    ("texts", "names", "message"),
    [(1, 1, "at least 2"), (201, 201, "at most 200"), (3, 2, "Name each")],
)
def test_wrong_numbers_are_refused(texts, names, message):
    with pytest.raises(InputError, match=message):
        build_tree(["a"] * texts, ["a"] * names)
