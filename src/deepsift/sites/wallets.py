"""Wallet addresses. Case matters to their checksums, so the text here is not folded."""

import re
from collections.abc import Iterator
from hashlib import sha256

from Crypto.Hash import keccak

from deepsift.sites.points import PointHit

# A label or a button in an element of its own may touch the address in the page's text.
_WORD_MARKS, _LONG_WORD = bytes(bytes([at]).isalnum() for at in range(256)), b"\1" * 26
_CANDIDATE = re.compile(
    r"(?<![0-9A-Za-z])(?=[0-9A-Za-z]{26})(?i:address|wallet|usdt|btc|eth|[te]rc20|bep20)?"
    r"([0-9A-Za-z]{26,106}?)(?:[Cc]opy|COPY)?(?![0-9A-Za-z])"
)
_BREAKS = "\u00ad\u200b\u200c\u200d\u2060\ufeff"  # unseen; they let a long address wrap
_BROKEN = re.compile(rf"(?<![0-9A-Za-z])[0-9A-Za-z]++(?:[{_BREAKS}]++[0-9A-Za-z]++)++")
_BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
_VERSIONS = {0x00: "bitcoin", 0x05: "bitcoin", 0x30: "litecoin", 0x32: "litecoin", 0x41: "tron"}
_BECH32 = "qpzry9x8gf2tvdw0s3jn54khce6mua7l"
_SEGWIT = re.compile(f"(bc|ltc)1([{_BECH32}]{{11,71}})")
_GENERATOR = (0x3B6A57B2, 0x26508E6D, 0x1EA119FA, 0x3D4233DD, 0x2A1462B3)
_BECH32M = 0x2BC830A3
_ETHEREUM = re.compile("0x[0-9a-fA-F]{40}")
_MONERO_NETWORKS = (18, 19, 42)  # standard, integrated and subaddress


def wallets(text: str) -> Iterator[PointHit]:
    if _LONG_WORD in text.encode(errors="replace").translate(_WORD_MARKS):  # spares the pattern
        yield from _unbroken(text)
    if any(each in text for each in _BREAKS):
        for run in _BROKEN.finditer(text):
            for hit in _unbroken("".join(filter(str.isascii, run[0]))):
                yield hit._replace(start=run.start(), end=run.end())


def _unbroken(text: str) -> Iterator[PointHit]:
    for match in _CANDIDATE.finditer(text):
        word = match[1]
        if kind := _segwit(word):
            yield PointHit(kind, word.lower(), *match.span(1))
        elif address := _ethereum(word):
            yield PointHit("ethereum", address, *match.span(1))
        elif kind := _base58check(word) or _monero(word):
            yield PointHit(kind, word, *match.span(1))


def _base58(word: str, size: int) -> bytes:
    """Nothing, unless the word is a number that fits."""
    number = 0
    for digit in map(_BASE58.find, word):
        if digit < 0:
            return b""
        number = number * 58 + digit
    return number.to_bytes(size) if number < 256**size else b""


def _base58check(word: str) -> str | None:
    data = _base58(word, 25) if len(word) <= 34 else b""
    is_whole = data[21:] == sha256(sha256(data[:21]).digest()).digest()[:4]
    return _VERSIONS.get(data[0]) if is_whole else None


def _segwit(word: str) -> str | None:
    match = _SEGWIT.fullmatch(word.lower() if word.isupper() else word)
    if not match:
        return None
    prefix, data = match[1].encode(), [*map(_BECH32.index, match[2])]
    check = 1
    for value in [*(a >> 5 for a in prefix), 0, *(a & 31 for a in prefix), *data]:
        top, check = check >> 25, (check & 0x1FFFFFF) << 5 ^ value
        for bit, term in enumerate(_GENERATOR):
            check ^= term * (top >> bit & 1)
    if check != (_BECH32M if data[0] else 1):
        return None
    return "bitcoin" if prefix == b"bc" else "litecoin"


def _ethereum(word: str) -> str | None:
    """The address by EIP-55, where the case of each letter is a bit of the checksum.

    One that is written in a single case has no checksum to fail.
    """
    if not _ETHEREUM.fullmatch(word) or word[2:].isdigit():
        return None
    digits = word[2:].lower()
    pairs = zip(digits, _keccak(digits.encode()).hex(), strict=False)
    checked = "".join(a.upper() if b > "7" else a for a, b in pairs)
    is_filler = len(set(digits)) < 8  # as in 0x000…dead
    is_whole = word[2:] in (checked, digits, digits.upper()) and not is_filler
    return f"0x{checked}" if is_whole else None


def _monero(word: str) -> str | None:
    if len(word) not in (95, 106):
        return None
    blocks = (word[at : at + 11] for at in range(0, len(word), 11))
    data = b"".join(_base58(block, 8 if len(block) == 11 else 5) for block in blocks)
    is_whole = data[-4:] == _keccak(data[:-4])[:4]
    return "monero" if is_whole and data[0] in _MONERO_NETWORKS else None


def _keccak(data: bytes) -> bytes:
    """The standard library's SHA-3 pads differently."""
    return keccak.new(data=data, digest_bits=256).digest()
