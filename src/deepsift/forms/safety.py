"""Rules that forbid submitting a form, whatever a model thinks of it."""

import re
from urllib.parse import unquote

from deepsift.forms.shape import BOXES, BUTTONS, fillable, target_of
from deepsift.page.controls import Control, Form
from deepsift.text.fold import fold

_KINDS = {
    "password": "a password field",
    "textarea": "a text area",
    "file": "a file field",
    "email": "an e-mail field",
    "tel": "a telephone field",
}
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_GAPS = re.compile(r"[\W\d_]+")


def _any_of(words: str, pieces: str) -> re.Pattern[str]:
    """Whole words, or pieces found anywhere. A dot stands for a gap that may be missing."""
    whole, parts = ("|".join(each.split()).replace(".", " ?") for each in (words, pieces))
    return re.compile(rf"(?<![a-zа-яіїєґ])(?:{whole})(?![a-zа-яіїєґ])|{parts}")


_FIELDS = {
    "a password field": _any_of("pass pwd pw otp one.time.code", "passw 密码 口令 парол"),
    "an e-mail field": _any_of(
        "mail почта почту пошта пошту", "email e.mail 邮箱 邮件 电邮 メール имейл емейл емайл"
    ),
    "a payment field": _any_of(
        "cvv cvc csc iban ccnum cc.(?:number|num|no|exp|name) card.(?:number|num|no|holder)",
        "creditcard 卡号 номер.карт[ыки] номер.рахунку номер.счета",
    ),
}
_ADDRESS = re.compile(r"\w@\w[\w-]*\.\w")
_DEEDS = _any_of(
    "delete remove destroy vote (?:un)?subscribe log.(?:in|out|on|off) sign.(?:in|out|up|on) "
    "register checkout pay donate buy purchase add.to.(?:cart|basket|bag) cart basket upload "
    "withdraw redeem unfollow post.comment "
    "удалить видалити купить купити заказать замовити войти увійти выйти вийти",
    "删除 投票 订阅 退订 登录 登陆 注册 注销 购买 下单 订购 购物车 支付 付款 充值 提现 发表 举报 "
    "подписаться отписаться підписатися відписатися голосовать голосувати оплатить оплатити "
    "сплатити в.корзину кошик регистрир зареєстр пожаловаться",
)
# These also name a sort order or a section of a site, so they count only where they stand last.
_LAST_DEEDS = re.compile(
    r"\b(?:orders?|comments?|reply|send|save|update|add|edit|join|like|newsletter|contact)"
    r"(?: now| php| aspx?| jsp| html?)?$"
)
_VERB_FIELDS = frozenset({"action", "act", "do", "op", "cmd", "task", "mode", "_method"})


def objection(form: Form) -> str | None:
    """Why this form must not be submitted, if its parts alone say so."""
    if not (form.template or form.action).startswith(("http://", "https://")):
        return "it has no HTTP action"
    for control in fillable(form):
        if field := _sensitive(control):
            return f"it has {field}"
    if deed := _deed_of_address(form):
        return f"its action says “{deed}”"
    if deed := _deed_of_button(form):
        return f"its button says “{deed}”"
    return None


def _plain(text: str) -> str:
    return _GAPS.sub(" ", fold(_CAMEL.sub(" ", text[:500]))).strip()


def _sensitive(control: Control) -> str | None:
    if control.kind in _KINDS:
        return _KINDS[control.kind]
    if control.kind not in BOXES and control.kind != "number":
        return None
    shown = f"{control.label[:200]} {control.value[:100]}"
    if _ADDRESS.search(shown):
        return _KINDS["email"]
    words = _plain(f"{control.name} {control.hints[:150]} {shown}")
    return next((field for field, pattern in _FIELDS.items() if pattern.search(words)), None)


def _deed_of_address(form: Form) -> str | None:
    path, _, query = target_of(form).partition("?")
    pairs = [pair.partition("=")[::2] for pair in query.split("&")]
    pairs += [(each.name, each.value) for each in form.controls if each.kind == "hidden"]
    verbs = [value for name, value in pairs if name.lower() in _VERB_FIELDS]
    return next(filter(None, (_deed(unquote(text)) for text in (path, *verbs))), None)


def _deed_of_button(form: Form) -> str | None:
    """Only the first button that submits is ever pressed."""
    buttons = [each for each in form.controls if each.kind in BUTTONS]
    pressed = [each for each in buttons if each.kind != "button"] or buttons
    return _deed(pressed[0].label or pressed[0].value) if pressed else None


def _deed(text: str) -> str | None:
    words = _plain(text)
    found = _DEEDS.search(words)
    if not found and not re.search("search|find", words):
        found = _LAST_DEEDS.search(words)
    return found[0] if found else None
