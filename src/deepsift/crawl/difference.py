"""Whether a page's text has really changed. Prices, phone numbers and wallets always count."""

import re

_MONTH = (
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober"
    r"|ember)?\b\.?|(?:январ|феврал|апрел|ма|июн|июл|сентябр|октябр|ноябр|декабр)[ья]\b"
    r"|(?:март|август)а?\b"
)
_WEEKDAY = (
    r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:mon|tue|wed|thu|fri|sat|sun)(?=,? \w* ?\d)"
    r"|понедельник|вторник|среда|четверг|пятница|суббота|воскресенье|today|yesterday|just now"
    r"|сегодня|вчера|только что)\b|(?:星期|周)[一二三四五六日天]|今天|昨天|前天|刚刚"
)
_UNIT = r"(?:sec|min|hour|hr|day|week|month|year|сек|мин|час|дн|ден|недел|месяц|год|лет)[^\W\d]*\.?"
_NUMBER = r"(?<![\d+])\d{1,7}(?:[,. ]\d{3}){0,2}(?:[.,]\d{1,9})?(?!\d) ?(?:k\b|万)?"
_COUNTED = (
    r"\b(?:(?:page ?)?views?|viewed|viewing|visits?|visitors?|visited|hits|online|likes|reads"
    r"|guests?|counter|queries|просмотр[^\W\d]*|посе[тщ][^\W\d]*|визит[^\W\d]*"
    r"|онлайн|гост(?:ей|я|ь))\b"
    r"|浏览|瀏覽|访问|訪問|访客|阅读|閱讀|点击|點擊|在线|在線|人气|查看"
)
_COUNTS = r"(?: (?:count|today|now|number|no\.))?[量数數次人]{0,2}[ :：#№(（]{0,3}"
_PEOPLE = r"(?:(?:people|users?|members?|человек|пользовател\w+)(?: are)? |[次人位个名] ?){0,2}"
_LABEL = r"\b(?:token|nonce|csrf|session|sid|request|trace|ray|timestamp|токен|сессия)(?:[ _-]?id)?"
_WALLET = r"0x[0-9a-f]{40}\b|(?:bc1|ltc1|[13489DLMTXr]|[EU]Q)[0-9a-z]{25,105}\b"
_RESTLESS = re.compile(
    "|".join(
        [
            r"(?<!\d)\d{4}([-/.])[01]?\d\1[0-3]?\d(?!\d)T?",
            r"(?<![\d.-])[0-3]?\d([-/.])[0-3]?\d\2(?:19|20)\d\d(?!\d)",
            r"(?:\d{4} ?年 ?)?\d\d? ?月 ?\d\d? ?日|\d\d?[时時点]\d\d?分(?:\d\d?秒)?",
            rf"\b\d\d?(?:st|nd|rd|th)? (?:{_MONTH})(?:,? \d{{4}}\b)?",
            rf"\b(?:{_MONTH}) \d\d?(?:st|nd|rd|th)?\b(?:,? \d{{4}}\b)?",
            r"(?<!\d)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?!\d)(?: ?[ap]m\b|z\b|[+-]\d\d:\d\d)?",
            _WEEKDAY,
            rf"\b(?:\d{{1,3}}|an?) ?(?:{_UNIT}|[smhd]) (?:ago|назад)",
            r"\d{1,3} ?(?:秒|分钟|分鐘|小时|小時|天|周|个月|年)前",
            r"(?<![\d.])\d{1,4}[.,]\d+ ?(?:(?:m?s|sec|seconds?|сек\w*)\b|秒)|\b\d{1,5} ?ms\b",
            rf"(?:{_COUNTED}){_COUNTS}{_NUMBER}",
            rf"{_NUMBER}{_PEOPLE}(?:{_COUNTED})",
            rf"{_LABEL}[ :=#]{{1,3}}(?=[\w+/=.-]{{0,200}}\d)[\w+/=.-]{{1,200}}",
            r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b",
            # A long jumble is a token, unless it is a handle, an invitation or a wallet.
            r"(?<![\w@/+.-])(?=[0-9]{0,63}[a-f])(?=[a-f]{0,63}\d)[0-9a-f]{12,64}(?![\w@])",
            rf"(?<![\w@/+.-])(?!{_WALLET})(?=(?:[a-z]{{0,20}}\d){{2}})(?=\d{{0,20}}[a-z])"
            r"[0-9a-z]{21,200}(?![\w@])",
        ]
    ),
    re.IGNORECASE,
)
_GAPS = re.compile(r"\0[\0\s,]*")


def difference(old: str, new: str) -> str:
    """What has changed, in a few words. Empty if only clocks, counters, tokens or the order."""
    before, after = set(old.split("\n")), set(new.split("\n"))
    if _steady_lines(before - after) == _steady_lines(after - before):
        return ""  # the usual case, told without reading the whole page
    before, after = _steady_lines(before), _steady_lines(after)
    added, removed = len(after - before), len(before - after)
    return f"{added} line{'s' * (added != 1)} added, {removed} removed" if added or removed else ""


def is_rewritten(old: str, new: str) -> bool:
    """Whether less than half of the old text is left."""
    before, after = _triples(old), _triples(new)
    return 2 * len(before & after) < len(before)


def _steady_lines(lines: set[str]) -> set[str]:
    return {_GAPS.sub("\0", _RESTLESS.sub("\0", " ".join(line.split()))) for line in lines} - {""}


def _triples(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"[\u3400-\u9fff]|\w+", text)
    return set(zip(words, words[1:], words[2:], strict=False))
