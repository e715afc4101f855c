import random

import pytest

from deepsift.compress.entropy import entropy, relative_entropy
from deepsift.errors import InputError

METHODS = ("deflate", "huffman", "context")


def source(weights, seed):
    return "".join(random.Random(seed).choices("abcd", weights, k=20_000))


@pytest.mark.parametrize("method", METHODS)
def test_entropy_is_near_that_of_a_known_source(method):
    assert 1.74 < entropy(source([4, 2, 1, 1], 0), method=method) < 2.3  # it is 1.75


@pytest.mark.parametrize("method", ["deflate", "huffman"])
def test_random_bytes_cost_eight_bits(method):
    assert entropy(random.Random(0).randbytes(20_000), method=method) == pytest.approx(8, abs=0.05)


@pytest.mark.parametrize("method", METHODS)
def test_relative_entropy_is_zero_for_one_source_only(method):
    text = source([4, 2, 1, 1], 0)
    assert abs(relative_entropy(source([4, 2, 1, 1], 1), text, method=method)) < 0.1
    assert relative_entropy(source([1, 1, 2, 4], 1), text, method=method) > 0.15


@pytest.mark.parametrize(
    "call",
    [
        lambda: entropy(""),
        lambda: entropy("text", method="zip"),
        lambda: entropy(b"bytes", method="context"),
        lambda: relative_entropy("text", "abc"),
    ],
)
def test_bad_input_is_refused(call):
    with pytest.raises(InputError):
        call()
