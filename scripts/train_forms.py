"""Make the form models that ship with Deepsift: `train_forms.py FORMS.jsonl.gz`.

The real forms are those of Formasaurus (github.com/scrapinghub/Formasaurus, MIT), collected and
labelled by Mikhail Korobov, with additions by Konstantin Lopuhin. Each row has `html`, `url`,
`site` and `type`. The rest are made up and model-labelled: see made_up_forms.py.
"""

import gzip
import json
import math
import sys
from collections import Counter
from dataclasses import asdict
from hashlib import sha256
from pathlib import Path

import numpy as np
from made_up_forms import made_up
from sklearn.linear_model import LogisticRegression

from deepsift.forms.bayes import Bayes, features
from deepsift.forms.recognition import WIDTH, Recognizer
from deepsift.forms.safety import refusal
from deepsift.forms.shape import HARMFUL, OTHER, SEARCH, TYPES
from deepsift.forms.training import Example, fit
from deepsift.page.forms import read_forms
from deepsift.page.tree import read_dom

PACKAGE = Path(__file__).resolve().parents[1] / "src/deepsift/forms"
COST = 1.0
LEAST, HEADROOM = 0.6, 0.02
POST_CAUTION = 1 / 3  # the share of the remaining doubt that a POST must also clear


def form_of(html, url):
    return read_forms(read_dom(html, url))[0]


def real_examples(path):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [
            Example(
                form_of(row["html"], row["url"]),
                row["type"] if row["type"] in TYPES else OTHER,
                int(sha256(f"fold:{row['site']}".encode()).hexdigest(), 16) % 5,
            )
            for row in map(json.loads, lines)
        ]


def made_up_examples(count=1600, seed=0):
    return [Example(form_of(html, url), type) for html, url, type, _ in made_up(count, seed)]


def train(examples):
    """A new recogniser. Its probabilities and thresholds come from holding out each fold."""
    held, margins = held_out(examples)
    curve = LogisticRegression(C=10, fit_intercept=False).fit(
        margins, [each.type == SEARCH for each in held]
    )
    chances = curve.predict_proba(margins)[:, 1]
    risks = [
        float(chance) + HEADROOM
        for each, chance in zip(held, chances, strict=True)
        if each.type in HARMFUL and not refusal(each.form)
    ]
    least = max([LEAST, *risks])
    weights = fit(examples, np.zeros((WIDTH, len(TYPES))), COST)
    slope = float(curve.coef_[0, 0])
    return Recognizer(weights, slope, least, least + (1 - least) * POST_CAUTION)


def held_out(examples):
    held, margins = [], []
    for fold in sorted({each.fold for each in examples if each.fold is not None}):
        weights = fit([a for a in examples if a.fold != fold], np.zeros((WIDTH, 1)), COST)
        part = [each for each in examples if each.fold == fold]
        held += part
        margins += [each.vector.values @ weights[each.vector.places] for each in part]
    return held, np.array(margins)


def train_bayes(examples):
    counts, sizes, forms_with = (Counter(), Counter()), [1, 1], Counter()
    for each in examples:
        found, search = features(each.form), each.type == SEARCH
        counts[search].update(found)
        forms_with.update(found.keys())
        sizes[search] += 1
    # What only one form has is a token or a name, and says nothing of the next.
    known = sorted(feature for feature, forms in forms_with.items() if forms > 1)
    no, yes = (log_chances(each, known) for each in counts)
    evidence = {feature: round(yes[feature] - no[feature], 3) for feature in known}
    return Bayes(math.log(sizes[1] / sizes[0]), evidence)


def log_chances(counts, known):
    total = sum(counts[feature] + 1 for feature in known)
    return {feature: math.log((counts[feature] + 1) / total) for feature in known}


if __name__ == "__main__":
    examples = real_examples(sys.argv[1]) + made_up_examples()
    model = train(examples)
    model.save(PACKAGE / "shipped.model")
    counts = json.dumps(asdict(train_bayes(examples)), ensure_ascii=False, separators=(",", ":"))
    (PACKAGE / "bayes.json").write_text(counts + "\n", encoding="utf-8")
    print(f"Submits from {model.least_get:.3f} (GET) and {model.least_post:.3f} (POST).")
