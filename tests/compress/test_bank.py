import io
import json
import random
import string
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deepsift.compress.bank import Bank
from deepsift.compress.models import METHODS
from deepsift.errors import DeepsiftError, InputError

WORDS = {
    "ham": "see you at dinner tonight mother train late home garden tomorrow lunch thanks",
    "spam": "claim your free prize now winner bonus cash urgent click account reward offer",
    "赌博": "在线 赌场 注册 送彩金 百家乐 充值 返水 提现 秒到 真人 娱乐",
}


def sentences(label, number, seed=0):
    pick = random.Random(seed).choices
    return [" ".join(pick(WORDS[label].split(), k=8)) for _ in range(number)]


def examples(number, labels=tuple(WORDS)):
    return [(text, label) for label in labels for text in sentences(label, number)]


@pytest.fixture(scope="module")
def bank():
    return Bank.train(examples(20))


@pytest.mark.parametrize("method", METHODS)
def test_each_method_sorts_new_texts_and_survives_its_file(method):
    bank = Bank.train(examples(20), method=method)
    texts = [text for label in WORDS for text in sentences(label, 10, seed=1)]
    found = bank.classify(texts)
    assert [each.label for each in found] == [label for label in WORDS for _ in range(10)]
    assert Bank.from_bytes(bank.to_bytes()).classify(texts) == found
    assert bank.probabilities(texts).sum(axis=1) == pytest.approx(1)
    assert [sum(row.values()) for row in bank.confusion.values()] == [20, 20, 20]


def test_certainty_grows_with_the_examples_and_is_modest_with_one():
    texts = sentences("spam", 20, seed=1)
    one, twenty = (
        Bank.train(examples(number, ("ham", "spam"))).probabilities(texts)[:, 1].mean()
        for number in (1, 20)
    )
    assert 0.5 < one < 0.95 < twenty


def test_random_labels_give_no_certainty_and_no_flattering_matrix():
    texts = sentences("ham", 200)
    bank = Bank.train(zip(texts * 2, "ab" * 200, strict=True))
    assert bank.probabilities(sentences("ham", 50, seed=1)).max(axis=1).mean() < 0.65
    assert bank.confusion["a"]["a"] + bank.confusion["b"]["b"] < 130


def test_length_alone_adds_no_certainty(bank):
    mixed = " ".join(sentences("ham", 6, seed=2) + sentences("spam", 6, seed=2)) + " "
    short, long = bank.probabilities([mixed, mixed * 5000])
    assert long == pytest.approx(short, abs=0.1)


def test_text_unlike_every_class_is_unknown(bank):
    noise = "".join(random.Random(0).choices(string.ascii_lowercase, k=80))
    texts = ["", " \n\u200b ", "Привет, как дела у тебя сегодня", noise]
    assert {(a.label, a.probability) for a in bank.classify(texts)} == {("unknown", 0)}
    assert not bank.probabilities(texts).any()
    assert bank.explain("") == bank.classify([]) == []


def test_spelling_tricks_change_nothing(bank):
    assert bank.classify(["ＦＲＥＥ  pri\u200bze 17", "在線賭場"]) == bank.classify(
        ["free prize 42", "在线赌场"]
    )


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.text(st.characters(exclude_categories=()), max_size=20), max_size=4))
def test_a_text_gets_the_same_answer_in_any_batch(bank, texts):
    alone = np.array([bank.probabilities([text])[0] for text in texts]).reshape(-1, 3)
    assert bank.probabilities(texts) == pytest.approx(alone, abs=1e-4)
    assert all(text[a.start : a.end] == a.text for text in texts for a in bank.explain(text))


def test_the_passages_are_those_that_speak_for_the_label(bank):
    passages = bank.explain("dinner Claim your free prize now garden")
    shown = " ".join(passage.text for passage in passages)
    assert "prize" in shown
    assert "dinner" not in shown and "garden" not in shown


def test_adding_equals_training_on_everything(bank):
    first = Bank.from_bytes(Bank.train(examples(9, ("spam", "ham"))).to_bytes())
    assert first.add(examples(20)).to_bytes() == bank.to_bytes()
    assert first.labels == ("ham", "spam")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([], "no examples"),
        ([("a", "x"), ("b", "x")], "only the class 'x'"),
        ([("a", "x"), (" ", "y")], "'y' has no text"),
        ([("a", "x"), ("b", "")], "no label"),
        ([("a", "x"), ("b", "unknown")], "Rename"),
    ],
)
def test_bad_examples_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        Bank.train(given)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("texts", [("a", "b"), ("1", "2"), ("same", "same")])
def test_the_least_examples_still_train(method, texts):
    bank = Bank.train(zip(texts, "xy", strict=True), method=method)
    assert bank.probabilities(texts).sum(axis=1) == pytest.approx(1)


def test_a_damaged_bank_is_refused(bank):
    data = bank.to_bytes()
    flipped = bytearray(data)
    flipped[len(data) // 2] ^= 1
    for damaged in (b"", b"hello", data[:-40], bytes(flipped)):
        with pytest.raises(InputError, match="damaged"):
            Bank.from_bytes(damaged)


def test_a_newer_bank_is_refused():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("deepsift-bank.json", json.dumps({"version": 3}))
    with pytest.raises(InputError, match="newer"):
        Bank.from_bytes(data.getvalue())


def test_a_failed_save_leaves_the_old_file(bank, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "bank").write_bytes(b"old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(DeepsiftError, match="No space"):
        bank.save(tmp_path / "bank")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


@pytest.mark.slow
def test_classifying_needs_no_scikit_learn(bank, tmp_path):
    bank.save(tmp_path / "bank")
    code = (
        "import sys; sys.modules['sklearn'] = None; from deepsift.compress.bank import Bank;"
        "print(Bank.load(sys.argv[1]).classify(['claim your free prize'])[0].label)"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", code, tmp_path / "bank"]).strip() == b"spam"
    )
