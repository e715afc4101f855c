import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deepsift.compress.verification import verify
from deepsift.errors import InputError

ENGLISH = (
    "please find the invoice attached and kindly confirm that payment was made this week",
    "we should walk through those hills with our dogs when summer weather comes again",
    "you have won a huge prize so hurry up now because nobody else can claim it",
)
CHINESE = (
    "请查 收本 月的 发票 并确 认付 款",
    "周末 我们 带狗 去山 里散 步吧",
    "恭喜 中奖 赶快 点击 领取 红包",
)


def written(habit, number, seed=0):
    draw, space = random.Random(seed), " " * habit.isascii()
    return [space.join(draw.choices(habit.split(), k=100)) for _ in range(number)]


KNOWN = written(ENGLISH[0], 20)


@pytest.mark.parametrize("habits", [ENGLISH, CHINESE])
@pytest.mark.parametrize("one_file", [False, True])
@pytest.mark.parametrize("with_background", [False, True])
def test_the_sender_is_told_from_a_stranger(habits, one_file, with_background):
    known = written(habits[0], 25)
    own, other = verify(
        written(habits[0], 1, 1) + written(habits[2], 1),
        ["\n".join(known)] if one_file else known,
        background={"walker": written(habits[1], 20)} if with_background else None,
    )
    assert (own.result, other.result) == ("consistent", "inconsistent")


def test_the_paper_leaves_each_message_out():
    found = verify(written(ENGLISH[0], 30, 1) + written(ENGLISH[2], 1), KNOWN, method="paper")
    assert {each.result for each in found[:-1]} == {"consistent", "inconsistent"}
    assert found[-1].score < min(each.score for each in found[:-1])


@pytest.mark.parametrize(
    ("text", "known", "background", "reason"),
    [
        ("please confirm", KNOWN, None, "short text"),
        (KNOWN[0], KNOWN[1:3], None, "few known messages"),
        (KNOWN[0], KNOWN[1:2] * 50, None, "few known messages"),
        (written(CHINESE[0], 1)[0], KNOWN, None, "another language: zh"),
        ("12345 " * 50, KNOWN, None, "no words"),
        (KNOWN[0], KNOWN, {"a": written(CHINESE[1], 30)}, "too little background"),
    ],
    ids=range(6),
)
def test_insufficient_evidence(text, known, background, reason):
    (found,) = verify([text], known, background=background)
    assert found.result == "insufficient evidence"
    assert found.reason.startswith(reason)


def test_nothing_to_compare_with():
    with pytest.raises(InputError, match="known messages hold no text"):
        verify(["a"], [" "])
    with pytest.raises(InputError, match="background holds no text"):
        verify(["a"], KNOWN, background={"same": KNOWN})
    with pytest.raises(InputError, match="no method"):
        verify(["a"], KNOWN, method="zip")


@pytest.mark.slow
@settings(max_examples=40)
@given(st.text(), st.text(min_size=1).filter(str.split))
def test_there_is_always_a_score(text, known):
    for options in ({}, {"method": "paper"}, {"background": {"b": [known + "x"]}}):
        assert math.isfinite(verify([text], [known], **options)[0].score)
