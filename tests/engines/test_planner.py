import json

import pytest

IDEAS = "/v25/customers/1234567890:generateKeywordIdeas"
REFRESH = {"REFRESH_TOKEN": "1//hunter22", "CLIENT_ID": "me", "CLIENT_SECRET": "hunter22-client"}


@pytest.fixture
def planner(serve, engines, monkeypatch):
    def start(routes, budget=100, **variables):
        site = serve(routes)
        variables = {
            "ENDPOINT": site.url,
            "TOKEN_URL": f"{site.url}/token",
            "CUSTOMER_ID": "123-456-7890",
            "DEVELOPER_TOKEN": "hunter22-developer",
            "ACCESS_TOKEN": "hunter22-access",
            **variables,
        }
        for name, value in variables.items():
            monkeypatch.setenv(f"GOOGLE_ADS_{name}", value)
        return site, engines(budget=budget)

    return start


def idea(text, volume):
    return {"text": text, "keywordIdeaMetrics": {"avgMonthlySearches": str(volume)}}


def test_top_ten_by_volume_over_pages(planner, as_json):
    def reply(hit):
        if "pageToken" in json.loads(hit.body):
            return as_json({"results": [idea(f"w{n}", n) for n in range(5, 15)]})
        rows = [idea("Watch", 999), idea("big", 100), {"text": "unmeasured"}]
        return as_json({"results": rows, "nextPageToken": "next"})

    site, session = planner({IDEAS: reply}, LOGIN_CUSTOMER_ID="111-222")
    assert session.ideas() == (("big", 100), *((f"w{n}", n) for n in range(14, 5, -1)))
    assert json.loads(site.hits[0].body)["keywordSeed"] == {"keywords": ["watch"]}
    sent = site.hits[0].headers
    assert (sent["Authorization"], sent["login-customer-id"]) == (
        "Bearer hunter22-access",
        "111222",
    )
    assert session.charged == 2
    assert planner({IDEAS: reply}, budget=1)[1].ideas() == (("big", 100), ("unmeasured", 0))


def test_a_refreshed_token_is_reused_and_hidden(planner, as_json):
    token = as_json({"access_token": "hunter22-fresh", "expires_in": 3599})
    site, session = planner({"/token": token, IDEAS: as_json({})}, ACCESS_TOKEN="", **REFRESH)
    assert (session.ideas(), session.meta.failures) == ((), {})
    site.routes[IDEAS] = as_json({"error": {"message": "hunter22-fresh"}}, 403)
    session.ideas()
    assert (site.paths, session.charged) == (["/token", IDEAS, IDEAS], 3)
    assert b"refresh_token=1%2F%2Fhunter22" in site.hits[0].body
    assert site.hits[1].headers["Authorization"] == "Bearer hunter22-fresh"
    assert "hunter22" not in session.failure


@pytest.mark.parametrize(
    ("status", "cure"),
    [(401, "ACCESS_TOKEN"), (403, "DEVELOPER_TOKEN"), (404, "API_VERSION"), (429, "quota")],
)
def test_failures(planner, as_json, status, cure):
    _, session = planner({IDEAS: as_json({"error": {"message": "hunter22-access"}}, status)})
    assert session.ideas() == ()
    assert cure in session.failure and "hunter22" not in session.failure


def test_a_refused_refresh_token_is_tried_once(planner, as_json):
    site, session = planner({"/token": as_json({"error": "invalid_grant"}, 400)}, **REFRESH)
    assert session.ideas() == session.ideas() == ()
    assert "GOOGLE_ADS_REFRESH_TOKEN" in session.failure
    assert site.paths == ["/token"]


@pytest.mark.parametrize(("name", "value"), [("CUSTOMER_ID", ""), ("CUSTOMER_ID", "../x")])
def test_flawed_credentials_are_named(planner, name, value):
    site, session = planner({}, **{name: value})
    assert (session.ideas(), site.hits) == ((), [])
    assert f"GOOGLE_ADS_{name}" in session.failure


def test_free_without_credentials(engines):
    session = engines()
    assert (session.ideas(), session.charged, session.meta.failures) == ((), 0, {})


def test_endless_pages_are_cut_short_and_an_empty_one_is_not_the_end(planner, as_json):
    site, session = planner({IDEAS: as_json({"nextPageToken": "again"})})
    assert (session.ideas(), len(site.hits), session.meta.failures) == ((), 3, {})
