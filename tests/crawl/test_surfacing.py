from urllib.parse import parse_qsl, urlsplit

import pytest

from deepsift import Workspace

AD = "Replica watch {0} for sale. This replica watch has a sapphire bezel and ships discreetly."
BOX = '<input name="q"><button>Search</button>'
LOGIN = (
    '<form action="/login" method="post"><input name="u"><input type="password" name="p"></form>'
)
NEWS = '<form action="/join"><input name="email"><button>Subscribe</button></form>'


def fields(hit):
    return dict(parse_qsl(hit.body.decode() or urlsplit(hit.path).query))


def results(items, words, more=""):
    rows = "".join(
        f'<li><h3><a href="/item/{n}">Model {n}</a></h3><p>{AD.format(n)}</p></li>' for n in items
    )
    body = f"<ol>{rows}</ol>" if rows else f"<p>Nothing found for {words}.</p>"
    return f"<title>{words}</title><h1>Results for {words}</h1>{body}{more}"


@pytest.fixture
def workspace(tmp_path):
    with Workspace(tmp_path) as workspace:
        yield workspace


@pytest.fixture
def shop(serve):
    def start(form, search, **routes):
        items = {f"/item/{n}": AD.format(n) + form for n in range(200)}
        return serve(
            {"/": f"<h1>Welcome</h1>{form}{LOGIN}{NEWS}", "/find": search} | items | routes
        )

    return start


def crawl(workspace, site, **options):
    local = {"seeds": site.url, "allow_net": "127.0.0.1", "delay": 0}
    workspace.crawl("t", **{"keywords": "replica watch"} | local | options)
    return sorted(page.url.removeprefix(site.url) for page in workspace.pages("t"))


def searches(site):
    return [fields(hit) for hit in site.hits if hit.path.startswith("/find")]


def paged(hit):
    page, words = int(fields(hit).get("page", 1)), fields(hit)["q"]
    more = f'<a href="/find?q={words}&page={page + 1}">Next page</a>'
    return results(range(3) if page == 1 else range(3, 6), words, more)


def test_results_are_paged_until_they_repeat_and_other_forms_are_left_alone(workspace, shop):
    site = shop(f'<form action="/find">{BOX}</form>', paged)
    assert crawl(workspace, site) == [f"/item/{n}" for n in range(6)]
    assert max(int(each.get("page", 1)) for each in searches(site)) == 3
    assert not [path for path in site.paths if path.startswith(("/login", "/join"))]
    found = {form.action.removeprefix(site.url): form for form in workspace.forms("t")}
    assert len(found) == len(workspace.forms("t")) == 3
    assert (found["/find"].kept, found["/find"].sent) == (6, len(searches(site)))
    assert found["/login"].refusal and not found["/login"].queries


@pytest.mark.parametrize("options", [{"forms": False}, {"budget": 1}])
def test_forms_can_be_off_and_cost_budget(workspace, shop, options):
    site = shop(f'<form action="/find">{BOX}</form>', paged)
    assert (crawl(workspace, site, **options), site.paths) == ([], ["/"])


def test_robots_rules_bind_forms_too(workspace, shop):
    rules = {"/robots.txt": "User-agent: *\nDisallow: /find"}
    site = shop(f'<form action="/find">{BOX}</form>', paged, **rules)
    assert (crawl(workspace, site), site.paths) == ([], ["/"])


@pytest.mark.parametrize("keep", ["relevant", "all"])
def test_an_echo_is_not_kept(workspace, shop, keep):
    site = shop(f'<form action="/find">{BOX}</form>', lambda hit: results([], fields(hit)["q"]))
    assert crawl(workspace, site, keep=keep) == (["/"] if keep == "all" else [])
    assert 1 <= len(searches(site)) <= 3
    assert not list(workspace.records("t"))


def test_an_echo_behind_a_plain_link_is_not_kept(workspace, serve):
    site = serve({"/": '<a href="/s?q=replica+watch">.</a>', "/s": results([], "replica watch")})
    assert (crawl(workspace, site), len(site.paths)) == ([], 2)


def test_a_post_carries_its_token_and_cookie_even_after_a_restart(workspace, shop):
    tokens = []

    def home(hit):
        tokens.append(f"t{len(tokens)}")
        form = f'<form action="/find" method="post"><input type=hidden name=t value={tokens[-1]}>'
        return 200, {"Set-Cookie": f"t={tokens[-1]}"}, f"{form}{BOX}</form>"

    def search(hit):
        is_ours = hit.headers["Cookie"] == f"t={fields(hit)['t']}"
        return (303, {"Location": "/hits"}, "") if is_ours else (403, {}, "")

    site = shop("", search, **{"/": home, "/hits": results([7], "your search")})
    assert crawl(workspace, site, budget=1) == []
    assert crawl(workspace, site, budget=20) == ["/item/7"]


@pytest.mark.parametrize("matters", [True, False])
def test_select_values_are_tried_only_if_they_change_the_results(workspace, shop, matters):
    def search(hit):
        first = 3 * int(fields(hit)["c"]) * matters
        return results(range(first, first + 3), "it")

    select = '<select name="c">' + "".join(f"<option>{n}" for n in range(4)) + "</select>"
    site = shop(f'<form action="/find">{select}{BOX}</form>', search)
    assert len(crawl(workspace, site)) == (12 if matters else 3)
    assert len({each["c"] for each in searches(site)}) == (4 if matters else 2)


def test_a_site_has_a_cap(workspace, shop):
    def endless(hit):
        page = int(fields(hit).get("page", 1))
        more = f'<a href="/find?q=replica&page={page + 1}">Next page</a>'
        return results(range(3 * page, 3 * page + 3), "it", more)

    site = shop(f'<form action="/find">{BOX}</form>', endless)
    crawl(workspace, site)
    assert len(searches(site)) == 30


def test_a_search_declared_by_opensearch_is_used(workspace, shop):
    link = '<link rel="search" type="application/opensearchdescription+xml" href="/os.xml">'
    site = shop(link, paged)
    site.routes["/os.xml"] = (
        '<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">'
        f'<Url type="text/html" template="{site.url}/find?q={{searchTerms}}"/>'
        "</OpenSearchDescription>"
    )
    assert len(crawl(workspace, site)) == 6
