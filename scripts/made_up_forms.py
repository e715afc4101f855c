"""Made-up, model-labelled forms in four languages, drawn from word lists and layouts.

Real labelled forms are mostly English and rich in telling markup. These teach the other languages,
and the bare form in which only the button's word says what it does. Names, actions, methods and
tokens are therefore often drawn alike for every type.
"""

import random

LANGUAGES = ("en", "zh", "ru", "uk")
# For each purpose: its type, its actions, its fields, and its buttons in each language.
PURPOSES = {
    "search": (
        "search",
        "search search.php s find so query results sousuo poisk poshuk plus/search.php list",
        "query",
        "Search|Search|Search|Find|Find it|Search site|Look up|Search now|Show results",
        "搜索|搜索|搜索|搜 索|查找|检索|搜一下|搜尋|站内搜索|查询|搜|找一找|立即搜索",
        "Найти|Найти|Поиск|Искать|Поиск по сайту|Подобрать|Ищем",
        "Пошук|Пошук|Знайти|Шукати|Пошук по сайту|Підібрати",
    ),
    "newsletter": (
        "join mailing list",
        "subscribe newsletter dingyue rassylka list/join",
        "email",
        "Subscribe|Subscribe|Sign up|Join|Notify me|Keep me posted|Get updates|Follow",
        "订阅|订阅|立即订阅|訂閱|加入|通知我|关注|获取更新",
        "Подписаться|Подписка|Получать новости|Уведомить меня|Следить",
        "Підписатися|Підписатись|Підписка|Отримувати новини|Повідомити мене",
    ),
    "login": (
        "login",
        "login member.php auth denglu vhod session",
        "user password",
        "Log in|Sign in|Login|Enter|Unlock",
        "登录|登 录|登入|立即登录|进入",
        "Войти|Вход|Авторизоваться",
        "Увійти|Вхід|Авторизуватися",
    ),
    "registration": (
        "registration",
        "register reg.php signup zhuce account/new",
        "user email password password phone",
        "Register|Create account|Sign up|Get started",
        "注册|立即注册|註冊|免费开户|创建账号",
        "Зарегистрироваться|Регистрация|Создать аккаунт",
        "Зареєструватися|Реєстрація|Створити акаунт",
    ),
    "recovery": (
        "password/login recovery",
        "forgot reset lostpassword getpwd remind findpwd",
        "email",
        "Reset password|Recover|Remind me|Find my password",
        "找回密码|重置密码|重設密碼|找回账号",
        "Восстановить|Напомнить пароль|Сбросить пароль",
        "Відновити|Нагадати пароль|Скинути пароль",
    ),
    "contact": (
        "contact/comment",
        "contact feedback comment guestbook liuyan callback",
        "name phone message",
        "Send|Send message|Post comment|Call me back|Reply|Ask|Post|Report",
        "发送|留言|发表评论|提交留言|回复|给我回电|咨询|举报",
        "Отправить|Комментировать|Перезвоните мне|Ответить|Задать вопрос",
        "Надіслати|Відправити|Коментувати|Передзвоніть мені|Відповісти",
    ),
    "order": (
        "order/add to cart",
        "cart/add order buy checkout flow.php zakaz",
        "amount",
        "Add to cart|Buy now|Order|Pay|Donate|Book now|Place bid|Deposit",
        "加入购物车|立即购买|下单|支付|購買|充值|预订|抢购",
        "В корзину|Купить|Заказать|Оплатить|Пополнить|Забронировать",
        "До кошика|Купити|Замовити|Сплатити|Поповнити|Забронювати",
    ),
    "errand": (
        "other",
        "track coupon vote apply redeem claim verify tools",
        "code",
        "Track|Track parcel|Apply coupon|Apply|Redeem|Vote|Delete|Save|Verify|Claim|Shorten|"
        "Calculate|Activate|Confirm|Invite|Unsubscribe|Download",
        "跟踪|追踪包裹|使用优惠券|兑换|投票|删除|保存|验证|领取|计算|激活|确认|申请|签到|退订",
        "Отследить|Применить купон|Применить|Голосовать|Удалить|Сохранить|Проверить|Получить|"
        "Рассчитать|Активировать|Подтвердить",
        "Відстежити|Застосувати купон|Застосувати|Голосувати|Видалити|Зберегти|Перевірити|"
        "Отримати|Розрахувати|Активувати|Підтвердити",
    ),
}
# For each field: its names, and its labels in each language.
FIELDS = {
    "query": (
        "q s query keyword keywords kw wd key word searchword srchtxt keyboard story term k",
        "Search|Keywords|Search this site|What are you looking for?|Title or author",
        "请输入关键词|关键字|搜索|请输入搜索内容|書名或作者|商品名称|你想找什么",
        "Поиск|Ключевые слова|Что вы ищете?|Введите запрос|Поиск товаров",
        "Пошук|Ключові слова|Що ви шукаєте?|Введіть запит|Я шукаю",
    ),
    "filter": (
        "cat type area city sort year price brand typeid",
        "Category|City|Price from|Year|Brand|Sort by",
        "分类|类别|地区|价格|品牌|出版社|时间范围",
        "Категория|Город|Цена от|Раздел|Марка",
        "Категорія|Місто|Ціна від|Розділ|Виробник",
    ),
    "email": (
        "email mail addr address youxiang",
        "Your e-mail|Email address|Your address",
        "邮箱|请输入邮箱地址|電子郵件",
        "Ваш e-mail|Электронная почта|Ваш адрес",
        "Ваш e-mail|Електронна пошта|Ваша адреса",
    ),
    "user": ("user username login uid", "Username|Account", "用户名|账号", "Логин", "Логін"),
    "password": ("password pwd pass mima", "Password", "密码|密碼", "Пароль", "Пароль"),
    "name": ("name author xm fio", "Your name", "姓名|您的称呼", "Ваше имя", "Ваше ім'я"),
    "phone": ("phone tel mobile qq", "Phone", "手机号|联系电话|微信号", "Телефон", "Телефон"),
    "message": ("message content body", "Message", "留言内容|评论", "Сообщение", "Повідомлення"),
    "amount": ("qty quantity num sum", "Quantity|Amount", "数量|金额", "Количество", "Кількість"),
    "code": (
        "code coupon number no promo url",
        "Code|Tracking number|Coupon|Paste a link",
        "单号|优惠码|邀请码|请输入兑换码",
        "Промокод|Номер посылки|Код",
        "Промокод|Номер накладної|Код",
    ),
}
VAGUE_BUTTONS = ("Go|OK|Submit|»", "提交|确定|GO", "ОК|Далее|»", "ОК|Далі|»")
VAGUE_ACTIONS = "/ /index.php /do /go /form /api /action.asp /cgi-bin/run /main.jsp /post /".split()
VAGUE_NAMES = "text input value field f1 t v data txt entry x w str".split()
TOKENS = "token csrf _token csrfmiddlewaretoken formhash nonce sid _csrf authenticity_token".split()
STYLES = "form box inline row widget form1 top side-form form-inline".split()
LAYOUTS = (
    "<label>{label} <input type={kind} name={name}></label>",
    '<input type={kind} name={name} placeholder="{label}">',
    "<p>{label}: <input type={kind} name={name} id={name}></p>",
    '<input type={kind} name={name} value="{label}" class=input>',
)
BUTTONS = ("<button>{}</button>", '<input type=submit value="{}">')


def made_up(count, seed):
    """Rows of HTML, address, type and language."""
    draw = random.Random(seed)
    purposes = [*PURPOSES, "search", "search", "search", "search", "newsletter", "errand"]
    for number in range(count):
        purpose, language = draw.choice(purposes), number % len(LANGUAGES)
        write = _bare if draw.random() < 0.55 else _full
        html = write(draw, purpose, language)
        yield html, "http://site.example/", PURPOSES[purpose][0], LANGUAGES[language]


def _one(draw, choices):
    return draw.choice(choices.split("|"))


def _nonsense(draw):
    return "".join(draw.choices("abcdefghijklmnopqrstuvwxyz", k=draw.randint(1, 7)))


def _bare(draw, purpose, language):
    """One box and one button, of which only the button can be trusted."""
    _, _, fields, *buttons = PURPOSES[purpose]
    telling = FIELDS[fields.split()[0]][0].split()
    # A box that is named like a search box is no proof of one.
    names = [telling, VAGUE_NAMES, [_nonsense(draw)], [_nonsense(draw)], FIELDS["query"][0].split()]
    box = f"<input name={draw.choice(draw.choice(names))}>"
    action = draw.choice([draw.choice(VAGUE_ACTIONS), f"/{_nonsense(draw)}"])
    return _form(draw, action, draw.random() < 0.5, box, _one(draw, buttons[language]))


def _full(draw, purpose, language):
    _, actions, fields, *buttons = PURPOSES[purpose]
    fields, layout = fields.split(), draw.choice(LAYOUTS)
    if purpose == "search":
        fields += ["filter"] * draw.choice([0, 0, 0, 1, 1, 2, 4])
    elif len(fields) > 2:
        fields.pop(draw.randrange(len(fields)))
    body = "".join(_field(draw, field, language, layout) for field in fields)
    telling = draw.random() < 0.6
    action = "/" + draw.choice(actions.split()) if telling else draw.choice(VAGUE_ACTIONS)
    button = _one(draw, (VAGUE_BUTTONS if draw.random() < 0.25 else buttons)[language])
    return _form(
        draw, action, draw.random() < (0.35 if purpose == "search" else 0.85), body, button
    )


def _field(draw, field, language, layout):
    names, *labels = FIELDS[field]
    name = draw.choice(names.split()) if draw.random() < 0.7 else _nonsense(draw)
    label = _one(draw, labels[language])
    if field == "message":
        return f"{label}<textarea name={name}></textarea>"
    if field == "filter" and draw.random() < 0.7:
        return f"{label}<select name={name}><option>1<option>2</select>"
    typed = field == "password" or (field == "email" and draw.random() < 0.4)
    return layout.format(label=label, name=name, kind=field if typed else "text")


def _form(draw, action, post, body, button):
    if draw.random() < (0.6 if post else 0.15):
        body = f"<input type=hidden name={draw.choice([*TOKENS, _nonsense(draw)])} value=1>{body}"
    style = f" class={draw.choice([*STYLES, _nonsense(draw)])}" if draw.random() < 0.3 else ""
    start = f'<form action="{action}" method={"post" if post else "get"}{style}>'
    return f"{start}{body}{draw.choice(BUTTONS).format(button)}</form>"
