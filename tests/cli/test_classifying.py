import json
from pathlib import Path

import pytest

TEXTS = {
    "ham": ["see you at dinner", "dinner is at home", "the train is late, see you"],
    "spam": ["claim your free prize", "free prize, claim now", "a free bonus to claim"],
}


@pytest.fixture(autouse=True)
def files(isolated):
    for label, texts in TEXTS.items():
        Path("examples", label).mkdir(parents=True)
        for at, text in enumerate(texts):
            Path("examples", label, f"{at}.txt").write_text(text)
    Path("new.jsonl").write_text(json.dumps({"id": "1", "text": "Claim a FREE prize \x1b[2J"}))


@pytest.fixture
def train(run):
    return lambda *words, source="examples": run("train", source, "--out", "bank", *words)


def test_train_then_classify(train, rows):
    trained = train()
    assert [line.split() for line in trained.out.splitlines()[1:]] == [
        ["ham", "3", "0"],
        ["spam", "0", "3"],
    ]
    [row] = rows("classify", "new.jsonl", "--bank", "bank")
    assert list(row) == ["id", "label", "probability", "bits"]
    assert (row["id"], row["label"]) == ("1", "spam")
    assert "Saved" in trained.err and "Replaced" in train().err


def test_explain_marks_passages_and_keeps_the_terminal_safe(train, run, rows):
    train()
    words = "classify", "new.jsonl", "--bank", "bank", "--explain"
    shown = run(*words).out
    assert "⟦" in shown and "\x1b" not in shown
    assert "FREE" in " ".join(each["text"] for each in rows(*words)[0]["passages"])
    assert run(*words, "--format", "csv").out.startswith("id,label,probability,bits,passages\n")


def test_add_keeps_the_examples_and_the_method(train):
    train("--method", "deflate")
    Path("more.csv").write_text("text,label\nyour parcel is held,parcel\n")
    added = train("--add", source="more.csv")
    assert added.out.splitlines()[0].split()[-3:] == ["ham", "parcel", "spam"]
    assert "method deflate" in train("--add", "--method", "auto").err


@pytest.mark.parametrize("flags", [(), ("--add",)])
def test_another_file_is_never_overwritten(train, flags):
    Path("bank").write_text("my notes")
    outcome = train(*flags)
    assert (outcome.status, Path("bank").read_text()) == (2, "my notes")
    assert "not a bank" in outcome.err


def test_bad_input_is_named(train, run):
    Path("examples/empty").mkdir()
    for outcome, message in [
        (train(), "'empty' has no text"),
        (train(source="new.jsonl"), "no label"),
        (run("classify", "new.jsonl", "--bank", "bank"), "Cannot read the bank"),
        (run("train", "examples", "--out", "no/bank"), "does not exist"),
    ]:
        assert outcome.status == 2
        assert message in outcome.err


def test_labels_that_differ_only_in_spelling_are_pointed_out(run, tmp_path):
    (tmp_path / "a.csv").write_text("text,label\ncheap watch,scam\nfake bag,Scam.\ntea,ham\n")
    assert "'scam' and 'Scam.' are two classes" in run("train", "a.csv", "--out", "a.bank").err
