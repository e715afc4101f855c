import pytest

from deepsift import Workspace

PAGES = {
    "/plain": "An apple, a replica. 苹果 博彩 实践",
    "/mixed": "Cheap Аpples и яблoко",
    "/apart": "A R.e.p.l.i.c.a watch, 出售蘋*果，高 仿 手 表",
    "/address": "Go to hxxp://shop[.]example or mall (dot) example",
    "/weak": "An app1e rep*lica. 出售苹guo",
    "/sound": "出售平裹",
    "/honest": "清洗 钱包，没有时间了. The rapist, сор",
}


@pytest.fixture
def found(tmp_path, serve):
    site = serve({path: f"<meta charset=utf-8><p>{text}" for path, text in PAGES.items()})
    seeds = [site.url.rstrip("/") + path for path in PAGES]
    with Workspace(tmp_path) as workspace:
        workspace.crawl("t", seeds=seeds, keep="all", allow_net=["127.0.0.1"], delay=0)
        yield lambda query: [
            match.snippet[start:end]
            for match in workspace.search(query).matches
            for start, end in match.highlights
        ]


def test_the_plain_word_finds_its_disguises_and_the_weak_come_last(found):
    *sure, weak = found("apple")
    assert (set(sure), weak) == ({"apple", "Аpples"}, "app1e")
    chinese = found("苹果")
    assert (set(chinese[:2]), set(chinese[2:])) == ({"苹果", "蘋*果"}, {"苹guo", "平裹"})
    assert set(found("replica")) == {"replica", "R.e.p.l.i.c.a", "rep*lica"}
    assert found('"replica watch"') == ["R.e.p.l.i.c.a watch"]
    assert found("яблоко") == ["яблoко"]
    assert found("高仿手表") == ["高 仿 手 表"]
    assert found("http://shop.example") == ["hxxp://shop[.]example"]
    assert found("mall.example") == ["mall (dot) example"]


def test_honest_text_and_operators_are_respected(found):
    assert found("洗钱") == found("therapist") == found("cop") == found("apple 钱包") == []
    assert found("实践") == ["实践"]
    assert "app1e" not in found('"apple"') + found("apple -出售")


def test_plain_pages_do_not_crowd_out_a_homophone(tmp_path, serve):
    texts = {f"/{n}": f"苹果 {n}" for n in range(25)} | {"/weak": "出售平裹，欢迎来电咨询价格"}
    site = serve({path: f"<meta charset=utf-8><p>{text}" for path, text in texts.items()})
    seeds = [site.url.rstrip("/") + path for path in texts]
    with Workspace(tmp_path) as workspace:
        workspace.crawl("t", seeds=seeds, keep="all", allow_net=["127.0.0.1"], delay=0)
        assert workspace.search("苹果", limit=30).matches[25].url.endswith("/weak")
