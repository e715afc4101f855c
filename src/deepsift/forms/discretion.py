"""Which learned words may be typed into a site's search form.

Its owner can read the queries, so a word that names a suspect would be a warning. A word from
other sites needs proof that it is ordinary: from a dictionary, and from how pages use it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache

from anyascii import anyascii

from deepsift.text.fold import fold
from deepsift.text.tokens import CJK, is_cjk, runs, script_of, stem
from deepsift.topic.vectors import frequency, word_list

_READ = 12_000  # characters of a page, as many as words are learned from
_TOKEN = re.compile(rf"[{CJK}]+|[^\W{CJK}]+|\S")
_ADDRESS = re.compile(rf"(?<![\w-])[\w-]*+(?:(?:@|\[?\.\]?)[^\W\d{CJK}][^\W{CJK}]++[\w-]*+)+")
_LEAST = 3e-6  # the frequency below which a word is too rare to be sure of
_ABROAD = ("de", "fr", "es", "it", "nl")
_NAME_TAGS = ("nr", "ns", "nt", "nz")  # jieba's for people, places, bodies and other names


class Glossary:
    """How a topic's kept pages use their words."""

    def __init__(self) -> None:
        self._of_site: defaultdict[str, set[str]] = defaultdict(set)
        self._barred: set[str] = set()  # parts of contact points and domains
        self._lower: Counter[str] = Counter()  # uses in lower case, less those with a capital
        self._before, self._after = _Neighbours(), _Neighbours()

    def read(self, site: str, text: str, contacts: Iterable[str]) -> None:
        addresses = (a for a in text.split() if "." in a[:-1] or "@" in a)
        found = _ADDRESS.findall(" ".join(addresses))
        self._barred.update(runs(fold(" ".join([site, *contacts, *found]))))
        tokens = _tokens(text[:_READ])
        folded = {token: fold(token) for token in set(tokens)}
        words = [folded[token] for token in tokens]
        self._of_site[site].update(folded.values())
        for token, count in Counter(tokens).items():
            self._lower[folded[token]] += -count if token[0].isupper() else count
        self._before.note(zip(words, ["", *words], strict=False))
        self._after.note(zip(words, [*words[1:], ""], strict=False))

    def permits(self, word: str, site: str) -> bool:
        """Only single words: a phrase may be rare however common its parts are."""
        word = fold(word)
        if not word.isalpha() or word in self._barred:
            return False
        return word in self._of_site.get(site, ()) or (self._is_free(word) and is_ordinary(word))

    def _is_free(self, word: str) -> bool:
        """A name has a capital, and a part of a name or a slogan keeps the same company."""
        return self._lower[word] > 0 and word in self._before.varied and word in self._after.varied


class _Neighbours:
    def __init__(self) -> None:
        self._first: dict[str, str] = {}
        self.varied: set[str] = set()  # the words that have had more than one

    def note(self, pairs: Iterable[tuple[str, str]]) -> None:
        self.varied.update(a for a, b in pairs if self._first.setdefault(a, b) != b)


def _tokens(text: str) -> list[str]:
    """Words as they are written, and punctuation."""
    tokens: list[str] = _TOKEN.findall(text)
    if text.isascii() or not any(map(is_cjk, tokens)):
        return tokens
    import rjieba  # its dictionary is slow to load

    return [word for a in tokens for word in (rjieba.cut(fold(a)) if is_cjk(a) else [a])]


@lru_cache(maxsize=10_000)
def is_ordinary(word: str) -> bool:
    """Whether a folded word is a common one of its language, and no name or brand."""
    script = script_of(word)
    if script == "cjk":
        import rjieba

        (_, tag), *more = rjieba.tag(word, False)
        return _share(word, "zh") >= _LEAST and not more and not tag.startswith(_NAME_TAGS)
    if script == "cyrillic":
        spelt = (anyascii(each) for each in (word, stem(word)) if len(each) > 3)
        return _is_common(word, "ru", "uk") and not any(map(_is_international, spelt))
    return _is_common(word, "en") and not _is_international(word)


def _is_common(word: str, *languages: str) -> bool:
    """Its inflections count too, which lifts a term of art but hardly a brand."""
    return any(_share(word, each) for each in languages) and frequency(word) >= _LEAST


def _is_international(word: str) -> bool:
    """A name is about as frequent in other languages as in English. A plain word is not."""
    abroad = sorted(_share(word, language) for language in _ABROAD)[len(_ABROAD) // 2]
    return abroad > _share(word, "en") / 10


def _share(word: str, language: str) -> float:
    return _shares(language).get(word, 0.0)


@cache
def _shares(language: str) -> Mapping[str, float]:
    return dict(word_list(language))
