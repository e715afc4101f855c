"""Naive Bayes and two rules, after Gao, Zhao and Cui (2007)."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import Self

from deepsift.forms.safety import lack, refusal
from deepsift.forms.shape import BOXES, OTHER, SEARCH, Recognition, fillable, target_of
from deepsift.page.controls import Form
from deepsift.text.fold import fold
from deepsift.text.tokens import word_counts

_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|【[^【】]*】")
_STOP_WORDS = frozenset(
    "a an and are at be by for from in is it of on or our the this to we with you your "
    "的 了 和 或 在 是 请 您 你 и в во на с по для или не і й та з у або".split()
)
_SYNONYMS = (
    "search srch find lookup",
    "query q qry",
    "keyword keywords kw kwd",
    "password pwd pass passwd",
    "user username usr uname",
    "email mail",
    "category cat",
    "quantity qty",
    "搜索 检索 查找 查询 搜寻",
    "поиск найти искать пошук знайти шукати",
)
_USUAL = {word: group.split()[0] for group in _SYNONYMS for word in group.split()}
_LONGEST_VALUE = 40


def features(form: Form) -> Counter[str]:
    """The form's name, action, control types, names and values, and the words between controls."""
    found = Counter(f"Type={kind}" for kind in _types(form))
    for prefix, text in _attributes(form):
        found.update(f"{prefix}={word}" for word in normalise(text).elements())
    path = fold(target_of(form).partition("?")[0])
    found.update(f"Action={part}" for part in path.split("/") if part)
    return found + normalise(form.text)


def normalise(text: str) -> Counter[str]:
    counts = word_counts(_BRACKETED.sub(" ", fold(text)))
    return Counter(_USUAL.get(word, word) for word in counts.elements() if word not in _STOP_WORDS)


def _types(form: Form) -> set[str]:
    kinds = {each.kind for each in form.controls}
    if sum(each.kind in BOXES for each in form.controls) > 1:
        return kinds - {"text"} | {"multiple text"}
    return kinds


def _attributes(form: Form) -> Iterator[tuple[str, str]]:
    yield "FormName", form.name
    for control in form.controls:
        yield f"{control.kind.title()}Name", control.name
        if control.kind not in ("select", "textarea"):
            yield f"{control.kind.title()}Value", control.value[:_LONGEST_VALUE]


@dataclass(frozen=True, slots=True)
class Bayes:
    """Multinomial, with add-one smoothing. Both numbers are log odds in favour of a search."""

    prior: float
    evidence: Mapping[str, float]

    @classmethod
    def shipped(cls) -> Self:
        return cls(**json.loads(files("deepsift.forms").joinpath("bayes.json").read_bytes()))

    def recognize(self, form: Form) -> Recognition:
        odds = self.prior + sum(self.evidence.get(a, 0) * n for a, n in features(form).items())
        ruled_out = any(each.kind in ("password", "textarea") for each in form.controls)
        probability = 0.0 if ruled_out else (1 + math.tanh(odds / 2)) / 2
        if probability <= 0.5:
            return Recognition(OTHER, probability, False, False, "it is not a search")
        why_not = refusal(form) or lack(form)
        return Recognition(SEARCH, probability, True, len(fillable(form)) > 1, why_not)
