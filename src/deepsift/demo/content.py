"""The fictional sites, read from `sites/NAME.toml`.

A file's top-level keys fill a `DemoSite`, and each table named by a path a `DemoPage`. In any text,
`[words](/path)` links within the site and `[words](NAME:/path)` to another.
"""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.resources import files

LINK = re.compile(r"\[([^\]]+)\]\((?:(\w+):)?(/[^)]*)\)")


@dataclass(frozen=True)
class DemoPage:
    """A page whose path ends in a slash also lists the pages directly below it."""

    path: str
    title: str
    text: str  # a paragraph a line
    price: str = ""
    scam: bool = False
    indexed: bool = False  # the search engine knows it
    listed: bool = True  # its parent links to it

    @property
    def parent(self) -> str:
        return self.path.rstrip("/").rpartition("/")[0] + "/"

    @property
    def plain_text(self) -> str:
        return " ".join(LINK.sub(r"\1", self.text).split())


@dataclass(frozen=True)
class DemoSite:
    key: str
    name: str
    navigation: str
    footer: str
    pages: Mapping[str, DemoPage]
    language: str = "en"
    encoding: str = "utf-8"
    disallow: str = ""
    sitemap: bool = False
    feed: bool = False
    search: str = ""  # the method of its search form, which finds the pages that have a price
    form: str = ""  # the markup of another form, in its footer
    redirects: Mapping[str, str] = field(default_factory=dict)

    def below(self, parent: DemoPage) -> list[DemoPage]:
        others = (page for page in self.pages.values() if page is not parent)
        return [page for page in others if page.listed and page.parent == parent.path]

    def allows(self, page: DemoPage) -> bool:
        return not (self.disallow and page.path.startswith(self.disallow))


def load_sites() -> list[DemoSite]:
    entries = sorted(files("deepsift.demo").joinpath("sites").iterdir(), key=lambda e: e.name)
    return [
        _site(entry.name.removesuffix(".toml"), entry.read_text(encoding="utf-8"))
        for entry in entries
        if entry.name.endswith(".toml")
    ]


def _site(key: str, source: str) -> DemoSite:
    data = tomllib.loads(source)
    defaults = {"scam": data.pop("scam", False)}
    paths = [name for name in data if name.startswith("/")]
    pages = {path: DemoPage(path, **defaults | data.pop(path)) for path in paths}
    return DemoSite(key, pages=pages, **data)
