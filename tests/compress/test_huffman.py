import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deepsift.compress.huffman import HuffmanCoder, code_lengths


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 10**6), min_size=2, max_size=256).map(np.array))
def test_the_code_is_complete_and_within_a_bit_of_the_entropy(counts):
    lengths, shares = code_lengths(counts), counts / counts.sum()
    assert (0.5**lengths).sum() == pytest.approx(1)
    assert -1e-9 <= shares @ (lengths + np.log2(shares)) < 1


def test_the_code_adapts_to_the_text():
    short, long = HuffmanCoder([[]]).costs([b"\xff", b"\xff" * 10_000]).ravel()
    assert short == 8
    assert 10_000 < long < 11_000
