import json
from pathlib import Path

INVOICE = "Please find invoice {} attached, and kindly confirm that the payment was made. "
WALK = "We walked {} miles through the hills with our dogs before the weather turned. "


def saved(name, *patterns):
    rows = (
        {"id": f"m{n}", "text": "".join(pattern.format(n * 7 + k) for k in range(6))}
        for n, pattern in enumerate(patterns)
    )
    Path(name).write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    return name


def test_language(rows):
    found = rows("language", saved("in.jsonl", INVOICE, "您的帳戶已被凍結", "{} "))
    assert [row["label"] for row in found] == ["en", "zh", "unknown"]
    assert list(found[0]) == ["id", "label", "probability", "bits"]


def test_verify_with_a_background_without_labels(rows):
    known, others = saved("known.jsonl", *[INVOICE] * 8), saved("others.jsonl", *[WALK] * 8)
    source = saved("in.jsonl", INVOICE, WALK, "Hi")
    found = rows("verify", source, "--known", known, "--background", others)
    assert [row["result"] for row in found] == [
        "consistent",
        "inconsistent",
        "insufficient evidence",
    ]
    assert list(found[0]) == ["id", "score", "result", "reason"]


def test_standard_input_is_read_once(run):
    outcome = run("verify", "-", "--known", "-")
    assert outcome.status == 2
    assert "only once" in outcome.err
