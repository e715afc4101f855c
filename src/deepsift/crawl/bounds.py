"""Which URLs a crawl leaves alone, and why."""

import re
from collections import Counter

from deepsift.crawl.settings import Settings
from deepsift.forms.deeds import is_deed
from deepsift.text.urls import host_of, is_within
from deepsift.topic.leads import Lead

MAX_REDIRECTS = 10
_EXCLUDED = "the domain is excluded"
_OUTSIDE = "outside the seeds' hosts"
_TOO_FAR = f"more than {MAX_REDIRECTS} redirects"
_FILE = "a file, not a page"
_TRAP = "the address repeats itself, as in a crawler trap"
DEED = "following it could change something on the site"
HOST_REFUSALS = (_EXCLUDED, _OUTSIDE)
REFUSALS = (*HOST_REFUSALS, _TOO_FAR, _FILE, _TRAP, DEED)
_MAX_REPEATS = 3  # of one folder name in a path, or one pair in a query
_PAIR = re.compile(r"[^?&;]+")
_NOT_A_PAGE = re.compile(
    r"\.(jpe?g|png|gif|webp|avif|svg|ico|bmp|tiff?|mp[34]|m4[av]|avi|mov|mkv|webm|flv|wav|ogg|css"
    r"|js|woff2?|ttf|zip|rar|7z|tar|t?gz|bz2|xz|exe|msi|apk|dmg|iso|deb|pdf|docx?|xlsx?|pptx?)$",
    re.IGNORECASE,
)
# What stands in such a folder is a page about a thing, whatever the thing is called.
_SUBJECTS = frozenset(
    "wiki tag tags tagged label topic topics category package project domain whois site".split()
)
_ASSETS = re.compile(
    r"js|javascripts?|scripts?|static|assets?|dist|build|src|libs?|vendor|cdn|raw|files?|uploads?"
    r"|downloads?|media|public|themes?|plugins?|node_modules|wp-\w+",
    re.IGNORECASE,
)
_LIBRARY = re.compile(r"[A-Za-z][A-Za-z-]*\d?\.js")  # no version, hash or "min"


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
        if _is_file(path):
            return _FILE
        anchor = lead.cue if lead.via in ("link", "menu", "result") else ""
        if is_deed(lead.url, anchor, is_search=lead.trial is not None):
            return DEED
        if len(path) > _MAX_REPEATS and _repeats(path) > _MAX_REPEATS:
            return _TRAP
        pairs = _PAIR.findall(lead.url.partition("?")[2])
        if len(pairs) > _MAX_REPEATS and _repeats(pairs) > _MAX_REPEATS:
            return _TRAP
        return None


def _is_file(path: list[str]) -> bool:
    *folders, name = path
    if not _NOT_A_PAGE.search(name) or name.endswith((".xml.gz", ".txt.gz")):
        return False
    if any(map(_ASSETS.fullmatch, folders)):
        return True
    is_subject = bool(folders) and folders[-1].lower() in _SUBJECTS
    # Pages link to articles on libraries far more often than to scripts.
    is_library = _LIBRARY.fullmatch(name) and (folders or name[0].isupper())
    return not (is_subject or is_library)


def _bare(host: str) -> str:
    return host.removeprefix("www.")


def _repeats(path: list[str]) -> int:
    return max(Counter(name for name in path if not name.isdigit()).values(), default=0)
