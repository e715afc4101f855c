"""Which URLs a crawl leaves alone, and why."""

import re
from collections import Counter

from deepsift.crawl.settings import Settings
from deepsift.text.urls import host_of, is_within
from deepsift.topic.leads import Lead

MAX_REDIRECTS = 10
_EXCLUDED = "the domain is excluded"
_OUTSIDE = "outside the seeds' hosts"
_TOO_FAR = f"more than {MAX_REDIRECTS} redirects"
_FILE = "a file, not a page"
_TRAP = "the address repeats itself, as in a crawler trap"
HOST_REFUSALS = (_EXCLUDED, _OUTSIDE)
REFUSALS = (*HOST_REFUSALS, _TOO_FAR, _FILE, _TRAP)
_MAX_REPEATS = 3  # of one folder name in a path, or one pair in a query
_PAIR = re.compile(r"[^?&;]+")
_NOT_A_PAGE = re.compile(
    r"\.(jpe?g|png|gif|webp|avif|svg|ico|bmp|tiff?|mp[34]|m4[av]|avi|mov|mkv|webm|flv|wav|ogg|css"
    r"|js|woff2?|ttf|zip|rar|7z|tar|t?gz|bz2|xz|exe|msi|apk|dmg|iso|deb|pdf|docx?|xlsx?|pptx?)$",
    re.IGNORECASE,
)


class Bounds:
    def __init__(self, settings: Settings) -> None:
        self.excluded = frozenset(settings.exclude)
        self._homes = {_bare(host_of(url)) for url in settings.seeds}
        self._stays_home = settings.scope == "seeds"

    def is_excluded(self, host: str) -> bool:
        return is_within(host, self.excluded)

    def host_refusal(self, host: str) -> str | None:
        if self.is_excluded(host):
            return _EXCLUDED
        return _OUTSIDE if self._stays_home and _bare(host) not in self._homes else None

    def refusal(self, lead: Lead) -> str | None:
        path = lead.url.partition("?")[0].split("/")[3:]
        if reason := self.host_refusal(host_of(lead.url)):
            return reason
        if lead.hops > MAX_REDIRECTS:
            return _TOO_FAR
        if lead.via == "seed":
            return None
        if _NOT_A_PAGE.search(path[-1]) and not path[-1].endswith((".xml.gz", ".txt.gz")):
            return _FILE
        if len(path) > _MAX_REPEATS and _repeats(path) > _MAX_REPEATS:
            return _TRAP
        pairs = _PAIR.findall(lead.url.partition("?")[2])
        if len(pairs) > _MAX_REPEATS and _repeats(pairs) > _MAX_REPEATS:
            return _TRAP
        return None


def _bare(host: str) -> str:
    return host.removeprefix("www.")


def _repeats(path: list[str]) -> int:
    return max(Counter(name for name in path if not name.isdigit()).values(), default=0)
