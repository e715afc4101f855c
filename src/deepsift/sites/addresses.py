"""E-mail addresses, and web addresses in disguise, in folded text."""

import re
from collections.abc import Iterator

from deepsift.sites.points import PointHit
from deepsift.text.masks import DOT

_SPOKEN = {"ру": "ru", "ком": "com", "нет": "net", "орг": "org", "инфо": "info"}
# Without brackets, only these endings tell an address from a sentence.
_COMMON = (
    "com|net|org|info|biz|cn|ru|su|ua|uk|de|cc|io|co|tv|xyz|top|vip|shop|site|online|club|store|pw"
    f"|edu|gov|example|рф|{'|'.join(_SPOKEN)}"
)
_MAIL_HOSTS = re.compile(
    r"(?:gmail|hotmail|outlook|yahoo|proton(?:mail)?|icloud|qq|163|126|foxmail|yandex|mail)\.\w+"
)
_LOOSE_DOT = r" (?:dot|точка) | ?[点。] ?| \. "
_ANY_DOT = re.compile(rf"{DOT}|{_LOOSE_DOT}")
_LABEL = r"(?:[a-z0-9][a-z0-9-]{0,62}+|[а-я][а-я0-9-]{0,62}+)"
_HOST = (
    rf"{_LABEL}(?:(?:\.|{DOT}){_LABEL}|(?:{_LOOSE_DOT})(?:{_COMMON})(?![a-zа-я0-9])"
    rf"|(?:{_LOOSE_DOT}){_LABEL}(?=(?:{_LOOSE_DOT})(?:{_COMMON})(?![a-zа-я0-9]))){{1,6}}+"
)
_AT = re.compile(
    r"(?P<sure>@| ?[\[({<](?:at|@|собака)[\])}>] ?|艾特)|(?P<loose> at | собака | @ |#)"
)
_MAIL_HOST = re.compile(_HOST)
_MAILBOX = re.compile(rf"[a-z0-9](?:[a-z0-9_.+-]|{DOT}| dot ){{0,63}}+\Z")
_BEFORE_AT = ("us", "me", "it", "them", "now", "online", "available", "look", "is", "are", "more")
_FILE = re.compile(r".*\.(?:png|jpe?g|gif|webp|svg|js|css|html?|php|local)")
_SIGN = re.compile(rf"{DOT}|h(?:xx|\*\*)p|(?:{_LOOSE_DOT})(?:{_COMMON})(?![a-zа-я0-9])|\[:")
_URL = re.compile(
    r"(?<![a-zа-я0-9@.-])(?P<scheme>h(?:xx|\*\*|tt)ps?(?::|\[:\])//|h(?:xx|tt)ps?\[://\])?"
    rf"(?P<host>{_HOST})(?P<path>/[a-z0-9_/.~%-]{{0,200}})?"
)
_NOT_A_NAME = re.compile(
    r"(?:the|a|an|of|in|and|or|to|for|his|her|this|that|my|your|early|first|эта|это|одна|и|.)\."
)


def emails(text: str) -> Iterator[PointHit]:
    for sign in _AT.finditer(text):
        host = _MAIL_HOST.match(text, sign.end())
        box = host and _MAILBOX.search(text, max(0, sign.start() - 64), sign.start())
        if not host or not box or not (domain := _domain(host[0])) or _FILE.fullmatch(domain):
            continue
        # "Find us at shop.com" is no e-mail address.
        is_spelt = sign[0] != "#" and _ANY_DOT.search(host[0]) and box[0] not in _BEFORE_AT
        if sign["sure"] or is_spelt or (_MAIL_HOSTS.fullmatch(domain) and box[0] not in _BEFORE_AT):
            yield PointHit(
                "email", f"{_ANY_DOT.sub('.', box[0])}@{domain}", box.start(), host.end()
            )


def disguised_urls(text: str) -> Iterator[PointHit]:
    """An address that is written plainly is a link like any other, and is left alone."""
    if not _SIGN.search(text):
        return
    for match in _URL.finditer(text):
        if _SIGN.search(match[0]) and (domain := _domain(match["host"])):
            path = (match["path"] or "").rstrip("./")
            if not _NOT_A_NAME.match(domain) or re.search(DOT, match["host"]):
                end = match.end("host") + len(path)
                yield PointHit("url", domain.removeprefix("www.") + path, match.start(), end)


def _domain(written: str) -> str | None:
    name, _, ending = _ANY_DOT.sub(".", written).rstrip("-").rpartition(".")
    ending = _SPOKEN.get(ending, ending)
    is_ending = ending == "рф" or (ending.isascii() and ending.isalpha() and len(ending) > 1)
    is_prose = " " in written and len(ending) > 2 and not re.fullmatch(_COMMON, ending)
    return f"{name}.{ending}" if is_ending and not is_prose else None
