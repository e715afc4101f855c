"""Confirming a scam hides no other, and clearing a page accuses no other."""

import random

import pytest

from deepsift import Workspace

LOCAL = {"allow_net": ["127.0.0.1"], "delay": 0, "render": "never", "keywords": ["cheap pills"]}
WORDS = """
pharmacy tablets dosage generic discreet courier overnight capsules blister refill bitcoin
wallet voucher bonus coupon warehouse parcel tracking stealth vendor herbal slimming potency
remedy formula extract miracle stamina vigour tonic garlic simmer onion butter skillet parsley
broth noodle pepper saucepan referee stadium goalkeeper league striker penalty trophy coach
fixture derby
""".split()


def prose(dice, words, length=25):
    return " ".join(dice.choices(words, k=length))


def shop(dice, words, size, title="Cheap pills"):
    return {f"/{n}": f"<title>{title} {n}</title><p>{prose(dice, words)}" for n in range(size)}


def mixed_site(dice):
    """Its words overlap those of other sites, and only some of its pages have the keyword."""
    words, share = dice.sample(WORDS, 12), dice.choice([0, 0.3, 0.7, 1])

    def text(length):
        return f"{'cheap pills' if dice.random() < share else ''} {prose(dice, words, length)}"

    routes = {f"/{n}": f"<title>{text(2)}</title><p>{text(40)}" for n in range(dice.randint(1, 7))}
    items = (f'<li><a href="/0">{text(3)}</a> <span>{text(8)}</span></li>' for _ in range(6))
    return routes | {"/list": f"<ul>{''.join(items)}</ul>"}


def seeds_of(sites):
    return [site.url + path for site in sites for path in site.routes]


def scores(workspace):
    return {page.url: page.score for page in workspace.pages("t")}


def kept(workspace):
    return {*scores(workspace), *((each.url, each.text) for each in workspace.records("t"))}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_a_verdict_moves_fates_only_its_own_way_and_undoing_restores_them(tmp_path, serve, seed):
    dice = random.Random(seed)
    sites = [serve(mixed_site(dice)) for _ in range(5)]
    with Workspace(tmp_path) as workspace:
        workspace.crawl("t", seeds=seeds_of(sites), **LOCAL)
        for turn in range(4):
            said, before = dice.choice(["relevant", "irrelevant"]), kept(workspace)
            on = dice.choice(
                [{"site": dice.choice(sites).host}, {"url": dice.choice(seeds_of(sites))}]
            )
            workspace.give_verdict("t", said, **on)
            after = kept(workspace)
            assert after >= before if said == "relevant" else after <= before
            workspace.undo_verdict("t")
            assert kept(workspace) == before
            workspace.give_verdict("t", said, **on)
            if turn % 2:
                workspace.crawl("t")
                after = kept(workspace)
                assert after >= before if said == "relevant" else after <= before


@pytest.mark.slow
def test_confirming_one_shop_lowers_no_others_score(tmp_path, serve):
    dice = random.Random(0)
    sites = [serve(shop(dice, WORDS[at : at + 10], n)) for at, n in ((0, 12), (10, 3), (20, 3))]
    with Workspace(tmp_path) as workspace:
        workspace.crawl("t", seeds=seeds_of(sites), **LOCAL)
        before = scores(workspace)
        assert len(before) == 18
        workspace.give_verdict("t", "relevant", site=sites[0].host)
        workspace.crawl("t")
        assert all(scores(workspace).get(url, 0) >= score for url, score in before.items())


@pytest.mark.slow
@pytest.mark.parametrize("others", [0, 2])
def test_a_shop_in_other_words_than_the_dominant_one_is_kept(tmp_path, serve, others):
    dice = random.Random(0)
    ours = "瑞士 机芯 复刻 腕表 蓝宝石 镜面 货到付款 厂家 直销 精钢 表带 防水".split()
    big, recipes = shop(dice, ours, 30, "高仿手表"), "大蒜 洋葱 黄油 炖煮 面条 胡椒".split()
    page = "<title>高仿手錶專賣店</title><p>歡迎光臨本舖，全館滿額免運，超商取件，七天鑑賞期。"
    small = serve({"/": (200, {"Content-Type": "text/html; charset=big5"}, page.encode("big5"))})
    sites = [serve(big), small, serve(shop(dice, recipes, others, "家常菜"))]
    with Workspace(tmp_path) as workspace:
        workspace.crawl("t", seeds=seeds_of(sites), **LOCAL | {"keywords": ["高仿手表"]})
        assert set(scores(workspace)) == set(seeds_of(sites[:2]))


def test_a_verdict_does_not_bring_other_losses_forward(tmp_path, serve):
    dice = random.Random(0)
    sites = [serve(shop(dice, WORDS[:10], 3)), serve(shop(dice, WORDS[30:], 3, "Soup"))]
    with Workspace(tmp_path) as workspace:
        workspace.crawl("t", seeds=seeds_of(sites), keep="all", **LOCAL)
        before = kept(workspace)
        workspace.configure("t", keep="relevant")
        workspace.give_verdict("t", "relevant", site=sites[0].host)
        assert kept(workspace) == before


def test_a_verdict_during_a_crawl_hides_no_other_shop(tmp_path, serve):
    dice, before = random.Random(0), set()
    sites = [serve(shop(dice, WORDS[at : at + 10], n)) for at, n in ((0, 8), (10, 2), (20, 2))]

    def deciding(hit):
        before.update(kept(other))
        other.give_verdict("t", "relevant", site=sites[0].host)
        return "Nothing here"

    with Workspace(tmp_path) as workspace, Workspace(tmp_path) as other:
        workspace.crawl("t", seeds=seeds_of(sites), **LOCAL)
        workspace.crawl("t", seeds=seeds_of([serve({"/": deciding})]))
        assert kept(workspace) >= before == set(seeds_of(sites))
