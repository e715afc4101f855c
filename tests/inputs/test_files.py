import gzip

import pytest

from deepsift.errors import InputError
from deepsift.inputs.files import SAMPLE_BYTES, open_bytes, read_lines


def text_of(path):
    with open_bytes(path) as stream:
        return "".join(read_lines(stream, path.name))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("аптека онлайн\nтаблетки без рецепта\nдоставка\n", "koi8-r"),
        ("аптека онлайн\nтаблетки без рецепта\n", "cp866"),
        ("온라인 약국\n처방전 없이 구매\n", "euc-kr"),
        ("BMW replica\n高仿\n", "utf-8"),  # it starts as a bitmap does
        ("https://a.example/?q=+RolexWatches\n", "ascii"),  # valid UTF-7
        ("a~{<:Ky~}\n", "ascii"),  # valid HZ
        ("replica watch\n高仿\n复刻\n", "gbk"),
        ("高仿手錶\n復刻\n", "big5"),
        ("часы\n", "cp1251"),
        ("réplique de montre\n", "cp1252"),
        ("高仿\n", "utf-8"),
        ("高仿\n", "utf-16"),
        ("replica watch\nsuper clone\n", "utf-16-le"),
        ("", "utf-8"),
    ],
)
def test_short_files_are_decoded(write, text, encoding):
    assert text_of(write(text.encode(encoding))) == text


def test_utf8_may_begin_after_the_sample(write):
    text = "watch\n" * SAMPLE_BYTES + "高仿\n"
    assert text_of(write(text)) == text


def test_a_character_may_straddle_the_end_of_the_sample(write):
    text = "高仿手表，货到付款。" * (SAMPLE_BYTES // 10)
    for encoding in ("utf-8", "gbk"):
        assert text_of(write(("a" + text).encode(encoding))) == "a" + text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(b"watch\n" * 99)[:-9], "cut short"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "line 1: this is not"),
        (b"a" * SAMPLE_BYTES + b"\n\xff\n", "line 2: this is not utf-8"),
        ("watch".encode("utf-16")[:-1], "this is not utf-16"),
    ],
    ids=["cut gzip", "image", "late bad byte", "cut utf-16"],
)
def test_damage_is_named(write, content, message):
    with pytest.raises(InputError, match=message):
        text_of(write(content))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.txt: No such file"):
        text_of(tmp_path / "gone.txt")
