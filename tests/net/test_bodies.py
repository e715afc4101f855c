import gzip
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepsift.errors import FetchError
from deepsift.net.bodies import MAX_BODY, inflate

PAGE = b"<!DOCTYPE html><p>Hello"
PACKERS = [gzip.compress, zlib.compress, lambda body: zlib.compress(body, wbits=-15)]


@given(st.binary(), st.sampled_from(PACKERS), st.sampled_from(["gzip", "Deflate", "x-gzip"]))
def test_any_format_under_any_label(body, pack, label):
    assert inflate(pack(body), label) == body


@pytest.mark.parametrize("label", ["", "identity", "utf-8", "gzip"])
def test_plain_bodies(label):
    assert inflate(PAGE, label) == PAGE


def test_layers_members_and_trailing_bytes():
    assert inflate(gzip.compress(zlib.compress(PAGE)), "deflate, gzip") == PAGE
    assert inflate(gzip.compress(PAGE) * 2 + b"\r\n", "gzip") == PAGE * 2


@pytest.mark.parametrize("pack", PACKERS)
def test_cap(pack):
    assert len(inflate(pack(bytes(MAX_BODY)), "gzip")) == MAX_BODY
    with pytest.raises(FetchError, match="10 MB"):
        inflate(pack(bytes(MAX_BODY + 1)), "gzip")


@pytest.mark.parametrize(
    ("body", "label", "transient"),
    [
        (gzip.compress(PAGE)[:-12], "gzip", True),
        (b"\x1f\x8bjunk", "gzip", False),
        (b"\x0b\x01\x80tea\x03", "br", False),
    ],
    ids=["cut", "corrupt", "brotli"],
)
def test_unreadable(body, label, transient):
    with pytest.raises(FetchError) as caught:
        inflate(body, label)
    assert caught.value.transient is transient
