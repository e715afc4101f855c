from collections import Counter
from math import log2

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from deepsift.compress.context import ContextCoder
from deepsift.compress.ngrams import count

TEXTS = st.lists(st.text("ab茶", max_size=12), max_size=3)


def by_the_formula(references, which, text, order):
    pooled = Counter("".join(text for texts in references for text in texts))
    grams = Counter(
        ("\0" + known)[end - size : end]
        for known in references[which]
        for end in range(2, len(known) + 2)
        for size in range(1, end + 1)
    )

    def chance(context, char):
        if context is None:
            return (pooled[char] + 0.5) / (pooled.total() + 0.5 * (len(pooled) + 2))
        after = [times for gram, times in grams.items() if gram[:-1] == context]
        lower = chance(context[1:] if context else None, char)
        if not after:
            return lower
        own = max(grams[context + char] - 0.5, 0)
        return (own + 8.5 * len(after) * lower) / (sum(after) + 8 * len(after))

    padded = "\0" + text
    return -sum(
        log2(chance(padded[max(0, at - order + 1) : at], padded[at]))
        for at in range(1, len(padded))
    )


@given(TEXTS, TEXTS, st.text("ab茶z", max_size=12))
def test_the_matrices_give_what_the_formula_gives(first, second, text):
    coder = ContextCoder(count([first, second], 4))
    expected = [[by_the_formula([first, second], a, text, n) for a in (0, 1)] for n in (1, 2, 3, 4)]
    assert np.allclose(coder.costs_by_order(["ba", text])[:, 1], expected, atol=1e-3)
    assert np.allclose(coder.costs([text])[0], np.mean(expected[2:], axis=0), atol=1e-3)
