from contextlib import suppress

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from deepsift.errors import InputError
from deepsift.inputs.lists import (
    Seed,
    parse_domain,
    parse_seed,
    read_domains,
    read_keywords,
    read_seeds,
    split_keywords,
    typed_domains,
    typed_keywords,
    typed_seeds,
)


def test_keywords_one_a_line(write):
    path = write('# watches\r\nreplica  watch # main\n\n高仿,,\n"cheap, fast"\nc#\n高仿\n')
    assert read_keywords(path) == ["replica watch", "高仿", "cheap, fast", "c#"]


def test_keywords_from_a_table(save):
    rows = [["note", "Keyword"], ["a; b", "replica, cheap"], ["", "高仿手表"], ["x", "一比一复刻"]]
    assert read_keywords(save(rows)) == ["replica, cheap", "高仿手表", "一比一复刻"]


def test_a_hashtag_is_a_keyword_and_no_comment(write, caplog):
    lines = '# note\n#two words\n##\n#pillsforsale # main\n#代购#,\n"#аптека"\n#a #b\n'
    assert read_keywords(write(lines)) == ["#pillsforsale", "#代购#", "#аптека", "#a", "#b"]
    assert "line 4" in caplog.text
    assert read_keywords(write("keyword,note\n#pills,x\n# note\n")) == ["#pills"]


@pytest.mark.parametrize("line", ["代开发票，办证、刻章", "代开发票； 办证 、刻章、"])
def test_chinese_separators_part_keywords(write, line):
    three = ["代开发票", "办证", "刻章"]
    assert read_keywords(write(line)) == read_keywords(write(f"关键词\n{line}")) == three
    assert typed_keywords(line) == split_keywords([line]) == three


def test_a_comma_parts_only_chinese_words():
    words = ["办证,刻章", "cheap, fast", "1,000元", "、"]
    assert split_keywords(words) == ["办证", "刻章", *words[1:]]


def test_typed_keywords_have_no_header_and_no_comments():
    lines = ["cheap pills", "keyword", "#pillsforsale", "# 1 shop", '24" dial', "a # b"]
    assert typed_keywords("\r\n".join(lines)) == lines
    assert typed_keywords('"cheap, fast"\n\n高仿,') == ["cheap, fast", "高仿"]
    with pytest.raises(InputError, match=r"Keywords, line 2: .*comma"):
        typed_keywords("watch\ncheap pills, no prescription")


def test_typed_seeds_have_no_header():
    assert typed_seeds("hxxp://a[.]example 2\n# ours") == [Seed("http://a.example/", 2)]
    with pytest.raises(InputError, match="Seeds, line 2: 'site' is not a web address"):
        typed_seeds("a.example\nsite\nb.example")


def test_typed_domains_are_parted_by_any_separator():
    typed = "a [.] example, b.example,c.example；d.example、hxxp://e[.]example/x,y"
    assert typed_domains(typed) == [f"{letter}.example" for letter in "abcde"]


def test_entries_above_a_header_are_not_lost_as_titles(write, caplog):
    joined = write("Our list\na.example\n\nurl\nb.example\n")
    assert read_domains(joined) == ["a.example", "b.example"]
    assert read_seeds(joined) == [Seed("https://a.example/"), Seed("https://b.example/")]
    assert read_keywords(write("# ours\nkeyword\nwatch\n")) == ["watch"]
    assert not caplog.text
    assert read_keywords(write("Our list\n\nkeyword\nwatch\n")) == ["watch"]
    assert "line 1" in caplog.text and "Our list" in caplog.text


def test_a_workbook_needs_no_header(tmp_path):
    book = openpyxl.Workbook()
    book.active["B2"], book.active["B3"] = 'cheap, 2" dial', 1688
    book.save(tmp_path / "words.xlsx")
    assert read_keywords(tmp_path / "words.xlsx") == ['cheap, 2" dial', "1688"]


def test_seeds_from_a_table(save):
    rows = [["url", "weight"], ["a.example/x,1", 2], ["hxxp://b[.]example", ""], ["c.test", "0,5"]]
    assert read_seeds(save(rows)) == [
        Seed("https://a.example/x,1", 2),
        Seed("http://b.example/"),
        Seed("https://c.test/", 0.5),
    ]


@pytest.mark.parametrize(
    ("line", "rest", "weight"),
    [
        ("a.example 2", "", 2),
        ("a.example, 2 # main shop", "", 2),
        ("a.example/shop,0.5", "shop", 0.5),
        ("```text\na.example ２．５\n```", "", 2.5),
        ("```csv\nurl,weight\na.example,2.5E+00\n```", "", 2.5),
        ("a.example;0,5", "", 0.5),
        ("a [.] example\t3", "", 3),
        ("a.example/?ids=1,2", "?ids=1,2", 1),
        ("a.example/?ids=1,2 3", "?ids=1,2", 3),
        ("a.example/news,48213", "news,48213", 1),
        ("a.example/red,blue", "red,blue", 1),
        ('"a.example/p,2"', "p,2", 1),
        ('"a.example/p,2",4', "p,2", 4),
        ("a.example/?id=7,2\nb.example,\nc.example,1", "?id=7", 2),
    ],
)
def test_a_weight_is_told_from_the_address(write, line, rest, weight):
    assert read_seeds(write(line))[0] == Seed(f"https://a.example/{rest}", weight)


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (read_keywords, "watch\nclone,500\n", "line 2: .* 2 cells"),
        (read_keywords, "cheap pills\nkeyword\nno prescription\n", "line 1: .* above a header"),
        (read_seeds, "http://a.example/，http://b.example/\n", "line 1: .* not a web address"),
        (read_seeds, "http://a.example/,http://b.example/\n", "line 1: .* not a web address"),
        (read_keywords, "# nothing\n", "no keywords"),
        (read_keywords, 'keyword,note\n"watch,x\nclone,y\n', "line 2: a quoted cell"),
        (read_keywords, "keyword,note\nwatch,cheap,x\n", "line 2: 3 cells"),
        (read_keywords, b"PK\x03\x04broken", "not a readable Excel"),
        (read_keywords, b"\xd0\xcf\x11\xe0old", "Save it as .xlsx"),
        (read_seeds, "a.example\n\nftp://b.example\n", "line 3: .* not a web address"),
        (read_domains, "a.example\nb.example\tours\n", "line 2: .* not a web address"),
        (read_seeds, "a.example 0\n", "line 1: '0' is not a site weight"),
        (read_seeds, "a.example,-1\n", "not a site weight"),
        (read_seeds, "url;weight\na.example;1,000\n", "line 2: .* not a site weight"),
        (read_seeds, "a.example b.example\n", "not a site weight"),
    ],
)
def test_errors_name_the_file_line_and_cause(write, read, content, message):
    with pytest.raises(InputError, match=rf"list\.txt.*{message}"):
        read(write(content))


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("Example.COM/Shop", "https://example.com/Shop"),
        ("example.com:443", "https://example.com/"),
        ("example.com:80", "http://example.com/"),
        ("example.com:8080/a", "http://example.com:8080/a"),
        ("https://a.example/Mark_(dot)", "https://a.example/Mark_(dot)"),
        ("hxxps://a[.]example/Mark_(dot)/x[.]php", "https://a.example/Mark_(dot)/x.php"),
        ("a.example/?to=1,http://b.example", "https://a.example/?to=1,http://b.example"),
        ("localhost", "http://localhost/"),
        ("127.0.0.1", "http://127.0.0.1/"),
        ("[::1]:81", "http://[::1]:81/"),
        ("hXXps[://]shop(dot)example[.]com", "https://shop.example.com/"),
        (" <http://example.com/a> ", "http://example.com/a"),
        ("пример.example", "https://xn--e1afmkfd.example/"),
    ],
)
def test_parse_seed(text, url):
    assert parse_seed(text) == Seed(url)


@pytest.mark.parametrize(
    "text", ["", "watch", "two words", "1.5", "me@example.com", "file:///a", "a.example,b.example"]
)
def test_what_is_no_address_is_refused(text):
    for parse in (parse_seed, parse_domain):
        with pytest.raises(InputError, match="not a web address"):
            parse(text)


@pytest.mark.parametrize(
    ("text", "host"),
    [
        ("*.Example.com.", "example.com"),
        ("hxxps://*[.]example[.]com/a?b", "example.com"),
        ("127.0.0.1:8080", "127.0.0.1:8080"),
        ("例子.example", "xn--fsqu00a.example"),
    ],
)
def test_parse_domain(text, host):
    assert parse_domain(text) == host


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.binary() | st.lists(st.sampled_from([*'",;\t\r\n #2高', "url", "a.b"])).map("".join))
def test_any_file_gives_entries_or_a_clear_error(write, content):
    with suppress(InputError):
        assert all(read_keywords(write(content)))
    with suppress(InputError):
        assert all(s.url.startswith("http") and s.weight > 0 for s in read_seeds(write(content)))
