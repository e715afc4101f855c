"""A bank as bytes: a ZIP file, and so checksummed, of JSON and NumPy arrays.

Both are read without trusting the sizes that they claim.
"""

import io
import json
import math
import zipfile
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deepsift.compress.calibration import Calibration, Familiarity
from deepsift.compress.models import METHODS, STYLE_ORDER, Linear, Model, Style
from deepsift.compress.ngrams import Ints, Level, Ngrams
from deepsift.compress.training import Trained
from deepsift.errors import InputError

VERSION, _HEADER = 2, "deepsift-bank.json"
_ZIP_HEADER = 30  # bytes before the name of a member
_HIGHEST_ORDER, _MOST_WORDS = 16, 10_000
_STYLE = "style/"
_LARGEST = 1e12  # no trained number comes near it, and products of a few stay finite
_CURE = "Restore it from a copy, or make a new one with `deepsift train`."
_Members = Mapping[str, bytes]
_ALWAYS_ALLOWED, _MOST_GROWTH = 16_000_000, 50  # bytes unpacked, and times the file's size


def is_bank(path: Path) -> bool:
    """By the name of its first member, which a bank that was cut short still has."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return _starts_bank(file.read(_ZIP_HEADER + len(_HEADER)))
    except OSError:
        return False


def _starts_bank(head: bytes) -> bool:
    return head.startswith(_HEADER.encode(), _ZIP_HEADER)


def read(path: Path) -> bytes:
    """All of a bank, but only the start of any other file, which may be huge."""
    with path.open("rb") as file:
        head = file.read(_ZIP_HEADER + len(_HEADER))
        return head + file.read() if _starts_bank(head) else head


def pack(trained: Trained) -> bytes:
    ngrams = trained.model.ngrams
    header = {
        "version": VERSION,
        "method": trained.model.method,
        "order": len(ngrams.levels) if ngrams else 0,
        "familiarity": asdict(trained.familiarity),
        "examples": trained.examples,
        "style": trained.model.style and trained.model.style.words,
    }
    arrays = {f"{name}.npy": array_bytes(array) for name, array in _arrays(trained).items()}
    return zipped({_HEADER: json.dumps(header).encode(), **arrays})


def unpack(data: bytes, name: str) -> Trained:
    try:
        members = unzipped(data)
        header = json.loads(members[_HEADER])
        if header["version"] > VERSION:
            raise InputError(f"{name} was made by a newer Deepsift. Upgrade Deepsift.")
        with np.errstate(all="raise", under="ignore"):
            return _trained(header, members)
    except (InputError, MemoryError):
        raise
    except BombError as error:
        raise InputError(f"{name} would unpack to far more than a bank does. {_CURE}") from error
    except Exception as error:  # zipfile, zlib, json and NumPy each fail in several ways
        raise InputError(f"{name} is damaged, or is not a bank. {_CURE}") from error


def _arrays(trained: Trained) -> dict[str, NDArray[Any]]:
    arrays = {"confusion": trained.confusion, **asdict(trained.calibration)}
    arrays |= _model_arrays(trained.model.ngrams, trained.model.linear)
    if style := trained.model.style:
        arrays |= {_STYLE + a: b for a, b in _model_arrays(style.ngrams, style.linear).items()}
    return arrays


def _model_arrays(ngrams: Ngrams | None, linear: Linear | None) -> dict[str, NDArray[Any]]:
    arrays: dict[str, NDArray[Any]] = {}
    if ngrams:
        arrays["alphabet"] = ngrams.alphabet
        for at, level in enumerate(ngrams.levels):
            arrays[f"keys{at}"] = _narrow(np.diff(level.keys, prepend=0))
            arrays[f"cells{at}"] = _narrow(np.diff(level.cells, prepend=0))
            arrays[f"counts{at}"] = _narrow(level.counts)
    if linear:
        arrays |= {"rarity": linear.rarity, "linear": linear.weights.astype(np.float16)}
    return arrays


def _narrow(values: Ints) -> NDArray[Any]:
    return values.astype(np.min_scalar_type(values.max(initial=0)))


def _trained(header: dict[str, Any], members: _Members) -> Trained:
    """Checksums show accidents. The checks here are for files that another program wrote."""
    method, examples, order = header["method"], header["examples"], header["order"]
    classes = len(examples)
    _require(header["version"] in range(1, VERSION + 1) and method in METHODS and classes > 1)
    _require(all(texts and _are_texts(texts) for texts in examples.values()))
    _require(0 <= order <= _HIGHEST_ORDER and bool(order) == (method in ("auto", "context")))
    confusion = _array(members, "confusion", "iu", classes, classes)
    ngrams = _ngrams(members, order, classes) if order else None
    linear = _linear(members, ngrams, classes) if ngrams and method == "auto" else None
    style = _style(members, words, classes) if linear and (words := header.get("style")) else None
    return Trained(
        examples,
        Model(method, list(examples.values()), ngrams, linear, style),
        _calibration(members, order or 1, bool(linear), classes),
        _familiarity(**header["familiarity"]),
        confusion,
    )


def _require(holds: object) -> None:
    if not holds:
        raise ValueError("its parts do not fit together")


def _are_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)


def _array(members: _Members, name: str, kinds: str, *shape: int) -> NDArray[Any]:
    """An array of one of NumPy's kinds of number. Without a shape, a row of any length."""
    array = array_from(members[f"{name}.npy"])
    _require(array.dtype.kind in kinds and array.shape == (shape or (array.size,)))
    _require(float(array.min(initial=0)) > -_LARGEST and float(array.max(initial=0)) < _LARGEST)
    return array


def _rising(values: Ints, end: int) -> Ints:
    _require((np.diff(values, prepend=-1, append=end) > 0).all())
    return values


def _ngrams(members: _Members, order: int, classes: int) -> Ngrams:
    alphabet = _rising(_array(members, "alphabet", "iu").astype(np.int64), 0x110000)
    levels: list[Level] = []
    for at in range(order):
        prefixes = len(levels[-1].keys) if levels else 1
        levels.append(_level(members, at, prefixes * len(alphabet), classes))
    _require(alphabet[0] == 0 and len(levels[0].keys) == len(alphabet))
    return Ngrams(classes, alphabet, tuple(levels))


def _level(members: _Members, at: int, possible_keys: int, classes: int) -> Level:
    keys = _array(members, f"keys{at}", "u").cumsum(dtype=np.int64)
    cells = _array(members, f"cells{at}", "u").cumsum(dtype=np.int64)
    counts = _array(members, f"counts{at}", "u", len(cells)).astype(np.int64)
    _require(counts.all())
    return Level(_rising(keys, possible_keys), _rising(cells, len(keys) * classes), counts)


def _style(members: _Members, words: list[str], classes: int) -> Style:
    _require(_are_texts(words) and len(words) < _MOST_WORDS)
    own = {a.removeprefix(_STYLE): b for a, b in members.items() if a.startswith(_STYLE)}
    ngrams = _ngrams(own, STYLE_ORDER, 1)
    return Style(tuple(words), ngrams, _linear(own, ngrams, classes))


def _linear(members: _Members, ngrams: Ngrams, classes: int) -> Linear:
    rarity = _array(members, "rarity", "f").astype(np.float32)
    _require(len(rarity) in np.cumsum([len(level.keys) for level in ngrams.levels]))
    _require((rarity >= 1).all())
    weights = _array(members, "linear", "f", len(rarity), classes)
    return Linear(rarity, weights.astype(np.float32))


def _calibration(members: _Members, orders: int, linear_models: int, classes: int) -> Calibration:
    lengths = _array(members, "lengths", "f", 3)
    _require((lengths >= 1).all())
    return Calibration(
        _array(members, "offsets", "f", orders, classes),
        lengths,
        _array(members, "weights", "f", orders + linear_models),
        _array(members, "biases", "f", 2, classes),
    )


def _familiarity(scripts: list[str], most_bits: float) -> Familiarity:
    _require(_are_texts(scripts) and math.fabs(most_bits) < _LARGEST)
    return Familiarity(tuple(scripts), float(most_bits))


class BombError(Exception):
    """The file would unpack to far more than its size suggests."""


def zipped(members: Mapping[str, bytes]) -> bytes:
    """What is so repetitive that it would be taken for a bomb is left unpacked."""
    data = _zipped(members, zipfile.ZIP_DEFLATED)
    fits = sum(map(len, members.values())) <= _allowance(data)
    return data if fits else _zipped(members, zipfile.ZIP_STORED)


def _zipped(members: Mapping[str, bytes], method: int) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method, compresslevel=1)
    return data.getvalue()


def _allowance(data: bytes) -> int:
    return _ALWAYS_ALLOWED + _MOST_GROWTH * len(data)


def unzipped(data: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > _allowance(data):
            raise BombError
        return {entry.filename: _member(archive, entry) for entry in archive.infolist()}


def _member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    # zipfile heeds a limit only for these methods, and only if `read` is given one.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it is packed by another method")
    with archive.open(entry) as member:
        return member.read(entry.file_size + 1)


def array_bytes(array: NDArray[Any]) -> bytes:
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return file.getvalue()


def array_from(data: bytes) -> NDArray[Any]:
    """Unlike `np.load`, it sets no memory aside for a shape that the bytes cannot fill."""
    file = io.BytesIO(data)
    np.lib.format.read_magic(file)
    shape, by_columns, kind = np.lib.format.read_array_header_1_0(file)
    return np.frombuffer(data, kind, offset=file.tell()).reshape(
        shape, order="F" if by_columns else "C"
    )
