"""Which rows may go outside the desk: none that shows a query, or a site that is not meant."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from deepsift.forms import echo
from deepsift.report.evidence import EvidenceCapture, EvidencePage
from deepsift.results import Campaign, Contact, Verdict
from deepsift.store import exports, forms, frontier, paths, subjects
from deepsift.store.db.database import Transaction
from deepsift.text.urls import origin_of, site_of, site_of_url


class Disclosure:
    """`covers` tells the sites that the recipient is to hear of."""

    def __init__(self, tx: Transaction, topic: int, covers: Callable[[str], bool]) -> None:
        self._tx, self._covers = tx, covers
        self._searches = exports.form_urls(tx, topic)
        self._keywords = " ".join(each.word for each in subjects.keywords(tx, topic))
        self._suspects = {site_of(host) for _, host in exports.findings(tx, topic)}

    def admits_page(self, id: int) -> bool:
        """A form's results repeat the query in their text, and its hits may in their address."""
        (lead,) = frontier.by_id(self._tx, [id])
        if lead.trial is not None or echo.repeats(lead.url, self._keywords):
            return False
        trials = {each.trial for each in paths.ancestry(self._tx, lead) if each.trial is not None}
        asked = " ".join(forms.trial(self._tx, each).query.words for each in trials)
        if asked and (echo.repeats(lead.url, asked) or _carries(lead.url, asked)):
            self._searches.add(lead.url)  # so that no capture of it goes either
            return False
        return True

    def page(self, page: EvidencePage) -> EvidencePage:
        hops = [hop for hop in page.redirects if self._admits(hop.url) and self._admits(hop.target)]
        return replace(page, redirects=hops)

    def captures(self, captures: Iterable[EvidenceCapture]) -> Iterator[EvidenceCapture]:
        """Each from where it reached the site. Whatever the site then loads is its own doing."""
        for capture in captures:
            row, chain = capture.row, capture.row.chain
            start = next((at for at, step in enumerate(chain) if self._admits(step.url)), None)
            if start is None or any(self._is_search(step.url) for step in chain[start:]):
                continue
            passed, url = {step.url for step in chain[:start]}, chain[start].url
            others = {site for site in map(site_of_url, passed) if not self._covers(site)}
            records = [
                each
                for each in capture.records
                if each.kind in ("dom", "screenshot")
                or (each.url not in passed and site_of_url(each.url) not in others)
            ]
            row = replace(row, url=url, site=site_of_url(url), chain=chain[start:])
            yield EvidenceCapture(replace(row, referrer=self._origin(row.referrer)), records)

    def verdicts(self, log: Iterable[Verdict], urls: Collection[str]) -> list[Verdict]:
        standing = (a for a in log if a.verdict == "relevant" and a.undone_at is None)
        return [each for each in standing if each.url is None or each.url in urls]

    def campaigns(
        self, campaigns: Iterable[Campaign], contacts: Sequence[Contact], urls: Collection[str]
    ) -> Iterator[Campaign]:
        for each in campaigns:
            if all(map(self._covers, each.sites)):
                ties = (replace(a, urls=tuple(b for b in a.urls if b in urls)) for a in each.ties)
                values = {contact.value for contact in each.contacts}
                own = tuple(contact for contact in contacts if contact.value in values)
                yield replace(each, ties=tuple(ties), contacts=own)

    def _admits(self, url: str) -> bool:
        return self._covers(site_of_url(url)) and not self._is_search(url)

    def _is_search(self, url: str) -> bool:
        return url in self._searches or echo.repeats(url, self._keywords)

    def _origin(self, referrer: str | None) -> str | None:
        """A recipient needs it to see a cloaked page, but not the search that it may hold."""
        if not referrer or (
            (site := site_of_url(referrer)) in self._suspects and not self._covers(site)
        ):
            return None
        return origin_of(referrer) + "/"


def _carries(url: str, words: str) -> bool:
    return echo.without_words(url, words) != url.removesuffix("?")
