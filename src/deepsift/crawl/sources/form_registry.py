"""The forms met during a crawl. One that repeats on every page is one form."""

from collections.abc import Iterator, Sized
from dataclasses import replace

from deepsift.forms.recognition import Recognition, Recognizer
from deepsift.forms.safety import lack, refusal
from deepsift.page.controls import Form
from deepsift.page.forms import form_key
from deepsift.store import forms
from deepsift.store.db.database import Transaction
from deepsift.store.forms import FormSighting
from deepsift.text.urls import site_of_url

_MOST_OF_SITE = 30  # a shop may have a cart form for every item
_MOST_SITES = 20_000


class FormRegistry:
    def __init__(self, topic: int, recognizer: Recognizer) -> None:
        self._topic, self._recognizer = topic, recognizer
        self._known: dict[str, dict[str, tuple[Form, Recognition]]] = {}
        self._unsaved: dict[tuple[str, str], FormSighting] = {}
        self.fresh: set[int] = set()  # seen by this process, which so holds their cookies

    def note(self, seen: FormSighting, *, in_results: bool) -> None:
        site, key = site_of_url(seen.url), form_key(seen.form)
        known = self._known.setdefault(site, {})
        if key in known:
            old, recognition = known[key]
            form = _with_tokens(old, seen.form)
            if recognition.refusal or form == old:
                return
        elif not in_results and _has_room(known, seen.form):
            form, recognition = seen.form, self._recognize(seen.form, site)
            if form.template and not recognition.refusal and self.can_search(seen.url):
                recognition = replace(recognition, refusal="the site's own form serves")
        else:
            return
        known[key] = form, recognition
        self._unsaved[site, key] = replace(seen, form=form)

    def can_search(self, url: str) -> bool:
        known = self._known.get(site_of_url(url), {})
        return any(recognition.refusal is None for _, recognition in known.values())

    def save(self, tx: Transaction) -> Iterator[int]:
        """Gives the forms that may be submitted and are new to this process."""
        unsaved, self._unsaved = self._unsaved, {}
        for (site, key), seen in unsaved.items():
            recognition = self._known[site][key][1]
            id = forms.save(tx, self._topic, site, key, seen, recognition)
            if recognition.refusal is None and id not in self.fresh:
                self.fresh.add(id)
                yield id
        if len(self._known) > _MOST_SITES:
            self._known.clear()

    def _recognize(self, form: Form, site: str) -> Recognition:
        recognition = self._recognizer.recognize(form)
        if recognition.refusal is None and site_of_url(form.action) != site:
            return replace(recognition, refusal="it searches another site")
        return recognition


def _has_room(known: Sized, form: Form) -> bool:
    """What may be a search has room of its own."""
    if len(known) < _MOST_OF_SITE:
        return True
    return len(known) < 2 * _MOST_OF_SITE and not (lack(form) or refusal(form))


def _with_tokens(old: Form, new: Form) -> Form:
    """Only hidden values are renewed, as a result page fills in the rest with the last query."""
    tokens = {each.name: each.value for each in new.controls if each.kind == "hidden"}
    names = [each.name for each in old.controls]
    controls = (
        replace(each, value=tokens[each.name])
        if each.kind == "hidden" and each.name in tokens and names.count(each.name) == 1
        else each
        for each in old.controls
    )
    return replace(old, controls=tuple(controls))
