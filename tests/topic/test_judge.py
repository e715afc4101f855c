import numpy as np
import pytest
from scipy.sparse import csr_array

from deepsift.topic import model
from deepsift.topic.cooccurrence import Cooccurrence
from deepsift.topic.judge import KEEP, Judge, Label, fit
from deepsift.topic.keywords import TopicKeyword
from deepsift.topic.ranking import Ranker
from deepsift.topic.text_features import Vectorizer


def fitted(texts, keywords=("replica watch",), known=None):
    vectorizer = Vectorizer(keywords)
    documents = [vectorizer.page("", text) for text in texts]
    judge, scores = fit(
        documents,
        [Label(each, by_person=each is not None) for each in known or [None] * len(texts)],
        csr_array((len(texts), len(texts))),
        range(len(texts)),
    )
    return vectorizer, documents, judge, (scores >= KEEP).tolist()


def test_before_learning_the_keywords_decide(texts):
    vectorizer = Vectorizer(["replica watch"])
    assert [Judge().score(vectorizer.page("", a)) >= KEEP for a in texts] == [True] * 12 + [
        False
    ] * 16


def test_learning_finds_pages_without_the_keyword(texts):
    vectorizer, _, judge, kept = fitted(texts)
    assert kept == [True] * 16 + [False] * 12
    assert judge.score(vectorizer.page("", "clone factory, sapphire dial, luxury bracelet")) >= KEEP


def test_a_site_that_is_all_on_topic_is_not_split(texts):
    assert all(fitted(texts[:12])[3])


def test_without_any_hit_nothing_is_kept(texts):
    assert not any(fitted(texts[12:])[3])


def test_examples_teach_without_keywords(texts):
    assert fitted(texts, (), [True] * 6 + [None] * 22)[3] == [True] * 16 + [False] * 12


def test_a_model_survives_being_stored(texts):
    _, documents, judge, _ = fitted(texts)
    loaded = model.load(model.dump(Ranker(judge, {7: 0.25})))
    assert loaded.scores == {7: 0.25}
    assert np.allclose(
        [*map(loaded.judge.score, documents)], [*map(judge.score, documents)], atol=1e-4
    )


def test_contrast_proposes_telling_words_and_raw_w_ij_common_ones(texts):
    vectorizer, documents, judge, _ = fitted(texts)
    counts = Cooccurrence(documents[:16], vectorizer)
    proposed = {each.word: each.parent for each in counts.by_contrast(judge)}
    assert proposed["bezel"] == "replica watch"
    assert not proposed.keys() & {"the", "soup", "replica", "watch"}
    assert {each.word for each in counts.by_frequency()[:2]} == {"the", "and"}


def test_w_ij_is_the_share_of_the_parents_pages(texts):
    vectorizer, documents, _, _ = fitted(texts)
    [word] = Cooccurrence(documents[:16], vectorizer).measured(
        [TopicKeyword("bezel", parent="replica watch")]
    )
    assert word.w_ij == round(sum("bezel" in text for text in texts[:12]) / 12, 3)


def test_a_confirmed_template_raises_its_look_alikes(texts):
    documents = [
        Vectorizer(["replica watch"]).page("", text) for text in [*texts, "shipping and returns"]
    ]
    size = len(documents)
    given = documents, [Label()] * size, csr_array((size, size))
    alone, alike = (fit(*given, [0] * 16 + [1] * 12 + [last])[1][-1] for last in (2, 0))
    assert alike > alone + 0.1


def test_a_large_general_site_is_not_kept_for_its_own_jargon(texts):
    frame = "townsfolk noticeboard moderators bylaws"
    board = [f"{frame} {text}" for text in texts[:8]] + [f"{frame} item{n}" for n in range(50)]
    elsewhere = texts[16:] * 25
    vectorizer, size = Vectorizer(["replica watch"]), len(board) + len(elsewhere)
    documents = [vectorizer.page("", text) for text in board + elsewhere]
    templates = [0] * len(board) + [1] * len(elsewhere)
    scores = fit(documents, [Label()] * size, csr_array((size, size)), templates)[1]
    assert np.flatnonzero(scores >= KEEP).tolist() == list(range(8))


def test_a_section_that_only_mentions_the_keyword_is_not_taken_for_the_topic():
    notes = [f"bulletin patch regression hotfix changelog build{n}" for n in range(40)]
    mentions = [f"{text} replica watch" for text in notes[:8]]
    others = [f"tutorial chapter{n} lesson{n} exercise{n}" for n in range(200)]
    vectorizer, size = Vectorizer(["replica watch"]), len(mentions + notes + others)
    documents = [vectorizer.page("", text) for text in mentions + notes + others]
    scores = fit(documents, [Label()] * size, csr_array((size, size)), [0] * size)[1]
    assert np.flatnonzero(scores >= KEEP).tolist() == list(range(8))


@pytest.mark.parametrize("others", [0, 1, 12])
@pytest.mark.parametrize("length, pages", [(3, 1), (300, 1), (300, 10)])
@pytest.mark.parametrize("words", ["timepiece boutique courier", "магазин часов доставка"])
def test_a_keyword_in_the_title_keeps_a_shop_in_other_words(texts, others, length, pages, words):
    vectorizer = Vectorizer(["replica watch"])
    documents = [vectorizer.page("", text) for text in texts[:12] * 3 + texts[16 : 16 + others]]
    documents += [vectorizer.page("Replica watch", f"{words} " * length)] * pages
    size = len(documents)
    templates = [0] * 36 + [1] * others + [2] * pages
    judge, scores = fit(documents, [Label()] * size, csr_array((size, size)), templates)
    assert min(scores[-1], judge.score(documents[-1])) >= KEEP


def test_a_shops_few_other_pages_do_not_outweigh_its_title(texts):
    frame = "timepiece boutique courier"
    shop = [f"replica watch {frame} replica watches", f"{frame} terms", f"{frame} contact"]
    assert fitted(shop + texts[:12] * 3)[3][0]


def test_off_topic_words_outweigh_a_keyword(texts):
    mention = f"replica watch {' '.join(texts[16:18])}"
    vectorizer, _, judge, kept = fitted([*texts, mention])
    assert Judge().score(vectorizer.page("", mention)) >= KEEP
    assert not kept[-1] and judge.score(vectorizer.page("", mention)) < KEEP
