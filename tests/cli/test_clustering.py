import json
from pathlib import Path

import pytest

PARCEL = "your parcel is held at the depot \x1b[2J until you pay the fee"
TEXTS = {
    "a": "See you at lunch",
    "b": f"Hi, {PARCEL}",
    "c": f"Ann, {PARCEL}",
    "d": f"Ann, {PARCEL}",
}


def save(texts, labels=()):
    rows = [{"id": name, "text": text} for name, text in texts.items()]
    for row, label in zip(rows, labels, strict=False):
        row["label"] = label
    Path("texts.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return "texts.jsonl"


def test_a_row_a_text(rows):
    assert rows("cluster", save(TEXTS)) == [
        {"id": "a", "group": 2, "size": 1, "representative": "a"},
        *({"id": name, "group": 1, "size": 3, "representative": "c"} for name in "bcd"),
    ]
    assert [a["size"] for a in rows("cluster", save(TEXTS), "--distance", "0")] == [1, 1, 2, 2]


def test_the_table_has_a_line_a_group(run):
    out = run("cluster", save(TEXTS)).out
    assert [line.split()[:4] for line in out.splitlines()] == [
        ["GROUP", "SIZE", "REPRESENTATIVE", "EXCERPT"],
        ["1", "3", "c", "Ann,"],
        ["2", "1", "a", "See"],
    ]
    assert "\x1b" not in out


def test_transliteration_joins_scripts(rows):
    path = save({"a": "Ваша карта заблокирована", "b": "Vasha karta zablokirovana"})
    assert rows("cluster", path)[0]["size"] == 1
    assert rows("cluster", path, "--transliterate")[0]["size"] == 2


def test_trees_by_label(rows):
    found = rows("cluster", save(TEXTS, "xyyy"), "--by-label", "--tree", "t.nwk", "--tree", "t.SVG")
    assert [row["id"] for row in found] == ["x", "y"]
    assert "x:" in Path("t.nwk").read_text()
    assert ">y</text>" in Path("t.SVG").read_text()


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--tree", "t.png"], 2, ".svg or .nwk"),
        (["--tree", "missing/t.svg"], 1, "Cannot write"),
        (["--by-label"], 2, "has no label"),
        (["--distance", "60"], 2, "from 0 to below 1"),
    ],
)
def test_clear_errors(run, flags, status, message):
    outcome = run("cluster", save(TEXTS), *flags)
    assert (outcome.status, outcome.out) == (status, "")
    assert message in outcome.err
