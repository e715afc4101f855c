import io
import json
import os
import struct
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deepsift.compress import bankfile
from deepsift.compress.bank import Bank
from deepsift.compress.bankfile import VERSION, array_bytes, array_from, unzipped, zipped
from deepsift.compress.models import METHODS
from deepsift.errors import DeepsiftError, InputError

FIXTURES = Path(__file__).parents[1] / "fixtures/banks"
DATA = (FIXTURES / "auto-1.bank").read_bytes()
MEMBERS, HEADER = unzipped(DATA), "deepsift-bank.json"
TEXTS = ["dinner at the 赌场", "займ на карту", ""]
ANSWERS = Bank.from_bytes(DATA).classify(TEXTS)


@pytest.mark.parametrize("version", range(1, VERSION + 1))
@pytest.mark.parametrize("method", METHODS)
def test_a_bank_of_every_version_gives_the_answers_that_it_gave(method, version):
    bank = Bank.load(FIXTURES / f"{method}-{version}.bank")
    answers = json.loads((FIXTURES / f"{method}-{version}.json").read_bytes())
    slack = 0.05 if method == "deflate" else 1e-4  # builds of zlib differ by a byte or so
    assert bank.method == method
    for found, then in zip(bank.classify(list(answers)), answers.values(), strict=True):
        assert found.label == then["label"]
        assert found.probability == pytest.approx(then["probability"], rel=slack)
        assert found.bits == pytest.approx(then["bits"], rel=slack)


WORDS = st.text(st.characters(exclude_categories=()), max_size=8).map("a".__add__)


@settings(max_examples=20)
@given(st.dictionaries(WORDS, WORDS, min_size=2, max_size=3), st.sampled_from(METHODS))
def test_any_bank_survives_its_file(examples, method):
    bank = Bank.train(((text, label) for label, text in examples.items()), method=method)
    again, texts = Bank.from_bytes(bank.to_bytes()), list(examples.values())
    assert (again.labels, again.classify(texts)) == (bank.labels, bank.classify(texts))
    assert again.to_bytes() == bank.to_bytes()


@given(st.integers(0, len(DATA) - 1), st.integers(1, 255))
def test_damage_is_refused_or_changes_no_answer(at, bits):
    with pytest.raises(InputError):
        Bank.from_bytes(DATA[:at])
    try:
        bank = Bank.from_bytes(DATA[:at] + bytes([DATA[at] ^ bits]) + DATA[at + 1 :])
    except InputError:
        return
    assert bank.classify(TEXTS) == ANSWERS


@pytest.mark.parametrize("name", [name for name in MEMBERS if name != HEADER])
@pytest.mark.parametrize(
    "spoil",
    [lambda a: a[:-1], lambda a: a[None], lambda a: a.astype(str), lambda a: a * np.nan],
    ids=["short", "nested", "text", "nan"],
)
def test_an_array_that_does_not_fit_is_refused(name, spoil):
    members = MEMBERS | {name: array_bytes(spoil(array_from(MEMBERS[name])))}
    with pytest.raises(InputError, match="damaged"):
        Bank.from_bytes(zipped(members))


@pytest.mark.parametrize(
    "change",
    [
        {"version": 0},
        {"version": "1"},
        {"method": "deflate"},
        {"order": 0},
        {"order": 2},
        {"examples": {"a": ["a"], "b": [1], "c": []}},
        {"familiarity": {"scripts": [], "most_bits": "many"}},
    ],
    ids=str,
)
def test_a_header_that_does_not_fit_is_refused(change):
    header = json.dumps(json.loads(MEMBERS[HEADER]) | change).encode()
    with pytest.raises(InputError, match="damaged"):
        Bank.from_bytes(zipped(MEMBERS | {HEADER: header}))


def blanks(method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method, compresslevel=1) as archive:
        archive.writestr(HEADER, b" " * 30_000_000)
    return file.getvalue()


def understated(data):
    return data.replace(struct.pack("<I", 30_000_000), struct.pack("<I", 100))


def huge_shape():
    file = io.BytesIO()
    header = {"descr": "<i8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(file, header)
    return zipped(MEMBERS | {"confusion.npy": file.getvalue()})


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (blanks, "far more"),
        (lambda: understated(blanks()), "damaged"),
        (lambda: understated(blanks(zipfile.ZIP_BZIP2)), "damaged"),
        (huge_shape, "damaged"),
        (lambda: zipped({HEADER: b"[" * 100_000}), "damaged"),
        (lambda: bytes(30_000_000), "not a bank"),
    ],
)
def test_a_bomb_is_refused_in_little_memory(make, cause, tmp_path):
    (tmp_path / "bank").write_bytes(make())
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=cause):
            Bank.load(tmp_path / "bank")
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


def test_a_repetitive_bank_is_not_taken_for_a_bomb(monkeypatch):
    monkeypatch.setattr(bankfile, "_ALWAYS_ALLOWED", 0)
    bank = Bank.train([("a" * 90_000, "x"), ("b" * 90_000, "y")], method="huffman")
    assert Bank.from_bytes(bank.to_bytes()).labels == ("x", "y")


def test_saving_replaces_only_a_plain_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(DeepsiftError, match="a folder or a device"):
        Bank.from_bytes(DATA).save(tmp_path / "pipe")
    assert (tmp_path / "pipe").is_fifo()
