"""Links that open a chat. Share buttons name nobody, so they give nothing."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from deepsift.sites.phones import international
from deepsift.sites.points import PointHit
from deepsift.text.masks import DOT

_TELEGRAM = r"(?:t|telegram)\.(?:me|dog)/"
_TELEGRAM_PAGES = "share|iv|proxy|socks|addstickers|addemoji|addtheme|setlanguage|joinchat|login"
_WHATSAPP = r"(?:(?:api\.|web\.)?whatsapp\.com/|whatsapp://)"
_QUERY = r"[^?\s]{0,40}\?(?:\S{0,200}?&)?"
_DIGITS = r"[+ ]?(\d{7,15})"
_SHAPES = tuple(
    (kind, prefix, re.compile(rf"(?:https?://)?(?:www\.)?{pattern}", re.IGNORECASE | re.ASCII))
    for kind, prefix, pattern in (
        ("telegram", "+", rf"{_TELEGRAM}\+(\d{{7,15}})\b"),
        ("telegram", "t.me/+", rf"{_TELEGRAM}(?:\+|joinchat/)([\w-]{{10,32}})"),
        ("telegram", "@", rf"{_TELEGRAM}(?:s/|@)?(?!(?:{_TELEGRAM_PAGES})\b)([a-z]\w{{3,31}})\b"),
        ("telegram", "@", r"tg://resolve\?domain=(\w{4,32})"),
        ("whatsapp", "+", rf"wa\.me/(?:c/)?{_DIGITS}"),
        ("whatsapp", "+", rf"{_WHATSAPP}{_QUERY}phone={_DIGITS}"),
        ("whatsapp", "chat.whatsapp.com/", r"chat\.whatsapp\.com/(?:invite/)?(\w{18,24})"),
        ("whatsapp", "wa.me/message/", r"wa\.me/message/(\w{10,20})"),
        ("viber", "+", rf"(?:viber\.click/|viber://\w{{1,10}}\?number=){_DIGITS}"),
        ("signal", "+", rf"signal\.me/#p/{_DIGITS}"),
        ("line", "", r"line\.me/(?:r/)?ti/p/~?(@?[\w.-]{3,30})"),
        ("line", "lin.ee/", r"lin\.ee/(\w{5,12})"),
        ("qq", "", rf"wpa\.qq\.com/{_QUERY}uin=([1-9]\d{{4,10}})\b"),
        ("skype", "join.skype.com/", r"join\.skype\.com/(?:invite/)?(\w{10,16})"),
        ("discord", "discord.gg/", r"discord(?:\.gg|\.com/invite)/([\w-]{3,32})"),
    )
)
_HOSTS = (
    r"(?:t|telegram|wa|signal|line)~ ?(?:me|dog) ?/|(?:(?:api|web|chat)~)?whatsapp~com/|lin~ee/"
    r"|viber~click/|wpa~qq~com/|join~skype~com/|discord~(?:gg|com)/|(?:tg|whatsapp|viber)://"
).replace("~", rf"(?:{DOT}| ?[.。点] ?)")
_IN_TEXT = re.compile(rf"(?<![a-z0-9.-])(?:www\.)?({_HOSTS}) ?([!-~]{{1,200}})", re.IGNORECASE)
_DISGUISED_DOT = re.compile(rf"{DOT}|[。点]")


def chat_of(url: str) -> tuple[str, str] | None:
    """The kind and value of the point that a link leads to."""
    url = unquote(url[:500])
    for kind, prefix, shape in _SHAPES:
        if match := shape.match(url):
            if prefix == "+":
                number = international(match[1].lstrip("0"))
                return (kind, number) if number else None
            return kind, prefix + (match[1] if "/" in prefix else match[1].lower())
    return None


def chats(text: str) -> Iterator[PointHit]:
    """The links written out in a text. It is not folded, as invitations have capitals."""
    for match in _IN_TEXT.finditer(text):
        path = match[2].rstrip(".,;:!?)]'\"")
        if chat := chat_of(_DISGUISED_DOT.sub(".", match[1]).replace(" ", "") + path):
            yield PointHit(*chat, match.start(), match.start(2) + len(path))
