"""Make the form models that ship with Deepsift: `train_forms.py FORMS.jsonl.gz`.

The real forms are those of Formasaurus (github.com/scrapinghub/Formasaurus, MIT), collected and
labelled by Mikhail Korobov, with additions by Konstantin Lopuhin. Each row has `html`, `url`,
`site` and `type`. The rest are made up and model-labelled: see made_up_forms.py.
"""

import gzip
import json
import sys
from dataclasses import asdict
from hashlib import sha256
from pathlib import Path

from made_up_forms import made_up

from deepsift.forms.bayes import Bayes
from deepsift.forms.training import Example, train
from deepsift.forms.verdict import OTHER, SEARCH, TYPES
from deepsift.page.forms import read_forms
from deepsift.page.tree import read_dom

PACKAGE = Path(__file__).resolve().parents[1] / "src/deepsift/forms"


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


def train_bayes(examples):
    return Bayes.train((each.form, each.type == SEARCH) for each in examples)


if __name__ == "__main__":
    examples = real_examples(sys.argv[1]) + made_up_examples()
    model = train(examples)
    model.save(PACKAGE / "shipped.model")
    counts = json.dumps(asdict(train_bayes(examples)), ensure_ascii=False, separators=(",", ":"))
    (PACKAGE / "bayes.json").write_text(counts + "\n", encoding="utf-8")
    print(f"Submits from {model.least_get:.3f} (GET) and {model.least_post:.3f} (POST).")
