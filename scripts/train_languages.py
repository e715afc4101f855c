"""Make the shipped language model from the `train.jsonl.gz` of the languages set."""

import argparse
import gzip
import json
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from deepsift.compress import language
from deepsift.compress.context import ContextCoder
from deepsift.compress.language import sample, words
from deepsift.compress.ngrams import Level, Ngrams, count

CREDIT = (
    "Character counts from the Leipzig Corpora Collection (Goldhahn, Eckart and Quasthoff 2012), "
    "as sampled by Peter M. Stahl for lingua, and from the Universal Declaration of Human Rights "
    "(United Nations; UDHR in Unicode project)."
)
LEAST_COUNTS = (1, 1, 1, 2, 2)  # for each length of n-gram; rarer ones are dropped
CUTS = (8, 20, 50, None)  # the lengths of text on which probabilities are fitted


def counted(rows, labels):
    texts = {label: [] for label in labels}
    for row in rows:
        texts[row["label"]].append(words(row["text"]))
    return pruned(count(list(texts.values()), len(LEAST_COUNTS)))


def pruned(ngrams):
    """An n-gram is never commoner than its prefix or its suffix, so those are kept with it."""
    width, letters = ngrams.references, len(ngrams.alphabet)
    levels, renumbered = [ngrams.levels[0]], np.arange(letters)
    for level, least in zip(ngrams.levels[1:], LEAST_COUNTS[1:], strict=True):
        kept = level.counts >= least
        numbers, owners = np.divmod(level.cells[kept], width)
        used, numbers = np.unique(numbers, return_inverse=True)
        prefixes, last = np.divmod(level.keys[used], letters)
        keys = renumbered[prefixes] * letters + last
        levels.append(Level(keys, numbers * width + owners, level.counts[kept]))
        renumbered = np.full(len(level.keys), -1)
        renumbered[used] = np.arange(len(used))
    return Ngrams(width, ngrams.alphabet, tuple(levels))


def calibration(rows, labels):
    """Fitted on every sixth web sentence, under a model of the other rows."""
    held = [row for row in rows if row["id"].startswith("web")][::6]
    ids = {row["id"] for row in held}
    coder = ContextCoder(counted([row for row in rows if row["id"] not in ids], labels))
    pairs = [(sample(row["text"][:cut]), row["label"]) for cut in CUTS for row in held]
    samples, truth = zip(
        *((text, labels.index(label)) for text, label in pairs if text), strict=True
    )
    costs = language.LanguageModel(labels, coder, ()).costs(samples)
    lengths = np.array([len(text) for text in samples])

    def loss(values):
        chances = language.chances(costs, lengths, values)[np.arange(len(truth)), truth]
        return -np.log(chances + 1e-6).mean()  # the floor allows for wrong labels

    return minimize(loss, [0.5, 0.2], method="Nelder-Mead").x.round(3).tolist()


def save(path, labels, ngrams, calibration):
    arrays = {"format": language.FORMAT, "credit": CREDIT, "labels": labels}
    arrays |= {"calibration": calibration, "alphabet": ngrams.alphabet, "order": len(ngrams.levels)}
    for n, level in enumerate(ngrams.levels):
        arrays[f"keys{n}"] = split(np.diff(level.keys, prepend=0))
        arrays[f"cells{n}"] = split(np.diff(level.cells, prepend=0))
        arrays[f"counts{n}"] = split(level.counts)
    np.savez_compressed(path, **arrays)


def split(numbers):
    """A row for each byte of the numbers: small numbers compress far better that way."""
    shifts = range(0, int(numbers.max()).bit_length(), 8)
    return np.array([numbers >> shift & 255 for shift in shifts], np.uint8)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument(
        "--out", type=Path, default=Path(language.__file__).parent / "languages.npz"
    )
    args = parser.parse_args()
    with gzip.open(args.train, "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    labels = sorted({row["label"] for row in rows})
    fitted = calibration(rows, labels)
    save(args.out, labels, counted(rows, labels), fitted)
    print(f"{args.out}: {args.out.stat().st_size:,} bytes, calibration {fitted}")


if __name__ == "__main__":
    main()
