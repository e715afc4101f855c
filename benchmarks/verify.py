"""Error rates of verification on articles by 50 journalists.

Every second author is a claimed sender and the others are the background. The start of each
sender's dev articles is tried against all 25 senders, with one threshold for all.
"""

import argparse
import gzip
import json
from collections import defaultdict

import numpy as np
from harness import check, shared

from deepsift.compress.verification import verify

# name: changes to the protocol
CASES = {
    "background": {},
    "no background": {"writers": 0},
    "paper": {"writers": 0, "method": "paper"},
    "background, texts of 300": {"length": 300},
    "background of 3 writers": {"writers": 3},
    "background without labels": {"labelled": False},
}


def articles(split):
    found = defaultdict(list)
    with gzip.open(shared(f"data/text/authors/{split}.jsonl.gz"), "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            found[row["label"]].append(row["text"])
    return dict(sorted(found.items()))


def archive(texts, size):
    starts = np.cumsum([0, *map(len, texts)])
    return [text[: size - at] for text, at in zip(texts, starts, strict=False) if at < size]


def trials(train, dev, size=25_000, length=1000, writers=25, labelled=True, method="auto"):
    """The verifications, and whether each is of a genuine text."""
    senders, others = list(train)[::2], list(train)[1::2]
    background = {name: archive(train[name], size) for name in others[:writers]}
    if not labelled:
        background = {text: [text] for texts in background.values() for text in texts}
    authors, texts = zip(*((a, text[:length]) for a in senders for text in dev[a]), strict=True)
    results = [
        verify(texts, archive(train[name], size), background=background or None, method=method)
        for name in senders
    ]
    genuine = np.array([author == name for name in senders for author in authors])
    return [each for row in results for each in row], genuine


def rates(results, genuine):
    scores = np.array([each.score for each in results])
    verdicts = np.array([each.result for each in results])
    ranked = genuine[scores.argsort()]
    rejected = ranked.cumsum() / ranked.sum()
    accepted = 1 - (~ranked).cumsum() / (~ranked).sum()
    equal = np.abs(rejected - accepted).argmin()
    return {
        "equal error": (rejected[equal] + accepted[equal]) / 2,
        "genuine rejected": np.mean(verdicts[genuine] == "inconsistent"),
        "others accepted": np.mean(verdicts[~genuine] == "consistent"),
        "insufficient": np.mean(verdicts == "insufficient evidence"),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail below the quality floors")
    parser.add_argument("--tune", action="store_true", help="try train's later articles, not dev")
    args = parser.parse_args()
    train = articles("train")
    dev = {a: texts[-20:] for a, texts in train.items()} if args.tune else articles("dev")
    if args.check:  # the first 30 authors: quicker, and harder than all 50
        train = dict(list(train.items())[:30])
    found = {}
    for name in ["background"] if args.check else CASES:
        found[name] = rates(*trials(train, dev, **CASES[name]))
        print(f"{name:34}", *(f"{key} {value:6.1%} " for key, value in found[name].items()))
    if args.check:
        ceilings = {
            ("background", "equal error"): 0.125,
            ("background", "genuine rejected"): 0.18,
            ("background", "others accepted"): 0.09,
            ("background", "insufficient"): 0.02,
        }
        check({f"{a}: 1 - {b}": (1 - found[a][b], 1 - most) for (a, b), most in ceilings.items()})


if __name__ == "__main__":
    main()
