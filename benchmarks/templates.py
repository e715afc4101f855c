"""How well the structural fingerprint tells two pages of one site from pages of two sites."""

import gzip
import json
from itertools import combinations

from harness import shared

from deepsift.page.templates import ALIKE, fingerprint, likeness
from deepsift.page.tree import read_dom

with gzip.open(shared("data/pages/records.jsonl.gz")) as lines:
    pages = [(row["site"], fingerprint(read_dom(row["html"]))) for row in map(json.loads, lines)]
for name, same in (("one site", True), ("two sites", False)):
    scores = [likeness(a, b) for (x, a), (y, b) in combinations(pages, 2) if (x == y) == same]
    print(f"Pairs from {name}: {sum(each >= ALIKE for each in scores)} of {len(scores)} accepted")
