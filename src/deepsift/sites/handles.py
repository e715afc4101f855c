"""Messenger handles in folded text: the messenger's name, or slang for it, and then a handle."""

import re
from collections.abc import Iterator, Sequence

from deepsift.sites.phones import GAP, NUMBER, numbers_in
from deepsift.sites.points import PointHit
from deepsift.text.masks import FILLERS

_F = f"[ {FILLERS}]{{0,2}}"
_NAMES = {
    "wechat": rf"[微薇威徽溦嶶维唯v]{_F}[信芯❤♥]|[微薇v][心新姓x]|卫星|wei ?xin|we ?chat|vx|wx"
    rf"|v{_F}x|[加+➕]我?{_F}[v微薇威](?!iber)(?:{_F}[信芯心x])?"
    r"|[微薇]我|公众号|微(?=[:号])|вичат",
    "qq": r"q[ .*]?q|扣扣|扣?球球|抠抠|蔻蔻|企鹅|[加+➕][q扣]{1,2}|q(?=[:号群])|群号",
    "telegram": r"te[l1i]egram+|tg|纸?飞机|电报|✈"
    r"|[тt][еe]л[еe]г(?:[рp][аa]м{1,2}[аеу]?|[аеуиa])|[тt]г",
    "whatsapp": r"what'?s ?app|watsapp|wa(?=:)|в[ао]т[сц]ап{1,2}[еа]?|вацап",
    "viber": r"viber|вайбере?",
    "signal": r"signal|сигнал",
    "line": r"line(?= ?id|[号帐账])|(?<![a-z] )line(?= ?:)|(?<=[加+])line|加赖|赖(?=:|id)",
    "skype": r"skype|скайпе?",
    "wickr": r"wickr(?: me)?",
    "threema": r"threema",
}
_ANY_NAME = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _NAMES.items())
_INITIALS = "微薇威徽溦嶶维唯卫加+➕公扣抠蔻球企群纸飞电✈赖vwqtslвтс"
_CUE = re.compile(f"(?=[{_INITIALS}])(?:(?<![a-zа-я])|(?![a-zа-я]))(?:{_ANY_NAME})")
_LABEL = re.compile(
    r"(?:[ \n]?(?:(?:id|no|number|me|us|at|on|is|channel|group|support|account|username|contact|bot"
    r"|канал|чат|бот|ник|номер)(?![a-zа-я0-9_])|公众|订阅|服务|[账帐]?号码?"
    r"|客服|咨询|联系|交流|群|频道|搜索?"
    r"|同号|添?加|[我是为请名]"
    rf"|[:：,()\[\]【】「」《》\"“”>→👉—–\-{FILLERS.replace('+', '')}]|\+(?![ 0-9])))"
    r"{0,8}+[ \n]?"
)
_HANDLE = re.compile(r"(@ ?)?((?:live:)?[a-z_.][a-z0-9_.-]{2,40}+)(?![@a-zа-я]|://)")
_SHAPES = {
    "wechat": re.compile(r"[a-z_][a-z0-9_-]{5,27}"),
    "telegram": re.compile(r"[a-z][a-z0-9_]{3,31}"),
    "line": re.compile(r"[a-z0-9_.-]{4,20}"),
    "skype": re.compile(r"(?:live:\.?|[a-z])[a-z0-9_.:-]{5,31}"),
    "signal": re.compile(r"[a-z_][a-z0-9_]{2,31}\.[0-9]{2,9}"),
    "wickr": re.compile(r"[a-z0-9_]{5,16}"),
    "threema": re.compile(r"[a-z0-9]{8}"),
}
_NOT_A_HANDLE = re.compile(
    rf"{'|'.join(_NAMES.values())}|x+|.*\.(?:com|net|org|cn|ru|me)|e?-?mail|phone|https?|facebook"
    r"|twitter|instagram|youtube|android|iphone\w*|windows\w*|download|contact|online|none|null"
)
_NUMBER = re.compile(NUMBER)
_QQ = re.compile(rf"[1-9](?:[0-9]{{4,10}}+|[0-9]{{0,3}}+(?:{GAP}{{1,3}}+[0-9]{{1,4}}+){{1,10}}+)")
_NOT_QQ = re.compile(r"[0-9@年月元万人个]|\.[0-9]")
_ASKED = re.compile(
    r"(?:\b(?:message|dm|pm|contact|write|order|(?:на)?пиши(?:те)?|писать|связь|заказ\w{0,3}"
    r"|менеджер\w?|оператор\w?)|联系|客服|咨询)(?: (?:me|us|to|at|via|нам|мне)){0,2}[ :—-]{0,3}"
    r"(?<![a-z])(@[a-z][a-z0-9_]{4,31})(?![a-z0-9_]|\.[a-z])"
)
_NAMED_AFTER = re.compile(
    r"(@(?<![a-z0-9].)[a-z][a-z0-9_]{4,31}) (?:on |in |via |в |\()(?:telegram|tg\b|телег|тг\b)"
)
_OTHER_NETWORK = re.compile(r"twitter|tweet|insta|\big\b|tiktok|weibo|微博|инста")
# These have an everyday sense too, so that a bare word or number after them proves nothing.
_EVERYDAY = frozenset("卫星 威信 飞机 电报 ✈ 企鹅 球球 signal сигнал line wx tg vx".split())


def handles(text: str, regions: Sequence[str]) -> Iterator[PointHit]:
    for cue in _CUE.finditer(text):
        kind, end = str(cue.lastgroup), cue.end()
        label = _LABEL.match(text, end)
        start = label.end() if label else end
        found = _qq(text, start) if kind == "qq" else _number(kind, text, start, regions)
        if found := found or _name(kind, text, cue, start):
            yield PointHit(kind, found[0], cue.start(), found[1])
    for match in _NAMED_AFTER.finditer(text):
        yield PointHit("telegram", match[1], *match.span(1))
    for match in _ASKED.finditer(text):
        if not _OTHER_NETWORK.search(text, max(0, match.start() - 40), match.end() + 40):
            yield PointHit("telegram", match[1], *match.span(1))


def _qq(text: str, start: int) -> tuple[str, int] | None:
    match = _QQ.match(text, start)
    if not match or _NOT_QQ.match(text, match.end()) or re.match(r"20\d\d[-.]\d\d?[-.]", match[0]):
        return None
    digits = re.sub("[^0-9]", "", match[0])
    return (digits, match.end()) if 5 <= len(digits) <= 11 else None


def _number(kind: str, text: str, start: int, regions: Sequence[str]) -> tuple[str, int] | None:
    run = _NUMBER.match(text, start)
    likely = ["CN", *regions] if kind == "wechat" else regions
    hit = next(numbers_in(run[0], likely, is_cued=True), None) if run else None
    if hit:
        return hit.value, start + hit.end
    return _qq(text, start) if kind == "wechat" else None  # a QQ number finds its owner there too


def _name(kind: str, text: str, cue: re.Match[str], start: int) -> tuple[str, int] | None:
    match = _HANDLE.match(text, start)
    if not match or kind not in _SHAPES:
        return None
    name, label = match[2].rstrip(".-"), text[cue.end() : start]
    if not _SHAPES[kind].fullmatch(name) or _NOT_A_HANDLE.fullmatch(name):
        return None
    if not (match[1] or _stands_out(name, cue[0], label, text[match.end() : match.end() + 2])):
        return None
    has_sign = kind == "telegram" or (kind == "line" and match[1])
    return ("@" if has_sign else "") + name, match.start(2) + len(name)


def _stands_out(name: str, cue: str, label: str, after: str) -> bool:
    """Whether a word without an @ is a handle, and not just the next word of a sentence."""
    is_labelled = any(sign in label for sign in (":", "id", "号"))
    if cue.isascii() and cue[-1].isalpha() and not label.startswith((" ", ":")) and label.isascii():
        # Mostly the start of a longer word, but Chinese is written without spaces.
        return cue == "vx" and name[-1].isdigit() and not after.isascii()
    if "\n" in label and not is_labelled:
        return False
    if re.search("[0-9_]", name):
        return is_labelled or cue not in _EVERYDAY or (len(name) >= 7 and cue != "signal")
    ends_there = not re.fullmatch(" [a-z]", after)
    return ends_there and (is_labelled or cue[0] in "加➕") and cue != "line"
