import random

import numpy as np
import pytest

from deepsift.compress.minhash import Neighbours, signature


@pytest.mark.parametrize("shared", [0, 2000, 5000, 9000, 10_000])
def test_agreement_estimates_the_jaccard_similarity(shared):
    a = random.Random(0).randbytes(10_000)
    b = random.Random(1).randbytes(10_000 - shared) + a[10_000 - shared :]
    agreement = (signature(a) == signature(b)).mean()
    assert agreement == pytest.approx(shared / (20_000 - shared), abs=0.12)


def test_texts_shorter_than_a_shingle_differ():
    assert len({signature(each).tobytes() for each in (b"", b"a", b"b", b"ab")}) == 4


def test_neighbours_are_added_rows_the_most_alike_first():
    text, other = (random.Random(seed).randbytes(300) for seed in (0, 1))
    index = Neighbours(
        np.array([signature(a) for a in (text, text[:180], text[:290], other, text)])
    )
    for row in (1, 2, 3):
        index.add(row)
    assert index.nearest(0, 5, 0.1) == [2, 1]
    assert index.nearest(0, 1, 0.1) == index.nearest(0, 5, 0.85) == [2]


def test_a_crowded_bucket_gives_few_candidates():
    index = Neighbours(np.array([signature(b"the same footer")] * 100))
    for row in range(99):
        index.add(row)
    assert 0 < len(index.nearest(99, 100, 0)) < 10
