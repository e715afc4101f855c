"""Rules that forbid submitting a form, whatever a model thinks of it."""

import re
from urllib.parse import parse_qsl, unquote

from deepsift.forms.filling import keyword_box
from deepsift.forms.shape import BOXES, BUTTONS, fillable, may_post, plain, without_host
from deepsift.page.controls import Control, Form

_KINDS = {
    "password": "a password field",
    "textarea": "a text area",
    "file": "a file field",
    "email": "an e-mail field",
    "tel": "a telephone field",
}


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
_SAVING = re.compile(r"^(?:save|сохранить|зберегти|保存)")
_SEARCH_SCRIPT = re.compile(r"/search(?:\.\w+|/)?$", re.IGNORECASE)
_VERB_FIELDS = frozenset({"action", "act", "do", "op", "cmd", "task", "mode", "_method"})


def refusal(form: Form) -> str | None:
    """Why this form must not be submitted, if its parts alone say so."""
    address = form.template or form.action
    if not address.startswith(("http://", "https://")) or form.method == "DIALOG":
        return "it has no HTTP action"
    for control in fillable(form):
        if field := _sensitive(control):
            return f"it has {field}"
    if deed := _deed_of_address(form):
        return f"its action says “{deed}”"
    if deed := _deed_of_button(form):
        return f"its button says “{deed}”"
    return None


def lack(form: Form) -> str | None:
    """Why a search cannot be asked anything."""
    return None if keyword_box(form) else "it has no named text box"


def _sensitive(control: Control) -> str | None:
    if control.kind in _KINDS:
        return _KINDS[control.kind]
    if control.kind not in BOXES and control.kind != "number":
        return None
    shown = f"{control.label[:200]} {control.value[:100]}"
    if _ADDRESS.search(shown):
        return _KINDS["email"]
    words = plain(f"{control.name[-100:]} {control.hints[:150]} {shown}")
    return next((field for field, pattern in _FIELDS.items() if pattern.search(words)), None)


def _deed_of_address(form: Form) -> str | None:
    # A GET to the form's own page asks for no more than the page that was already fetched.
    harmless = form.to_own_page and not may_post(form)
    actions = ["" if harmless else form.action, *(a.action for a in form.controls if a.action)]
    pairs = [(each.name, each.value) for each in form.controls if each.kind == "hidden"]
    paths = []
    for action in actions:
        path, _, query = without_host(action).partition("?")
        pairs += parse_qsl(query)
        if not _SEARCH_SCRIPT.search(path):  # before it, words such as "buy" only name a section
            paths.append(unquote(path))
    verbs = [value for name, value in pairs if name.lower() in _VERB_FIELDS]
    return _first_match([plain(text[-300:]) for text in paths + verbs], _DEEDS, _LAST_DEEDS)


def _deed_of_button(form: Form) -> str | None:
    """Any button that submits may be the one pressed, and the first tells the form's purpose."""
    buttons = [each for each in form.controls if each.kind in BUTTONS]
    submitting = [each for each in buttons if each.kind != "button"] or buttons[:1]
    words = [plain((each.label or each.value or each.name)[:100]) for each in submitting]
    return _first_match(words, _DEEDS) or _first_match(words[:1], _LAST_DEEDS, _SAVING)


def _first_match(texts: list[str], *patterns: re.Pattern[str]) -> str | None:
    return next((found[0] for a in patterns for text in texts if (found := a.search(text))), None)
