"""Links that do something when they are followed: edit, delete, vote, log out, fill a cart.

A command is a verb with at most a few nouns around it, such as `deletePost` or "Add to cart".
A sentence, such as `how-to-delete-your-account`, is none.
"""

import re
from collections.abc import Container
from functools import lru_cache
from urllib.parse import unquote, unquote_plus

from deepsift.page.buttons import Face, faces
from deepsift.page.tree import Dom
from deepsift.text.fold import fold


def _one_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_CART = _one_of(
    "(?:shopping|my)?(?:cart|basket|bag) wishlist favou?rites? compare 购物车 购物篮 收藏夹? "
    "корзин[ауы] кошика? избранное сравнение korzin[auy]"
)
_NOUN = _one_of(
    f"{_CART} account address ajax all comments? do draft entry file for forum from image item me "
    "message my new newsletter now page photo poll post product profile reply review section "
    "source the this thread to topic up down user "
    "立即 我要 此 本 该 帖子? 评论 回复 主题 文章 商品 页面? 账[号户] 登[录陆] 邮件 "
    "на от из за против эту этот аккаунта? запись комментарий пост профиль рассылк[уи] "
    "сообщение страницу тем[уы] товар код"
)
# Verbs that are commands wherever they stand.
_PLAIN = _one_of(
    "delete del remove destroy edit (?:log|sign)(?:out|off) (?:up|down|un)vote vote(?:up|down) "
    "un(?:subscribe|follow|watch|like|delete|publish) rollback reportabuse mark(?:all)?(?:as)?read "
    f"(?:add|move|clear|empty|update)(?:to|2)?{_CART} checkoutadd "
    f"{_CART}(?:add|clear|empty|update|change) (?:加入|添加到?|放入|清空){_CART} "
    "删除 移除 编辑 退出 登出 注销 退订 取消(?:订阅|关注|收藏) 点赞 "
    "удалить редактировать править выйти выход отписаться проголосовать пожаловаться "
    f"видалити редагувати вийти відписатися (?:добавить|положить|додати)?(?:в|до){_CART} "
    f"очистить{_CART} udalit v[iy]k?hod vyjti v{_CART} {_CART}dobavit shanchu tuichu"
)
# Verbs that also name things, and so are commands only if they have something to act on.
_VAGUE = _one_of(
    "vote subscribe like dislike follow favou?rite bookmark rate react thanks? flag trash revert "
    "restore approve cancel lock unlock ban purge "
    "投票 投ta一票 投一票 订阅 关注 收藏 举报 赞 顶 踩 修改 голосовать подписаться нравится "
    "изменить голосувати підписатися вихід toupiao golosovat"
)
# Verbs that are commands only as the value of a parameter such as `action`.
_ASKED = _one_of("add buy watch save update move clear reset publish recommend digg notify")
_IS_PLAIN, _IS_VAGUE, _IS_ASKED = (
    re.compile(f"{_NOUN}{{0,2}}{verbs}{_NOUN}{{0,3}}").fullmatch
    for verbs in (_PLAIN, _VAGUE, _ASKED)
)
_NEEDS_NOTHING = re.compile("vote|subscribe").fullmatch
_VERB_KEY = re.compile(
    "[a-z]*action|a|ac|act|do|op|cmd|command|task|mode|method|func|function|sa|step|operation|"
    "event|操作|действие"
).fullmatch
_TITLE_KEY = re.compile(
    "id|n|s|k|q|kw|wd|key|text|from|(?:page|title|name|tag|term|word|keyword|search|query)[a-z]*"
).fullmatch
_SWITCH_KEY = re.compile(f"(?:add|vote|subscribe|(?:dis)?like|follow|trash){_NOUN}?").fullmatch
_ROUTE_KEY = re.compile("route|r|dispatch").fullmatch
_TOKEN_KEY = re.compile("(?:wp)?nonce|sectok|sesskey|[cx]srf[a-z]*|authenticitytoken").fullmatch
# What follows such a folder is the name of a subject.
_SUBJECTS = frozenset("wiki tag tags tagged category search word define dictionary".split())
_PROSE = frozenset(
    "news blog article articles help faq docs doc manual guide guides support reference kb".split()
)
_SCRIPT = re.compile(r"\.(?:php\d?|aspx?|ashx|jsp|cgi|pl|do|action|cfm)$", re.IGNORECASE)
_SUFFIX = re.compile(rf"{_SCRIPT.pattern}|\.(?:s?html?|json)$", re.IGNORECASE)
_SPECIAL = re.compile(r"^(?:special|служебная|特殊):", re.IGNORECASE)
_DATED = re.compile(r"/(?:19|20)\d\d/\d\d?/")
_FAR_APART = re.compile(rf"/threads?/[^/]*\d/watch/?$|/{_CART}/\w+/add\b")
_GAPS = re.compile(r"[\W_]+")
_ASIDE = re.compile(r"(?<=\w) ?\(.*\)")  # as in "Log out (ann)"
_DIGIT = re.compile(r"\d")
_LONGEST = 60


def has_side_effect(url: str, anchor: str = "", *, is_search: bool = False) -> bool:
    """Whether following a link may change something. A search carries any words, and tokens."""
    path, query = _parts(url)
    pairs = _pairs(query)
    has_token = any(value and _TOKEN_KEY(_squashed(key)) for key, value in pairs)
    return (
        (has_token and not is_search)
        or any(_pair_acts(key, value) for key, value in pairs)
        or (not is_search and any(_verb_in(b) == "plain" for a, b in pairs if not _is_title(a)))
        or _path_acts(path, has_object=bool(query))
        or label_acts(anchor, url)
    )


def buttons(dom: Dom, among: Container[str] | None = None) -> set[str]:
    """The addresses that a page offers only as buttons. A product may be linked by name too."""
    every = list(faces(dom, among))
    labels = {a.anchor for a in every}.union(*{a.hints for a in every})
    verbs = set(filter(_verb_of_label, labels))
    doubtful = {a for a in every if a.sends or a.anchor in verbs or not verbs.isdisjoint(a.hints)}
    pressed = set(filter(_face_acts, doubtful))
    named = (a for a in every if pressed and a not in pressed and any(map(str.isalpha, a.anchor)))
    return {each.url for each in pressed}.difference(each.url for each in named)


def _face_acts(face: Face) -> bool:
    """Beside words of its own, a hint such as the class `favorite` may only describe the link."""
    has_words = any(map(str.isalpha, face.anchor))
    hints = (a for a in face.hints if not has_words or _verb_of_label(a) == "plain")
    labels = face.anchor, *hints
    return face.sends or any(label_acts(a, face.url, nofollow=face.nofollow) for a in labels)


def label_acts(label: str, url: str, *, nofollow: bool = False) -> bool:
    """Whether a link's label is a command, and not the title of the page that it leads to."""
    if not (verb := _verb_of_label(label)):
        return False
    path, query = _parts(url)
    names = [*path.split("/"), *(value for key, value in _pairs(query) if _is_title(key))]
    if _is_prose(path, has_object=bool(query)) or _squashed(label) in map(_squashed, names):
        return False  # if the address repeats the label, the address decides
    return verb == "plain" or nofollow or bool(query or _DIGIT.search(path))


def _parts(url: str) -> tuple[str, str]:
    path, _, query = url.split("/", 3)[3].partition("?")
    return "/" + unquote(path), query


def _pairs(query: str) -> list[tuple[str, str]]:
    pairs = (each.partition("=") for each in re.split("[&;?]", query) if each)
    return [(unquote_plus(key), unquote_plus(value)) for key, _, value in pairs]


@lru_cache(maxsize=20_000)
def _squashed(text: str) -> str:
    return _GAPS.sub("", fold(text[: 2 * _LONGEST])).strip("0123456789")


@lru_cache(maxsize=20_000)
def _verb_in(text: str) -> str | None:
    word = _squashed(text)
    return "plain" if _IS_PLAIN(word) else "vague" if _IS_VAGUE(word) else None


def _verb_of_label(label: str) -> str | None:
    if len(label) > _LONGEST:
        return None
    return _verb_in(_ASIDE.sub("", label) if "(" in label else label)


def _is_title(key: str) -> bool:
    return _TITLE_KEY(_squashed(key)) is not None


def _pair_acts(key: str, value: str) -> bool:
    name, _, index = key.partition("[")  # as in do[edit]
    name = _squashed(name.removesuffix("_id"))
    if _VERB_KEY(name):
        words = [value, index, *re.split(r"[./:_-]", value)]
        return any(_verb_in(word) or _IS_ASKED(_squashed(word)) for word in words)
    if _ROUTE_KEY(name) or _SPECIAL.match(value):
        return _path_acts(value.replace(".", "/"), has_object=True)
    is_on = value.lower() not in ("0", "false", "no")
    is_watch = name == "watch" and value in ("topic", "forum")
    return is_on and (is_watch or _verb_in(name) == "plain" or _SWITCH_KEY(name) is not None)


def _path_acts(path: str, *, has_object: bool) -> bool:
    names = [name for name in path.split("/") if name]
    if special := next(filter(_SPECIAL.match, names), None):
        return _verb_in(_SPECIAL.sub("", special)) is not None
    if _is_prose(path, has_object=has_object):
        return False
    has_object = has_object or bool(_DIGIT.search(path) or _SCRIPT.search(path))
    for before, name, after in zip(["", *names], names, [*names[1:], ""], strict=False):
        if _is_subject(before, name, after):
            continue
        bare = _SUFFIX.sub("", name)
        is_aimed = (has_object or _NEEDS_NOTHING(bare.lower())) and _is_object(after)
        if _verb_in(bare) == "plain" or (_verb_in(bare) and is_aimed):
            return True
        if _squashed(before) and _verb_in(f"{before} {bare}") == "plain":  # as in /cart/add
            return _verb_in(before) is None
    return _FAR_APART.search(path) is not None


def _is_subject(before: str, name: str, after: str) -> bool:
    """As in /wiki/Vote and /tag/delete/page/2, but not in /wiki/edit/Start or /tag/delete/5."""
    is_named = not after or after == "page" or name[0].isupper()
    return before.lower() in _SUBJECTS and is_named and not _SCRIPT.search(name)


def _is_object(name: str) -> bool:
    return name in ("", "up", "down", "yes", "no", "add") or _DIGIT.search(name) is not None


def _is_prose(path: str, *, has_object: bool) -> bool:
    """An article's address, which names nothing to act on."""
    if has_object or _SCRIPT.search(path):
        return False
    rest = _DATED.sub("/news/", path).strip("/")
    return not _DIGIT.search(rest) and not _PROSE.isdisjoint(rest.lower().split("/")[-3:-1])
