"""What each part of the crawl is worth: the recall benchmark with that part switched off.

The product has no such switches. This script runs itself as the command, and patches it first.
"""

import sys
from unittest.mock import patch

from recall import load_topics, mean, measure

LAYOUTS = [3, 4]  # no setting was chosen on these
PATCHES = {
    "nothing": {},
    "the ranker's learning": {"topic.ranking.Ranker.fitted": lambda self, *_: self},
    "anchors and snippets": {
        "topic.ranking.Ranker.promise": lambda *_: 0.3,
        "topic.word_odds.WordOdds.weigh": lambda *_: (0.0, 0.0),
    },
    "menus and next pages": {
        "crawl.pipeline._open_links": lambda lead, dom, content, _: (content, {})
    },
    "learned keywords": {"topic.cooccurrence.Cooccurrence.by_contrast": lambda *_: []},
    "the adaptive bar": {"topic.judge._Group._leniency": lambda *_: 0.0},
    "links and templates in judging": {"topic.judge._Group._pull": lambda *_: 0.0},
    "forms": {"options.CrawlOptions.uses_forms": False},
}


def run_without(part):
    from deepsift.cli import main

    for name, substitute in PATCHES[part].items():
        patch(f"deepsift.{name}", substitute).start()
    main()


def main():
    print(f"{'without':32}", "recall en / zh, keep F1 en / zh")
    for part in PATCHES:
        results = measure(load_topics(), LAYOUTS, command=[sys.executable, __file__, part])
        columns = [(a, b) for a in ("recall_at_budget", "keep_f1") for b in ("en", "zh")]
        print(f"{part:32}", *(f"{mean(results, a, language=b):.3f}" for a, b in columns))


if __name__ == "__main__":
    run_without(sys.argv.pop(1)) if sys.argv[1:] else main()
