import random

import numpy as np
import pytest
from scipy.sparse import csr_array

from deepsift.topic.feedback import Judgement, corrected
from deepsift.topic.judge import KEEP, Label, fit
from deepsift.topic.text_features import Vectorizer


def fitted(texts):
    vectorizer, size = Vectorizer(["replica watch"]), len(texts)
    documents = [vectorizer.page("", text) for text in texts]
    return documents, *fit(documents, [Label()] * size, csr_array((size, size)), range(size))


@pytest.mark.parametrize("seed", range(3))
def test_each_verdict_moves_every_score_its_own_way_or_not_at_all(texts, seed):
    dice, words = random.Random(seed), " ".join(texts).split()
    blends = [" ".join(dice.choices(words, k=20)) for _ in range(8)]
    documents, judge, scores = fitted([*texts, *blends, "часы replica watch доставка", ""])

    def every_score(judgements):
        fitted, sampled = corrected(judge, documents, scores, list(judgements))
        return np.array([*sampled, *map(fitted.score, documents), *fitted.record_scores(documents)])

    standing, before = {}, every_score([])
    for at in dice.choices(range(len(documents)), k=10):
        relevant = dice.random() < 0.5
        standing[at] = Judgement(documents[at], scores[at], relevant, on_page=True)
        after = every_score(standing.values())
        assert min(after - before if relevant else before - after) > -1e-9
        before = after


def test_clearing_a_few_pages_clears_their_like_and_spares_the_rest(texts):
    reports = [f"replica watch seized customs officers raid court case{n}" for n in range(6)]
    documents, judge, scores = fitted(reports + texts)
    judgements = [Judgement(documents[at], scores[at], False, on_page=True) for at in range(4)]
    after = corrected(judge, documents, scores, judgements)[1]
    assert min(scores[:18]) >= KEEP > max(after[:6]) and min(after[6:18]) >= KEEP
