"""Fit the main-text weights, and score the method on sites that it was not fitted to.

    python scripts/train_main_text.py maintext.jsonl.gz

Each line of the file has `site`, `kind`, `html` and the gold `text`. The data behind the shipped
weights is credited in docs/internals/algorithms/texts.md.
"""

import gzip
import json
import re
import sys
import zlib
from collections import Counter, defaultdict
from dataclasses import asdict
from statistics import fmean

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from deepsift.page import cues
from deepsift.page.cues import layout_of
from deepsift.page.main_text import WEIGHTS, Weights, evidence, main_lines
from deepsift.page.parse import title_of
from deepsift.page.tree import read_dom

FOLDS = 5
LEAST_SITES = 10  # a word that fewer sites use is their own, and says nothing of other sites
STRENGTH, FREEDOM = 1.0, 3.0
TOKEN = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")


class Example:
    def __init__(self, row):
        self.site, self.kind, self.gold = row["site"], row["kind"], tokens(row["text"])
        dom = read_dom(row["html"])
        self.layout, self.title = layout_of(dom.skeleton), title_of(dom)
        lines = [tokens(line) for line in self.layout.lines]
        known = {run for length in (1, 2, 3, 4) for run in runs(self.gold, length)}
        self.labels = [is_content(line, known) for line in lines]
        self.lengths = np.array([len(line) for line in lines], float)
        self.names = names_of(self.layout)

    def importance(self, power):
        """Pages count about the same, and within one a line counts by its length to a `power`."""
        amounts = self.lengths**power
        return amounts / (0.6 * amounts @ self.labels + 0.4 * amounts.sum() + 1)

    def f1(self, weights):
        found = tokens(" ".join(main_lines(self.layout, self.title, weights)))
        return 2 * (Counter(found) & Counter(self.gold)).total() / (len(found) + len(self.gold))


def tokens(text):
    return TOKEN.findall(text.casefold())


def runs(words, length):
    return list(zip(*(words[start:] for start in range(length)), strict=False))


def is_content(line, known):
    return bool(line) and fmean(run in known for run in runs(line, min(4, len(line)))) >= 0.5


def names_of(layout):
    places, sizes = [], cues.sizes_of(layout)
    telling = cues.tellingness(layout.totals(sizes))
    for markup, parent, share in zip(cues.markups_of(layout), layout.parents, telling, strict=True):
        above = places[parent] if places else {}
        place = Counter({name: count * cues.FADING for name, count in above.items()})
        place.update(dict.fromkeys(cues.markup_names(markup), share))
        places.append(place)
    looks = cues.looks_of(layout, sizes)
    return [
        {**places[owner], **dict.fromkeys(cues.look_names(look), 1.0)}
        for owner, look in zip(layout.owners, looks, strict=True)
    ]


def regress(matrix, examples, strength, power):
    labels = [label for each in examples for label in each.labels]
    importance = [value for each in examples for value in each.importance(power)]
    model = LogisticRegression(C=strength, fit_intercept=False, solver="liblinear")
    return model.fit(matrix, labels, importance).coef_[0].round(3).tolist()


def fit_names(examples):
    sites = defaultdict(set)
    for each in examples:
        for name in set().union(*each.names):
            sites[name].add(each.site)
    common = {name: 1 for name, users in sites.items() if len(users) >= LEAST_SITES}
    columns = DictVectorizer().fit([common])
    matrix = columns.transform([line for each in examples for line in each.names])
    # Looks and families are held back less than the many single words.
    freedom = np.array([FREEDOM if "=" in name else 1 for name in columns.feature_names_])
    weights = freedom * regress(matrix.multiply(freedom).tocsr(), examples, STRENGTH, 0.5)
    return dict(zip(columns.feature_names_, weights.round(3).tolist(), strict=True))


def folds(examples, salt):
    for fold in range(FOLDS):
        held = [zlib.crc32(each.site.encode()) // salt % FOLDS == fold for each in examples]
        pairs = list(zip(examples, held, strict=True))
        yield [each for each, out in pairs if not out], [each for each, out in pairs if out]


def fit(examples):
    """The second model learns from what the first says of sites that are new to it."""
    rows, order = [], []
    for known, new in folds(examples, FOLDS):
        names = fit_names(known)
        rows += [row for each in new for row in evidence(each.layout, each.title, names)]
        order += new
    return Weights(fit_names(examples), regress(np.array(rows), order, 5 * STRENGTH, 1))


def main():
    with gzip.open(sys.argv[1], "rt", encoding="utf-8") as lines:
        examples = [Example(json.loads(line)) for line in lines]
    WEIGHTS.write_text(json.dumps(asdict(fit(examples)), indent=0) + "\n", encoding="utf-8")
    scores = defaultdict(list)
    for known, new in folds(examples, 1):
        weights = fit(known)
        for each in new:
            scores[each.kind].append(each.f1(weights))
    scores["overall"] = [score for kind in scores.values() for score in kind]
    for kind, values in scores.items():
        print(f"{kind:14} F1 {fmean(values):.3f} on {len(values)} pages of held-out sites")


if __name__ == "__main__":
    main()
