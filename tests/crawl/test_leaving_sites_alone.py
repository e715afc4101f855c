"""A crawl changes nothing on a site, and still reads the pages that only talk of changes."""

import pytest

from deepsift.crawl import filters, leads, pipeline
from deepsift.forms.side_effects import has_side_effect

DEEDS = """
/doku.php?id=start&do=edit /doku.php?id=a&do[draftdel]=1 /wiki/start?do=revert&rev=5
/w/index.php?title=A&action=edit&section=2 /wiki/A?veaction=edit /index.php?title=A&action=unwatch
/index.php?title=A&action=rollback /wiki/Special:UserLogout /index.php?title=Special:UserLogout
/wiki/Main/edit /wiki/edit/Main /edit/Main /pmwiki.php?n=Main.Home?action=edit
/wp-login.php?action=logout /wp-admin/post.php?post=4&action=trash /x?_wpnonce=1f3a9c07bb
/shop/?add-to-cart=12 /cart/?remove_item=ab12 /?add_to_wishlist=9 /cart/add?id=5 /cart/add/5
/cart/clear /cart/change?line=1&quantity=0 /checkout/cart/add/uenc/aHR0/product/7/
/index.php?route=checkout/cart/add&product_id=4 /index.php?dispatch=checkout.add.14
/catalog/?action=ADD2BASKET&id=3 /catalog/?action=BUY&id=3 /p.php?action=buy_now&products_id=2
/cart?add=1&id_product=3 /index.php?mylogout= /flow.php?step=add_to_cart /addToCart.aspx?sku=A
/basket.php?add=7 /cart.php?a=add&pid=1 /ucp.php?mode=logout /posting.php?mode=delete&p=4
/viewtopic.php?t=1&watch=topic /index.php?action=markasread;sa=all /index.php?topic=1;sa=delete
/forum.php?mod=misc&action=recommend&do=add&tid=5 /member.php?mod=logging&action=logout
/home.php?mod=spacecp&ac=favorite&id=4 /editpost.php?p=4 /threads/pills.12/watch /posts/4/react
/node/4/delete /user/logout /users/sign_out /logout /logoff.aspx /account/log-out/ /?logout=yes
/vote?id=4&how=up /vote/4/up /vote.php /post/4/upvote /comments/9/like /poll/4/vote /like/4
/news/delete/5 /news/delete.php?id=5 /delete/old-post /delete_comment/4 /del.php?id=4 /p?del=4
/p?what=delete&id=4 /wishlist/index/add/product/4/
/subscribe /newsletter/unsubscribe/abc /unsubscribe?u=4 /users/ann/unfollow /api?_method=DELETE
/帖子/4/删除 /?操作=删除 /退出登录 /товар/4/удалить /?действие=удалить /korzina/dobavit/4 /vyhod
""".split()
PAGES = """
/ /news/how-to-delete-your-account /wiki/Vote /wiki/Like /wiki/Vote?printable=yes /wiki/Vote/2020
/w/index.php?title=Vote /doku.php?id=delete /doku.php?id=a&do=revisions /tag/vote
/tags/delete/page/2 /find?q=remove /list?flag=new&rate=5
/help/account/delete-account /docs/api/delete /blog/delete-account.html /2024/05/vote/ /editor
/editorial/4 /credit/4 /vote/results /voters-guide /search?q=delete /search/logout /watch?v=abc1
/watch/116610 /replica-watch/4 /buy/cheap-pills /buy-now /cart /checkout /order/4 /exchange/rate
/products/stain-remover /address/4 /likes /subscribers /index.php?action=view&id=4 /?mode=list
/index.php?route=product/product&product_id=4 /forum.php?mod=viewthread&tid=4 /exit.php?url=x
/viewtopic.php?t=4 /wiki/投票 /wiki/Голосование /news/如何删除账号 /статьи/как-удалить-аккаунт
/doku.php?id=a&sectok= /list?sort=votes /list?order=like /category/watch /index.php?c=watch
""".split()
BUTTONS = [
    '<a href="{}">Log out</a>',
    '<a href="{}">Выход (ann)</a>',
    '<a href="{}">[ Delete ]</a>',
    '<a href="{}">Add to basket</a>',
    '<a href="{}">Vote up (12)</a>',
    '<a href="{}">加入購物車</a>',
    '<a href="{}">删除</a>',
    '<a href="{}">В корзину</a>',
    '<a href="{}">Удалить сообщение</a>',
    '<a href="{}"><img alt="Unsubscribe"></a>',
    '<a href="{}" title="Delete this post">×</a>',
    '<a href="{}" aria-label="Upvote">▲</a>',
    '<a href="{}"><i class="fa fa-trash"></i></a>',
    '<a href="{}" class="btn btn-delete">Bye</a>',
    '<a href="{}" data-method="delete">Bye</a>',
    '<a href="{}" data-turbo-method="post">Bye</a>',
    '<a href="{}" data-confirm="Sure?">Bye</a>',
    """<a href="{}" onclick="return confirm('Sure?')">Bye</a>""",
]
REASON = "following it could change something on the site"


@pytest.mark.parametrize("path", DEEDS)
def test_an_address_that_acts(path):
    assert has_side_effect(f"http://a.example{path}")


@pytest.mark.parametrize("path", PAGES)
def test_an_address_that_only_shows(path):
    assert not has_side_effect(f"http://a.example{path}")


def test_buttons_are_listed_and_never_pressed(serve, crawl, problems):
    html = " ".join(each.format(f"/x?n={n}") for n, each in enumerate(BUTTONS))
    site = serve({"/": html + '<a href="/cart/add/4">Pills</a>', "*": "Done"})
    crawl(site.url)
    crawl(site.url)
    assert site.paths == ["/"]
    assert list(problems().values()) == [REASON] * (len(BUTTONS) + 1)


def test_pages_with_such_names_are_fetched(serve, crawl):
    links = {
        "/wiki/Vote": "Vote",
        "/doku.php?id=delete": "Delete",
        "/news/how-to-delete-your-account": "Delete your account",
        "/help/leaving": "Unsubscribe",
        "/news/4": "Как удалить аккаунт",
        "/elections": "投票",
        "/p/7": "Buy now",
    }
    html = " ".join(f'<a href="{path}">{anchor}</a>' for path, anchor in links.items())
    html += '<a href="/p/8">Add to cart</a> <a href="/p/8">Blue pills</a>'
    html += '<a href="/p/9" data-method="delete">Bye</a> <a href="/p/9">Red pills</a>'
    html += '<a href="/p/10" class="favorite">Green pills</a>'
    site = serve({"/": html, "*": "Words"})
    crawl(site.url)
    assert set(site.paths) == {"/", *links, "/p/8", "/p/9", "/p/10"}


def test_no_redirect_refresh_or_feed_leads_to_one(serve, crawl, page, problems):
    site = serve({"/": page("/r", "/m", "/feed"), "/r": (302, {"Location": "/logout"}, "")})
    site.routes["/m"] = '<meta http-equiv="refresh" content="0; url=/post/4/delete">Wait'
    item = f"<item><title>Pills</title><link>{site.url}/?add-to-cart=4</link></item>"
    site.routes["/feed"] = f'<rss version="2.0"><channel>{item}</channel></rss>'
    crawl(site.url)
    assert problems() == dict.fromkeys(["/logout", "/post/4/delete", "/?add-to-cart=4"], REASON)


def test_nor_does_a_list_or_a_search(serve, crawl):
    rows = "".join(
        f'<li><a href="/x?n={n}">Add to cart</a><p>Cheap pills, lot {n}, sent fast</p></li>'
        for n in range(8)
    )
    form = '<form action="/find"><input name="q"><button>Search</button></form>'
    found = f"<ol>{rows.replace('?n', '?m')}</ol>"
    site = serve({"/": f"{form}<ol>{rows}</ol>", "/find": found})
    crawl(site.url, keywords="cheap pills")
    assert {path.partition("?")[0] for path in site.paths} == {"/", "/find"}


def test_those_queued_by_an_older_release_are_skipped(serve, crawl, problems, monkeypatch):
    site = serve({"/": '<a href="/a?do=edit">A</a> <a href="/x?n=4">Delete</a>'})
    with monkeypatch.context() as older:
        older.setattr(filters, "has_side_effect", lambda *_, **__: False)
        older.setattr(leads, "label_acts", lambda *_: False)
        older.setattr(pipeline, "buttons", lambda *_: set())
        assert crawl(site.url, budget=1).queued == 2
    crawl(site.url, budget=9)
    assert (site.paths, set(problems().values())) == (["/"], {REASON})


def test_a_page_named_like_a_file_is_fetched_and_files_are_not(serve, crawl, page):
    pages = "/wiki/Vue.js /Node.js /learn/three.js /tag/foo.zip /wiki/File:Pill.jpg /whois/a.mov"
    files = "/a.js /static/Vue.js /x/vue.min.js /wiki/images/a.jpg /files/foo.zip /tag/a/b.doc"
    site = serve({"/": page(*pages.split(), *files.split()), "*": "Words"})
    crawl(site.url, images=False)
    assert set(site.paths) == {"/", *pages.split()}


def test_nor_may_a_script_change_anything(serve, crawl):
    script = "fetch('/cart/add?id=4').catch(() => fetch('/data'))"
    site = serve({"/": f"<div id=app></div><script>{script}</script>", "*": "Words"})
    crawl(site.url, render="always")
    assert site.paths == ["/", "/data"]
