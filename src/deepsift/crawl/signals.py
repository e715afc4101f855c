"""Which pages have their source read for signals, and what that gives."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from cachetools import LRUCache

from deepsift.campaigns.owners import is_front
from deepsift.crawl.fetcher import Visit
from deepsift.crawl.icons import Icon
from deepsift.crawl.pictures import DOUBTFUL, inline_picture
from deepsift.errors import FetchError
from deepsift.options import CrawlOptions
from deepsift.page.tree import Dom
from deepsift.page.wiring import declared_icon, is_bare
from deepsift.sites.descriptions import description_digest
from deepsift.sites.points import Key
from deepsift.sites.source_signals import favicon_hash, source_signals
from deepsift.sites.standins import notice_of
from deepsift.store.saving import Content
from deepsift.text.urls import origin_of

_SITES_KEPT = 50_000


@dataclass(frozen=True, slots=True)
class SignalReading:
    signals: Sequence[Key] = ()
    icon: Icon | None = None  # still to be fetched


class SignalReader:
    def __init__(self, options: CrawlOptions) -> None:
        self._has_official, self._keeps_all = bool(options.official), options.keep == "all"
        self._met: LRUCache[int, bool] = LRUCache(_SITES_KEPT)

    def read(self, visit: Visit, dom: Dom, content: Content) -> SignalReading:
        """Honest sites' front pages are read too, as they tell which signals are common."""
        lead, is_official = visit.lead, content.ruling == "official"
        stands_for_site = lead.site_id not in self._met or is_front(lead.url)
        self._met[lead.site_id] = True
        is_suspect = content.kept or content.copy is not None or content.score >= DOUBTFUL
        if not (stands_for_site or is_suspect or is_official):
            return SignalReading()
        body = visit.response.body if visit.response else b""
        if stands_for_site and notice_of(content.page, body) not in (None, "soft_404"):
            return SignalReading()  # a parked page's ids, icon and address are its host's
        found = [*source_signals(dom, with_kit=stands_for_site), *_of_server(visit)]
        is_home = is_front(lead.url) or (stands_for_site and lead.via == "redirect")
        if is_home and (description := description_digest(content.page)):
            found.append(("description", description))
        declared = dom.read(declared_icon)
        if declared and declared.startswith("data:"):
            return SignalReading([*found, *_inline_icon(declared)])
        is_suspect = is_suspect and not self._keeps_all  # then, being kept says nothing
        # A clone may say nothing suspect, and give itself away by the brand's icon alone.
        is_worth_a_guess = self._has_official or (is_suspect and not is_bare(dom))
        if visit.transcript or not (declared or is_worth_a_guess):
            return SignalReading(found)
        url = declared or f"{origin_of(lead.url)}/favicon.ico"
        return SignalReading(found, Icon(lead, url, is_official or bool(declared and is_suspect)))


def _of_server(visit: Visit) -> list[Key]:
    if (response := visit.response) is None:
        return []
    found = ("address", response.address), ("certificate", response.certificate)
    return [(kind, value) for kind, value in found if value]


def _inline_icon(url: str) -> list[Key]:
    with suppress(FetchError):
        if value := favicon_hash(inline_picture(url)):
            return [("favicon", value)]
    return []
