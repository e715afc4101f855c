"""A bank as bytes: a ZIP file, and so checksummed, of JSON and NumPy arrays."""

import io
import json
import zipfile
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deepsift.compress.calibration import Calibration
from deepsift.compress.familiarity import Familiarity
from deepsift.compress.linear import Linear
from deepsift.compress.models import METHODS, Model
from deepsift.compress.ngrams import Ints, Level, Ngrams
from deepsift.compress.training import Trained
from deepsift.errors import InputError

_VERSION, _HEADER = 1, "deepsift-bank.json"
_ZIP_HEADER = 30  # bytes before the name of a member


def is_bank(path: Path) -> bool:
    """By the name of its first member, which a bank that was cut short still has."""
    try:
        return path.is_file() and _HEADER.encode() in _head(path)
    except OSError:
        return False


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_ZIP_HEADER + len(_HEADER))[_ZIP_HEADER:]


def pack(trained: Trained) -> bytes:
    ngrams = trained.model.ngrams
    header = {
        "version": _VERSION,
        "method": trained.model.method,
        "order": len(ngrams.levels) if ngrams else 0,
        "familiarity": asdict(trained.familiarity),
        "examples": trained.examples,
    }
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open(_HEADER, "w") as member:
            member.write(json.dumps(header).encode())
        for name, array in _arrays(trained).items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)
    return data.getvalue()


def unpack(data: bytes, name: str) -> Trained:
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as archive:
            header = json.loads(archive[_HEADER])
            if header["version"] > _VERSION:
                raise InputError(f"{name} was made by a newer Deepsift. Upgrade Deepsift.")
            if archive.zip.testzip():
                raise ValueError("a checksum is wrong")
            return _trained(header, archive)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # zipfile, zlib, json and NumPy each fail in several ways
        raise InputError(
            f"{name} is damaged, or is not a bank. Restore it from a copy, or make a new one "
            "with `deepsift train`."
        ) from error


def _arrays(trained: Trained) -> dict[str, NDArray[Any]]:
    arrays = {"confusion": trained.confusion, **asdict(trained.calibration)}
    if ngrams := trained.model.ngrams:
        arrays["alphabet"] = ngrams.alphabet
        for at, level in enumerate(ngrams.levels):
            arrays[f"keys{at}"] = _narrow(np.diff(level.keys, prepend=0))
            arrays[f"cells{at}"] = _narrow(np.diff(level.cells, prepend=0))
            arrays[f"counts{at}"] = _narrow(level.counts)
    if linear := trained.model.linear:
        arrays |= {"rarity": linear.rarity, "linear": linear.weights.astype(np.float16)}
    return arrays


def _narrow(values: Ints) -> NDArray[Any]:
    return values.astype(np.min_scalar_type(values.max(initial=0)))


def _trained(header: dict[str, Any], arrays: Any) -> Trained:
    method, examples = header["method"], header["examples"]
    if method not in METHODS or arrays["confusion"].shape != (len(examples), len(examples)):
        raise ValueError("the header does not fit the arrays")
    ngrams = linear = None
    if header["order"]:
        levels = tuple(_level(arrays, at) for at in range(header["order"]))
        ngrams = Ngrams(len(examples), arrays["alphabet"], levels)
    if method == "auto":
        linear = Linear(arrays["rarity"], arrays["linear"].astype(np.float32))
    return Trained(
        examples,
        Model(method, list(examples.values()), ngrams, linear),
        Calibration(*(arrays[field.name] for field in fields(Calibration))),
        Familiarity(tuple(header["familiarity"]["scripts"]), header["familiarity"]["most_bits"]),
        arrays["confusion"],
    )


def _level(arrays: Any, at: int) -> Level:
    keys, cells = (arrays[f"{name}{at}"].cumsum(dtype=np.int64) for name in ("keys", "cells"))
    return Level(keys, cells, arrays[f"counts{at}"].astype(np.int64))
