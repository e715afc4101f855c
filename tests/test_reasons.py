from typing import get_args

import pytest

from deepsift.errors import Code, FetchError, Reason


@pytest.mark.parametrize(
    ("reason", "sentence"),
    [
        (Reason("unknown_host"), "unknown host"),
        (Reason("http_status", status=404), "HTTP 404"),
        (Reason("http_status", status=500, at_robots=True), "robots.txt: HTTP 500"),
        (Reason("timeout", "2.5"), "timed out after 2.5 s"),
        (Reason("network", "the body was cut short"), "the body was cut short"),
        (Reason("replaced"), "replaced by a page that is off topic"),
        (
            Reason("replaced", "{status} 停放"),
            "replaced by a page that is off topic: {status} 停放",
        ),
    ],
)
def test_a_reason_reads_as_a_sentence(reason, sentence):
    assert str(reason) == str(FetchError(reason)) == sentence


def test_every_code_has_a_whole_sentence():
    sentences = [str(Reason(code, code.upper(), 418)) for code in get_args(Code)]
    assert len(set(sentences)) == len(sentences)
    assert [each for each in sentences if not each or "{" in each or "None" in each] == []
