import random

from deepsift.compress.deflate import DeflateCoder


def test_the_start_of_a_long_reference_counts_too():
    pick = random.Random(0).randbytes
    reference = pick(90_000)
    [[seen, unseen]] = DeflateCoder([[reference], [pick(90_000)]]).costs([reference[1000:1300]])
    assert seen < 0.75 * unseen


def test_coding_a_text_leaves_the_primed_state_alone():
    coder = DeflateCoder([["the cat sat on the mat"], []])
    first, empty, again = coder.costs(["a cat sat on a mat", "", b"a cat sat on a mat"]).tolist()
    assert first == again
    assert first[0] < first[1]
    assert empty == [0, 0]
