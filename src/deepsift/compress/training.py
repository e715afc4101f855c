"""From labelled texts to all that a bank holds, by cross-validation."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from deepsift.compress.calibration import Calibration, Familiarity, calibrate, measure_familiarity
from deepsift.compress.deflate import as_bytes
from deepsift.compress.models import (
    LONGEST,
    METHODS,
    Evidence,
    Model,
    References,
    fit,
    order_for,
    prepare,
)
from deepsift.compress.ngrams import Ints, batches
from deepsift.compress.prediction import UNKNOWN
from deepsift.errors import InputError

_LARGE = 2_000_000  # characters, above which three folds and shorter n-grams save time
_MOST_DEFLATED = 10_000  # examples times classes: zlib is slow, so a sample is held out
_TOLERATED = 1.1  # times the mistakes, for a quicker `context` bank


@dataclass(frozen=True)
class Trained:
    examples: Mapping[str, list[str]]  # by label, in the order of the classes
    model: Model
    calibration: Calibration
    familiarity: Familiarity
    confusion: Ints


def train(examples: Iterable[tuple[str, str]], method: str) -> Trained:
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
    grouped = _group(examples)
    references = [prepare(texts) for texts in grouped.values()]
    texts = [text for each in references for text in each]
    large = sum(map(len, texts)) > _LARGE
    order = min(order_for(texts), 5 if large else 6)
    evidence, classes = _held_out(method, references, order, 3 if large else 5)
    if method == "context":
        evidence = _shortened(evidence, classes)
        order = len(evidence.rates)
    calibration = calibrate(evidence, classes)
    confusion = np.zeros((len(grouped), len(grouped)), np.int64)
    np.add.at(confusion, (classes, calibration.logits(evidence).argmax(axis=1)), 1)
    confusion[[len(each) == 1 for each in references]] = 0  # halves of one text prove nothing
    familiarity = measure_familiarity(texts, evidence)
    return Trained(grouped, fit(method, references, order), calibration, familiarity, confusion)


def _group(examples: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Texts that read alike count once, or a held-out text would be judged by its own copy."""
    found: dict[str, dict[str, str]] = {}
    for text, label in examples:
        if not isinstance(label, str) or not label.strip():
            raise InputError(f"The example {text[:40]!r} has no label. Give each example one.")
        texts, [prepared] = found.setdefault(label, {}), prepare([text])
        if prepared:
            texts.setdefault(prepared, text[:LONGEST])
    _check(found)
    return {
        label: [found[label][key] for key in sorted(found[label], key=_shuffled)]
        for label in sorted(found)
    }


def _shuffled(text: str) -> tuple[int, str]:
    """An order that is the same however the examples came."""
    return zlib.crc32(as_bytes(text)), text


def _check(found: Mapping[str, Mapping[str, str]]) -> None:
    for label, texts in found.items():
        if not texts:
            raise InputError(f"The class {label!r} has no text. Add examples, or leave it out.")
    if UNKNOWN in found:
        raise InputError(f"The label {UNKNOWN!r} is kept for text unlike any class. Rename it.")
    if len(found) < 2:
        has = f"only the class {next(iter(found))!r}" if found else "no examples"
        raise InputError(
            f"A bank needs at least two classes, and the input has {has}. "
            "Add examples under another label, such as ordinary texts."
        )


def _held_out(method: str, references: References, order: int, folds: int) -> tuple[Evidence, Ints]:
    """Each example's evidence under a model that has not seen it, and its class."""
    references = [each if len(each) > 1 else _halves(each[0]) for each in references]
    pairs = sum(map(len, references)) * len(references)
    step = folds * (1 + pairs // _MOST_DEFLATED if method == "deflate" else 1)
    parts, classes = [], []
    for fold in range(min(folds, max(map(len, references)))):
        rest = [[a for at, a in enumerate(each) if at % folds != fold] for each in references]
        held = [text for each in references for text in each[fold::step]]
        model = fit(method, rest, order)
        parts += [model.evidence(held[part]) for part in batches(held)]
        classes += [at for at, each in enumerate(references) for _ in each[fold::step]]
    evidence = Evidence(
        np.concatenate([part.rates for part in parts], axis=1),
        np.concatenate([part.margins for part in parts], axis=1),
        np.concatenate([part.lengths for part in parts]),
    )
    return evidence, np.array(classes)


def _shortened(evidence: Evidence, classes: Ints) -> Evidence:
    """The longest n-grams are the slowest to find, so they must pay for themselves."""
    shorter = replace(evidence, rates=evidence.rates[:-1])
    with_them, without = (
        (calibrate(each, classes).logits(each).argmax(axis=1) != classes).sum()
        for each in (evidence, shorter)
    )
    return shorter if without <= _TOLERATED * with_them else evidence


def _halves(text: str) -> list[str]:
    return [text[: (len(text) + 1) // 2], text[len(text) // 2 :]]
