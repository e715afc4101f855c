"""The signals in a page's source, each a kind and a value."""

import hashlib
import re
from base64 import encodebytes
from collections.abc import Iterator, Sequence
from urllib.parse import parse_qsl, urlencode

import mmh3

from deepsift.page.tree import Dom
from deepsift.page.wiring import Wiring, class_names, wiring_of, without_bot_token
from deepsift.sites.accounts import accounts_in, digest
from deepsift.sites.points import Key
from deepsift.text.urls import host_of, is_within, normalize, site_of_url

# Libraries, fonts, counters and players, which anybody loads.
_PUBLIC = frozenset(
    """googleapis.com gstatic.com google.com googletagmanager.com google-analytics.com
    googlesyndication.com googleadservices.com doubleclick.net youtube.com youtube-nocookie.com
    ytimg.com vimeo.com facebook.com facebook.net twitter.com tiktok.com jsdelivr.net unpkg.com
    cloudflare.com cloudflareinsights.com bootstrapcdn.com jquery.com fontawesome.com typekit.net
    tailwindcss.com bootcss.com bootcdn.net staticfile.org staticfile.net gravatar.com w.org
    yandex.ru yandex.com yastatic.net yadro.ru top-fwz1.mail.ru baidu.com bdstatic.com bdimg.com
    cnzz.com 51.la stripe.com paypal.com paypalobjects.com tawk.to crisp.chat tidio.co jivo.ru
    jivosite.com recaptcha.net hcaptcha.com baidustatic.com beian.gov.cn jiathis.com 53kf.com
    wpa.qq.com tajs.qq.com v.qq.com res.wx.qq.com idqqimg.com changyan.sohu.com webscan.360.cn
    g.alicdn.com d5nxst8fruw4z.cloudfront.net d31qbv1cthcecs.cloudfront.net""".split()
)
# Forms that go there search, or name their account in a field, which `accounts_in` reads.
_SHARED_TARGETS = frozenset(
    """paypal.com yoomoney.ru alipay.com robokassa.ru coinpayments.net api.telegram.org discord.com
    discordapp.com web3forms.com baidu.com bing.com duckduckgo.com sogou.com so.com yandex.ru
    www.google.com feedburner.google.com""".split()
)
_POSTED = re.compile(
    r"//(?:formspree\.io|formsubmit\.co|submit-form\.com|getform\.io|usebasin\.com|formcarry\.com"
    r"|script\.google\.com/macros|hooks\.zapier\.com|hooks\.slack\.com|webhook\.site)/[\w/@.-]{4,}"
)
_SENT = re.compile(r"""(?:fetch|\.post|sendBeacon)\(\s*["'`](https?://[^\s"'`$]{4,300}\.php)\b""")
_SECRET_PATH = re.compile(r"((?:hooks\.slack\.com/services|hooks\.zapier\.com/hooks)/\w+/\w+/)(.+)")
_ACCOUNT_FIELDS = frozenset({"u", "id", "oid", "formid", "form_id"})
_STOCK = re.compile(r"/(?:wp-content|wp-includes|cdn/shop|bitrix|media/(?:jui|system))/")
_PICTURE = re.compile(
    rb"\0\0[\1\2]\0|\x89PNG|GIF8|\xff\xd8\xff|RIFF|BM|(?is:(?!.{0,500}<html).{0,500}<svg)"
    rb"|(?s:.{0,16}[\0-\x08])"
)
_MOST_HOSTS, _MOST_TARGETS, _LEAST_PARTS, _LONGEST = 20, 10, 8, 300


def source_signals(dom: Dom, *, with_kit: bool = True) -> list[Key]:
    wiring, site = dom.read(wiring_of), site_of_url(dom.url)
    found = [*accounts_in(wiring.code)]
    found += [("form-target", a) for a in dict.fromkeys(_targets(wiring, site))][:_MOST_TARGETS]
    found += [("hotlink", host) for host in _hotlinked(wiring, site)[:_MOST_HOSTS]]
    if with_kit and (kit := _kit(dom, [a for a in wiring.assets if site_of_url(a) == site])):
        found.append(("kit", kit))
    return list(dict.fromkeys(found))


def favicon_hash(icon: bytes) -> str:
    """Shodan's `http.favicon.hash`. Empty if it is no picture, as many sites answer any path."""
    return str(mmh3.hash(encodebytes(icon))) if _PICTURE.match(icon) else ""


def form_target(url: str) -> str:
    """Without the scheme, any secret, and the fields that change from visit to visit."""
    place, _, query = url.partition("//")[2].partition("?")
    place = without_bot_token(_SECRET_PATH.sub(lambda match: match[1] + digest(match[2]), place))
    fields = sorted({(a, b) for a, b in parse_qsl(query) if a in _ACCOUNT_FIELDS and b})
    return (place.rstrip("/") + (f"?{urlencode(fields)}" if fields else ""))[:_LONGEST]


def _targets(wiring: Wiring, site: str) -> Iterator[str]:
    code = wiring.code.replace("\\/", "/")
    scripted = [f"https:{place}" for place in _POSTED.findall(code)]
    scripted += _SENT.findall(code) if ".php" in code else []
    for url in (*wiring.actions, *filter(None, map(normalize, scripted))):
        if site_of_url(url) != site and not is_within(host_of(url), _SHARED_TARGETS):
            yield form_target(url)


def _hotlinked(wiring: Wiring, site: str) -> list[str]:
    hosts = {host_of(url): url for url in (*wiring.media, *wiring.assets)}
    return [a for a, url in hosts.items() if site_of_url(url) != site and not is_within(a, _PUBLIC)]


def _kit(dom: Dom, assets: Sequence[str]) -> str | None:
    """Its own files' paths and its class names, which stay when the texts and the brand change."""
    if any(map(_STOCK.search, assets)):
        return None
    parts = {url.split("/", 3)[3].partition("?")[0] for url in assets} | class_names(dom)
    if len(parts) < _LEAST_PARTS:
        return None
    return hashlib.sha256("\n".join(sorted(parts)).encode()).hexdigest()[:16]
