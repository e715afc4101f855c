"""Accuracy and speed of the shipped language model on dev, beside its peers."""

import argparse
import gzip
import json
import time
from collections import defaultdict

import numpy as np
from harness import check, shared

from deepsift.compress.deflate import DeflateCoder
from deepsift.compress.huffman import HuffmanCoder
from deepsift.compress.language import identify_languages

SHORT = 20
SLOW_STEP = 10  # the byte coders are scored on every tenth text


def read(split):
    path = shared(f"data/text/languages/{split}.jsonl.gz")
    grouped = defaultdict(list)
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            grouped[row["label"]].append(row["text"])
    return grouped


def flat(grouped):
    return zip(*((text, label) for label, texts in grouped.items() for text in texts), strict=True)


def shipped(train):
    return lambda texts: [each.label for each in identify_languages(texts)]


def py3langid(train):
    import py3langid

    py3langid.set_languages(["no" if label == "nb" else label for label in train])
    return lambda texts: [py3langid.classify(text)[0].replace("no", "nb") for text in texts]


def lingua(train):
    from lingua import IsoCode639_1, LanguageDetectorBuilder

    codes = [getattr(IsoCode639_1, label.upper()) for label in train]
    detect = LanguageDetectorBuilder.from_iso_codes_639_1(*codes).build().detect_language_of
    return lambda texts: [each and each.iso_code_639_1.name.lower() for each in map(detect, texts)]


def svm(train):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    features = TfidfVectorizer(analyzer="char", ngram_range=(1, 4), sublinear_tf=True)
    return make_pipeline(features, LinearSVC(class_weight="balanced")).fit(*flat(train)).predict


def cheapest(coder, train):
    return lambda texts: np.array(list(train))[coder.costs(texts).argmin(axis=1)]


# name: how to build it, and the step between the texts on which it is scored
METHODS = {
    "deepsift": (shipped, 1),
    "py3langid": (py3langid, 1),
    "lingua": (lingua, 1),
    "deflate": (lambda train: cheapest(DeflateCoder(list(train.values())), train), SLOW_STEP),
    "huffman": (lambda train: cheapest(HuffmanCoder(list(train.values())), train), SLOW_STEP),
    "TF-IDF + SVM": (svm, 1),
}


def measure(predict, texts, labels):
    """Accuracy on whole texts and on their starts, and texts a CPU second once warm."""
    short = np.equal(predict([text[:SHORT] for text in texts]), labels, dtype=object).mean()
    times = []
    while len(times) < 5 and sum(times) < 3:  # the best of several, as other work disturbs them
        start = time.process_time()
        found = predict(texts)
        times.append(time.process_time() - start)
    return np.equal(found, labels, dtype=object).mean(), short, len(texts) / min(times)


def calibration_error(texts, labels):
    """The mean gap between probability and accuracy, over ten bands of probability."""
    found = identify_languages(texts)
    chances = np.array([each.probability for each in found])
    right = np.equal([each.label for each in found], labels)
    return np.abs(np.bincount((chances * 9.999).astype(int), chances - right)).sum() / len(texts)


def pages(dev):
    """Thirty sentences under an English menu: the accuracy, and CPU milliseconds a page."""
    menu = "Home | About us | Products | Contact | Sign in | Shopping cart | Privacy policy\n" * 3
    made = {a: [menu + " ".join(b[n : n + 30]) for n in range(0, 40, 2)] for a, b in dev.items()}
    accuracy, _, speed = measure(shipped(None), *flat(made))
    return accuracy, 1000 / speed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="no peers; fail below the floors")
    args = parser.parse_args()
    train, dev = read("train"), read("dev")
    texts, labels = flat(dev)
    found = {}
    print(f"{'':14}{'whole':>8}{'first 20':>10}{'texts/s':>10}{'deepsift is':>13}")
    for name in ["deepsift"] if args.check else METHODS:
        build, step = METHODS[name]
        whole, short, speed = found[name] = measure(build(train), texts[::step], labels[::step])
        ratio = found["deepsift"][2] / speed
        print(f"{name:14}{whole:8.2%}{short:10.2%}{speed:10.0f}{ratio:12.1f}x", flush=True)
    errors = [calibration_error([a[:cut] for a in texts], labels) for cut in (None, SHORT)]
    print(f"Calibration error: {errors[0]:.1%} whole, {errors[1]:.1%} on the first {SHORT}")
    accuracy, cost = pages(dev)
    print(f"Pages: {accuracy:.1%}, {cost:.2f} ms each")
    if args.check:
        check(
            {
                "whole": (found["deepsift"][0], 0.992),
                "first 20": (found["deepsift"][1], 0.93),
                "pages": (accuracy, 0.99),
                "1 - calibration error": (1 - max(errors), 0.98),
            }
        )


if __name__ == "__main__":
    main()
