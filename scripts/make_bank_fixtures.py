"""Makes the files in tests/fixtures/banks/, which every later release must still open.

    python scripts/make_bank_fixtures.py

A file that exists is left alone. After a format's version is raised, run this to add files of the
new version beside the old ones. Each file's answers are kept next to it, as JSON.
"""

import json
from pathlib import Path

import numpy as np

from deepsift.compress import bankfile
from deepsift.compress.bank import Bank
from deepsift.compress.models import METHODS
from deepsift.forms import recognition
from deepsift.forms.recognition import WIDTH, Recognizer
from deepsift.forms.shape import SEARCH, TYPES
from deepsift.forms.training import Example, adapt
from deepsift.page.controls import Form
from deepsift.page.forms import read_forms
from deepsift.page.tree import read_dom

FOLDER = Path(__file__).parents[1] / "tests/fixtures/banks"
EXAMPLES = {
    "ordinary": ["See you at dinner at 7", "The train home is late", "Dinner is in the garden"],
    "赌博": ["在线赌场注册送彩金", "真人赌场充值返水", "注册充值，彩金秒到"],
    "займы": ["Займ без отказа на карту", "Деньги на карту за 5 минут", "Срочный займ без справок"],
}
TEXTS = ["Late for DINNER at 8", "賭場送彩金", "Займ за 10 минут", "Καλημέρα σε όλους"]
FORMS = {
    SEARCH: "<form action=/search><input name=q><button>Search 搜索 Найти</button></form>",
    "login": "<form method=post><input name=user><input type=password name=pass></form>",
}
MARKUPS = [*FORMS.values(), "<form action=/find><input name=q><button>搜索</button></form>"]


def keep(name: str, data: bytes, answers: dict[str, dict[str, object]]) -> None:
    if not (path := FOLDER / name).exists():
        path.write_bytes(data)
        text = json.dumps(answers, ensure_ascii=False, indent=1)
        path.with_suffix(".json").write_text(text + "\n", encoding="utf-8")


def make_bank(method: str) -> None:
    times = 60 if method == "auto" else 1  # long examples give the bank a style too
    pairs = ((f"{text}. " * times, label) for label, texts in EXAMPLES.items() for text in texts)
    bank = Bank.train(pairs, method=method)
    answers = {
        text: {"label": found.label, "probability": found.probability, "bits": found.bits}
        for text, found in zip(TEXTS, bank.classify(TEXTS), strict=True)
    }
    keep(f"{method}-{bankfile.VERSION}.bank", bank.to_bytes(), answers)


def form_of(markup: str) -> Form:
    return read_forms(read_dom(markup, "http://shop.example/"))[0]


def make_form_model() -> None:
    blank = Recognizer(np.zeros((WIDTH, len(TYPES)), np.float16), 2.0, 0.6, 0.7)
    model = adapt(blank, [Example(form_of(markup), kind) for kind, markup in FORMS.items()])
    found = {markup: model.recognize(form_of(markup)) for markup in MARKUPS}
    answers = {key: {"type": a.type, "probability": a.probability} for key, a in found.items()}
    keep(f"forms-{recognition.VERSION}.model", model.to_bytes(), answers)


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    for each in METHODS:
        make_bank(each)
    make_form_model()
