"""Each method of `Bank` beside TF-IDF + SVM: trained on `train`, scored on `dev`."""

import argparse
import gzip
import json
import random
import time
from statistics import fmean

from harness import check, shared
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import accuracy_score, f1_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from deepsift.compress.bank import Bank

FLOORS = {
    "sms-en": 96,
    "phishing": 85,
    "sms-zh": 98.7,
    "topics-en": 89,
    "topics-zh": 90,
    "authors": 77,
}
FEW, FEW_FLOOR, DRAWS = 20, 75, 5
METHODS = ("auto", "context", "deflate", "huffman", "svm")


def read(name, split):
    with gzip.open(shared(f"data/text/{name}/{split}.jsonl.gz"), "rt", encoding="utf-8") as file:
        return [(row["text"], row["label"]) for row in map(json.loads, file)]


def fit(method, name, examples):
    """A function from texts to labels. Only the peer has settings for each data set."""
    if method != "svm":
        bank = Bank.train(examples, method=method)
        return lambda texts: [each.label for each in bank.classify(texts)]
    longest = 2 if name.endswith("-zh") else 4 if name == "authors" else 5
    vectors = TfidfVectorizer(
        analyzer="char", ngram_range=(1, longest), sublinear_tf=True, lowercase=name != "authors"
    )
    svm = LinearSVC(class_weight="balanced", random_state=0)
    return make_pipeline(vectors, svm).fit(*zip(*examples, strict=True)).predict


def score(name, predict, dev):
    """F1 of spam, macro F1 or accuracy, in percent. `unknown` is a miss."""
    texts, truth = zip(*dev, strict=True)
    found = predict(texts)
    if name.startswith("sms") or name == "phishing":
        labels = ["spam"] if name.startswith("sms") else sorted(set(truth))
        return 100 * f1_score(truth, found, labels=labels, average="macro")
    return 100 * accuracy_score(truth, found)


def few(method):
    train, dev = read("sms-en", "train"), read("sms-en", "dev")
    classes = [[each for each in train if each[1] == label] for label in ("ham", "spam")]
    draws = (
        [each for examples in classes for each in random.Random(seed).sample(examples, FEW)]
        for seed in range(DRAWS)
    )
    return fmean(score("sms-en", fit(method, "sms-en", draw), dev) for draw in draws)


def speedup(ours, peer, dev):
    """The best of five runs each, in CPU time."""
    texts = [text for text, _ in dev]

    def seconds(predict):
        start = time.process_time()
        predict(texts)
        return time.process_time() - start

    runs = [(seconds(peer), seconds(ours)) for _ in range(5)]
    return min(a for a, _ in runs) / min(b for _, b in runs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=FLOORS, default=list(FLOORS))
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--check", action="store_true", help="only the default, against floors")
    args = parser.parse_args()
    methods, floors = ["auto"] if args.check else args.methods, {}
    timed = {"context", "svm"} <= set(methods)
    print(f"{'':12}", *(f"{a:>8}" for a in methods), "  context's speed / svm's" * timed)
    for name in args.sets:
        train, dev = read(name, "train"), read(name, "dev")
        fitted = {method: fit(method, name, train) for method in methods}
        scores = [score(name, predict, dev) for predict in fitted.values()]
        ratio = f"{speedup(fitted['context'], fitted['svm'], dev):8.1f}" if timed else ""
        print(f"{name:12}", *(f"{value:8.1f}" for value in scores), ratio, flush=True)
        floors[name] = scores[0], FLOORS[name]
    if "sms-en" in args.sets:
        scores = [few(method) for method in methods]
        print(f"{f'sms-en, {FEW}':12}", *(f"{value:8.1f}" for value in scores))
        floors[f"sms-en, {FEW} a class"] = scores[0], FEW_FLOOR
    if args.check:
        check(floors)


if __name__ == "__main__":
    main()
