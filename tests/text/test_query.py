import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepsift.errors import InputError
from deepsift.text.query import (
    And,
    Not,
    Or,
    SiteQuery,
    Words,
    expand,
    expandable,
    parse_query,
    wanted,
)

A, B, C = map(Words, "abc")
PIECES = ["a", "錶", " ", "OR", "AND", "NOT", "-", "(", ")", '"', "”", "site:", ".", "\ud800"]


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("a b", And((A, B))),
        ("a AND b OR c", Or((And((A, B)), C))),
        ("a (b OR c)", And((A, Or((B, C))))),
        ("a（b OR c）", And((A, Or((B, C))))),
        ("a -b NOT c", And((A, Not(B), Not(C)))),
        ("-(a OR b)", Not(Or((A, B)))),
        ("-$100", Not(Words("$100"))),
        ("NOT -a", A),
        ("a - b !!", And((A, B))),
        ("a，b", And((A, B))),
        ("a or b", And((A, Words("or"), B))),
        ("e-mail", Words("e-mail")),
        ('-"a OR b"', Not(Words("a OR b", quoted=True))),
        ("", And(())),
    ],
)
def test_trees(text, tree):
    assert parse_query(text) == tree


@pytest.mark.parametrize("quotes", ['""', "“”", "„“", "«»", "「」", "『』"])
def test_quotes(quotes):
    assert parse_query("a b".join(quotes)) == Words("a b", quoted=True)


@pytest.mark.parametrize(
    ("typed", "domain"),
    [
        ("Shop.Example.", "shop.example"),
        ("*.example", "example"),
        ("https://shop.example/a?b", "shop.example"),
        ("shop.example:80", "shop.example:80"),
        ("shop.example:443", "shop.example:443"),
        ("пример.рф", "xn--e1afmkfd.xn--p1ai"),
        ("[::1]:8000", "[::1]:8000"),
        ("pharm[.]example", "pharm.example"),
        ("hxxps://www[.]pharm[.]example/a", "www.pharm.example"),
        ("hXXp[:]//pharm(DOT)example", "pharm.example"),
        ("https[://]pharm [.] example,", "pharm.example"),
        ("127[.]0[.]0[.]1[:]81", "127.0.0.1:81"),
        ('"pharm[.]example"', "pharm.example"),
        (" pharm.example", "pharm.example"),
    ],
)
def test_sites(typed, domain):
    assert parse_query(f"site:{typed}") == SiteQuery(domain)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        *((text, "a b") for text in ['"a b', "(a b", "a) b", "a b OR", "AND a b", "a b NOT"]),
        ('a -b "c', "a -b c"),
        ("a -b OR", "a -b"),
        ("a OR AND b ()", "a OR b"),
        ("a NOT OR b", "a -b"),
        ("a NOT ) b", "a -b"),
        ("a --b –c", "a -b -c"),
        ('"a -b site:c', "a -b site:c"),
        ('a -"b c', 'a -"b c"'),
        ('a -"b c -d', 'a -"b c" -d'),
        ('"a -b "c d"', 'a -b "c d"'),
        ('24" a -"b c"', '24 a -"b c"'),
        ("(a OR b -c site:d", "(a OR b) -c site:d"),
        ("a OR b) -c", "(a OR b) -c"),
        ("a -(b OR c -d", "a -(b OR c) -d"),
        ("a -(-b", "a -(-b)"),
        ("a (site:b OR site:c", "a (site:b OR site:c)"),
        ('a -site:b "', "a -site:b"),
        ('a site:"b', "a site:b"),
    ],
)
def test_a_malformed_query_is_mended(text, meant):
    assert parse_query(text) == parse_query(meant)


@given(st.permutations(["a", "b", "-x", "site:s"]), st.sampled_from('"()'), st.integers(0, 4))
def test_a_stray_mark_keeps_exclusions_and_sites(words, mark, at):
    query = parse_query(" ".join([*words[:at], mark, *words[at:]]))
    assert set(conjuncts(query)) == {A, B, Not(Words("x")), SiteQuery("s")}


def conjuncts(query):
    return [a for part in query.parts for a in conjuncts(part)] if type(query) is And else [query]


def test_endless_nesting_is_refused():
    with pytest.raises(InputError, match="20 levels"):
        parse_query("(" * 999 + "a -b" + ")" * 999)
    assert parse_query("NOT " * 999 + "a") == Not(A)


def test_a_lone_operator_is_a_word():
    assert parse_query("OR") == Words("OR")


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=20).map("".join))
def test_any_text_parses_to_words_that_were_typed(text):
    query = parse_query(text)
    assert all(word in text for word in wanted(query))
    assert wanted(expand(query, {})) == wanted(query)


def test_wanted_and_expandable_words():
    query = parse_query('Replica 手錶 "free post" -fake site:a.example (x OR y)')
    assert wanted(query) == ["Replica", "手錶", "free post", "x", "y"]
    assert set(expandable(query)) == {"replica", "手表", "replica 手表", "x", "y"}


def test_expansion_leaves_quotes_negations_and_sites():
    related = {"a": [("x", 0.5), ("A", 0.9)], "b": [("y", 0.5)], "c": [("z", 0.5)]}
    assert expand(parse_query('a -b "c" site:d'), related) == And(
        (Or((A, Words("x", True, 0.5))), Not(B), Words("c", True), SiteQuery("d"))
    )


def test_adjacent_words_expand_together_and_alone():
    related = {"a b": [("x y", 0.4)], "b": [("z", 0.2)]}
    inner = And((A, Or((B, Words("z", True, 0.2)))))
    assert expand(parse_query("c a b"), related) == And((C, Or((inner, Words("x y", True, 0.4)))))
    assert "x y" not in wanted(expand(parse_query("a OR b"), related))


TREES = st.recursive(
    st.sampled_from("abcd").map(lambda word: (word, lambda has: word in has)),
    lambda trees: st.one_of(
        trees.map(lambda a: (f"NOT ({a[0]})", lambda has: not a[1](has))),
        st.tuples(trees, trees, st.sampled_from([("OR", any), ("AND", all), ("", all)])).map(
            lambda a: (
                f"({a[0][0]} {a[2][0]} {a[1][0]})",
                lambda has: a[2][1](part[1](has) for part in a[:2]),
            )
        ),
    ),
    max_leaves=6,
)


def holds(query, has):
    if isinstance(query, Words):
        return query.text in has
    if isinstance(query, Not):
        return not holds(query.part, has)
    return (any if isinstance(query, Or) else all)(holds(part, has) for part in query.parts)


@given(TREES, st.sets(st.sampled_from("abcd")))
def test_a_well_formed_query_means_what_its_logic_says(tree, has):
    text, truth = tree
    assert holds(parse_query(text), has) == truth(has)
