"""What changes by itself in a page: clocks, counters and tokens. In doubt, nothing does."""

import re

from deepsift.sites.contacts import find_points

_MONTH = (
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober"
    r"|ember)?\b\.?|(?:январ|феврал|апрел|ма|июн|июл|сентябр|октябр|ноябр|декабр)[ья]\b"
    r"|(?:март|август)а?\b"
)
_DAY, _YEAR = r"(?:[0-2]?\d|3[01])(?:st|nd|rd|th)?", r"(?:19|20)\d\d(?!\d)"
_UNIT = r"(?:sec|min|hour|hr|day|week|month|year|сек|мин|час|дн|ден|недел|месяц|год|лет)[^\W\d]*\.?"
# These cannot be anything else, so they are passed over even beside a price.
_CLOCKS = (
    rf"(?<![\d.+-]){_YEAR}([-/.])[01]?\d\1[0-3]?\d(?![\d]|[-.]\d)T?",
    rf"(?<![\d.-])[0-3]?\d([-/.])[0-3]?\d\2{_YEAR}",
    r"(?:\d{4} ?年 ?)?(?<!\d)\d\d? ?月 ?\d\d? ?日|(?<!\d)\d\d?[时時点]\d\d?分(?:\d\d?秒)?",
    rf"\b(?:{_DAY} (?:{_MONTH})|(?:{_MONTH}) {_DAY}),? {_YEAR}",
    r"(?<!\d)[0-2]?\d:[0-5]\d(?::\d\d(?:[.,]\d+)?)?(?!\d)(?: ?[ap]m\b|z\b|[+-]\d\d:\d\d)?",
    r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:mon|tue|wed|thu|fri|sat|sun)(?=,? \w* ?\d)"
    r"|понедельник|вторник|среда|четверг|пятница|суббота|воскресенье|today|yesterday|just now"
    r"|сегодня|вчера|только что)\b|(?:星期|周)[一二三四五六日天]|今天|昨天|前天|刚刚",
    rf"\b(?:\d{{1,3}}|an?) ?(?:{_UNIT}|[smhd]) (?:ago|назад)",
    r"(?<!\d)\d{1,3} ?(?:秒|分钟|分鐘|小时|小時|天|周|个月|年)前",
)
# Whole numbers only, and never a piece of a longer one, which may be a phone's.
_COUNT = (
    r"(?<![\d+])(?<!\d[-., ])(?:\d{1,3}(?:[,. ]\d{3}){1,2}|\d{1,7}|\d{1,4}[.,]\d(?= ?[k万]))"
    r"(?![-., ]?\d) ?(?:k\b|万)?"
)
_NOUN = (
    r"\b(?:(?:page ?)?views|viewed|viewing|visits|visitors?|visited|hits|likes|reads|guests?"
    r"|counter|queries|просмотр[^\W\d]*|посе[тщ][^\W\d]*|визит[^\W\d]*|гост(?:ей|я|ь))\b|访客|人气"
)
# These label links as well, so they count only with a colon or a word of measure.
_VERB = r"\b(?:online|онлайн|view|visit)\b|浏览|瀏覽|访问|訪問|阅读|閱讀|点击|點擊|在线|在線|查看"
_PEOPLE = r"(?:(?:people|users?|members?|человек|пользовател\w+)(?: are)? |[次人位个名] ?){1,2}"
_MEASURE = r"(?: (?:count|today|now|number|no\.)|[量数數次人]{1,2})"
_LABEL = r"\b(?:token|nonce|csrf|session|sid|request|trace|ray|timestamp|токен|сессия)(?:[ _-]?id)?"
_ACCOUNT = r"(?:0x[0-9a-f]{20}|[a-z]{2}\d{10}|(?![0-9a-f]{26,64}\b)[0-9a-z]{26}|[EU]Q[\w-]{46})"
_COUNTERS_AND_TOKENS = (
    rf"\b{_DAY} (?:{_MONTH})|\b(?:{_MONTH}) {_DAY}\b(?![.,]\d)",
    r"(?<![\d.])\d{1,4}[.,]\d+ ?(?:(?:m?s|sec|seconds?|сек\w*)\b|秒)|\b\d{1,5} ?ms\b",
    rf"(?:(?:{_NOUN}){_MEASURE}?|(?:{_VERB})(?:{_MEASURE}|(?= ?[:：(（])))"
    rf"[ :：#№(（]{{0,3}}{_COUNT}",
    rf"(?:{_VERB}) ?{_COUNT}[次人]",
    rf"{_COUNT}(?:(?:{_PEOPLE})?(?:{_NOUN})|{_PEOPLE}(?:{_VERB}))|\b1 (?:view|visit)\b",
    rf"{_LABEL}[ :=#]{{1,3}}(?!{_ACCOUNT})(?=[\w+/=.-]{{0,200}}\d)[\w+/=.-]{{8,200}}",
    r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b",
    rf"(?<![\w@/+.-])(?!{_ACCOUNT})(?=\d{{0,63}}[a-f])(?=[a-f]{{0,63}}\d)[0-9a-f]{{16,64}}(?![\w@])",
)
_SURE = re.compile("|".join(_CLOCKS), re.IGNORECASE)
_LIKELY = re.compile("|".join((*_CLOCKS, *_COUNTERS_AND_TOKENS)), re.IGNORECASE)
_GAPS = re.compile(r"\0[\0\s,]*")

MONEY = re.compile(
    r"[$¢-¥₠-⃀฿￥＄%元圆圓块塊币幣价價费費折售付购購]|[账帐帳][号號户戶]|钱包|錢包|地址|卡号|充值"
    r"|(?<![a-z])(?:usd[tc]?|eur|gbp|rub|cny|rmb|uah|kzt|hkd|twd|jpy|chf|[ac][au]d|inr|brl|pln|btc"
    r"|eth|trx|xmr|ltc|ton|sol|bnb|[tbe][re][cp]-?20|iban|euros?|dollars?|pounds?|yuan|bitcoins?"
    r"|prices?|costs?|fees?|pay(?:pal|ments?|ee)?|buy|order|sale|only|from|per|wallets?|address"
    r"|account|card|deposit|send|donate|checkout|contract|invoice)(?![a-z])"
    r"|(?<![а-я])(?:руб|грн|тенге|цен[аыуе]|стоим|оплат|купи|заказ|кошел|адрес|сч[её]т\b|карт[аыу]\b"
    r"|перев[ое]д|р\.)",
    re.IGNORECASE,
)
_CONTACT = re.compile(
    r"(?<![a-z])(?:qq|vx|wx|tg|wechat|whatsapp|telegram|viber|signal|skype|icq|line|tel|phone|call"
    r"|contact)(?![a-z])|微信|电话|電話|手机|客服|联系|聯繫|扣扣|飞机|\bтел(?:\b|ефон|егр)|звон",
    re.IGNORECASE,
)
_SESSION = re.compile(
    r"[?&;](?:[\w-]{0,30}(?:csrf|xsrf|nonce|sess(?:ion)?_?(?:id|key))[\w-]{0,30}|sid|sectok|formhash"
    r"|session|_|ts|timestamp|rand(?:om)?|rnd|cb|nocache)=[^&;]*",
    re.IGNORECASE,
)
_STAMP = re.compile(rf"(?<==)(?!{_ACCOUNT})(?:[\w%-]{{16,}}|1\d{{9}}(?:\d{{3}})?)(?=&|$)", re.I)


def has_stakes(line: str) -> bool:
    """Whether it speaks of money, or of how to reach someone."""
    return bool(MONEY.search(line) or _CONTACT.search(line) or find_points(line))


def steady_line(line: str, *, with_stakes: bool) -> str:
    return _GAPS.sub("\0", (_SURE if with_stakes else _LIKELY).sub("\0", line))


def steady_url(url: str, *, with_stakes: bool) -> str:
    url = _SESSION.sub("", url).replace("?", "&")
    return url if with_stakes else _SURE.sub("", _STAMP.sub("", url))
