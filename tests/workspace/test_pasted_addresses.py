from deepsift import Workspace
from deepsift.text.urls import defang


def test_a_defanged_address_names_its_page_and_site(serve, tmp_path):
    site = serve({"/a_(dot)": "<p>Pills"})
    url = f"{site.url}/a_(dot)"
    with Workspace(tmp_path) as workspace:
        workspace.crawl("t", seeds=[url], keep="all", allow_net="127.0.0.1", delay=0)
        assert workspace.why("t", defang(url)).url == workspace.page("t", url).url == url
        assert workspace.changes("t", url=defang(url)) == workspace.changes("t", url=url)
        assert workspace.search("pills", site=defang(site.host)).matches[0].url == url
        assert workspace.give_verdict("t", "relevant", url=defang(url)).url == url
