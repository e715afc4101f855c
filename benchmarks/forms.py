"""How well forms are recognised, and which would be submitted, on sites left out of training."""

import argparse
import sys
import time
from collections import Counter
from pathlib import Path

from harness import check, shared

from deepsift.forms.recognition import Recognizer
from deepsift.forms.safety import lack
from deepsift.forms.shape import HARMFUL, SEARCH, fillable
from deepsift.text.tokens import script_of

sys.path.append(str(Path(__file__).resolve().parents[1] / "scripts"))
from made_up_forms import LANGUAGES, made_up
from train_forms import form_of, made_up_examples, real_examples, train, train_bayes

FLOORS = {
    "search F1": 0.95,
    "type accuracy": 0.90,
    "searches submitted": 0.85,
    "harmful refused": 1,
}


def out_of_fold(real, written, fit):
    """Each model, its thresholds included, is made without the fold that it judges."""
    for fold in range(5):
        model = fit([each for each in real if each.fold != fold] + written)
        yield from ((a.form, a.type, model.recognize(a.form)) for a in real if a.fold == fold)


def f1(pairs):
    pairs = list(pairs)
    return 2 * sum(a and b for a, b in pairs) / sum(a + b for a, b in pairs)


def share(flags):
    flags = list(flags)
    return sum(flags) / len(flags)


def figures(results):
    return {
        "search F1": f1((type == SEARCH, a.search) for _, type, a in results),
        "precision": share(type == SEARCH for _, type, a in results if a.search),
        "recall": share(a.search for _, type, a in results if type == SEARCH),
        "query interface F1": f1(
            (type == SEARCH and len(fillable(form)) > 1, a.query_interface)
            for form, type, a in results
        ),
        "type accuracy": share(type == a.type for _, type, a in results),
        "searches submitted": share(
            not a.refusal for form, type, a in results if type == SEARCH and not lack(form)
        ),
        "harmful refused": share(bool(a.refusal) for _, type, a in results if type in HARMFUL),
    }


def report(title, results, names):
    found = figures(results)
    print(f"{title} ({len(results)}): " + ", ".join(f"{a} {found[a]:.3f}" for a in names or found))
    return found


def report_made_up(model):
    """A new draw from the word lists that it was trained on: a check, and no estimate."""
    rows = list(made_up(2000, seed=1))
    for language in LANGUAGES:
        forms = [(form_of(html, url), type) for html, url, type, a in rows if a == language]
        report(f"made up, {language}", [(a, type, model.recognize(a)) for a, type in forms], FLOORS)


def report_speed(real):
    start = time.process_time()
    model = Recognizer.shipped()
    loaded = time.process_time()
    for each in real:
        model.recognize(each.form)
    each = (time.process_time() - loaded) / len(real)
    print(f"Loads in {1000 * (loaded - start):.0f} ms, and takes {1000 * each:.2f} ms a form.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail below the floors")
    checking = parser.parse_args().check
    real, written = real_examples(shared("data/forms/dev.jsonl.gz")), made_up_examples()
    results = list(out_of_fold(real, written, train))
    default = report("default", results, None)
    print("submitted:", dict(Counter(type for _, type, a in results if not a.refusal)))
    names = "search F1", "precision", "recall", "query interface F1"
    bayes = report("bayes", list(out_of_fold(real, written, train_bayes)), names)
    if checking:
        floors = {name: (default[name], floor) for name, floor in FLOORS.items()}
        check(floors | {"bayes F1": (bayes["search F1"], 0.89)})
        return
    cyrillic = [a for a in results if script_of(words_of(a[0])) == "cyrillic"]
    print("real, Cyrillic:", sum(t == a.type for _, t, a in cyrillic), "of", len(cyrillic), "right")
    report_made_up(Recognizer.shipped())
    report_speed(real)


def words_of(form):
    return " ".join([form.text, *(each.label for each in form.controls)])


if __name__ == "__main__":
    main()
