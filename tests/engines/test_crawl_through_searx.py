from deepsift import Workspace


def test_from_keywords_to_searchable_pages(searx, tmp_path):
    with Workspace(tmp_path / "workspace") as workspace:
        status = workspace.crawl(
            "watches",
            keywords=["replica watch", "高仿", "реплики часов"],
            engines=f"searxng={searx.url}",
            engine_budget=20,
            allow_net="127.0.0.1",
            delay=0,
        )
        assert (status.state, status.engine_failures) == ("finished", {})
        shops = {f"/watches/{number}" for number in range(1, 8)}
        assert shops | {"/zh", "/ru"} <= {
            page.url.removeprefix(searx.site.url) for page in workspace.pages("watches")
        }
        assert workspace.search('"model 7"').matches[0].title == "Replica watch shop 7"
