"""Which URLs a crawl leaves alone, and why."""

import re
from collections import Counter

from deepsift.crawl.settings import Settings
from deepsift.text.urls import domains_of, host_of
from deepsift.topic.leads import Lead

MAX_REDIRECTS = 10
_MAX_REPEATS = 3  # of one folder name in a path
_NOT_A_PAGE = re.compile(
    r"\.(jpe?g|png|gif|webp|avif|svg|ico|bmp|tiff?|mp[34]|m4[av]|avi|mov|mkv|webm|flv|wav|ogg|css"
    r"|js|woff2?|ttf|zip|rar|7z|tar|t?gz|bz2|xz|exe|msi|apk|dmg|iso|deb|pdf|docx?|xlsx?|pptx?)$",
    re.IGNORECASE,
)


class Bounds:
    def __init__(self, settings: Settings) -> None:
        self._excluded = frozenset(settings.exclude)
        self._homes = {_bare(host_of(url)) for url in settings.seeds}
        self._stays_home = settings.scope == "seeds"

    def is_excluded(self, url: str) -> bool:
        return bool(self._excluded) and not self._excluded.isdisjoint(domains_of(host_of(url)))

    def refusal(self, lead: Lead) -> str | None:
        path = lead.url.partition("?")[0].split("/")[3:]
        if self.is_excluded(lead.url):
            return "the domain is excluded"
        if self._stays_home and _bare(host_of(lead.url)) not in self._homes:
            return "outside the seeds' hosts"
        if lead.hops > MAX_REDIRECTS:
            return f"more than {MAX_REDIRECTS} redirects"
        if lead.via == "seed":
            return None
        if _NOT_A_PAGE.search(path[-1]) and not path[-1].endswith((".xml.gz", ".txt.gz")):
            return "a file, not a page"
        if len(path) > _MAX_REPEATS and _repeats(path) > _MAX_REPEATS:
            return "the path repeats itself, as in a crawler trap"
        return None


def _bare(host: str) -> str:
    return host.removeprefix("www.")


def _repeats(path: list[str]) -> int:
    return max(Counter(name for name in path if not name.isdigit()).values(), default=0)
