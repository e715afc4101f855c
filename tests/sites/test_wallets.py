import pytest

from deepsift.sites.wallets import wallets

# Examples from the formats' specifications, and well-known public addresses.
VALID = [
    ("bitcoin", "1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa"),
    ("bitcoin", "3J98t1WpEZ73CNmQviecrnyiWrnqRhWNLy"),
    ("bitcoin", "bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4"),
    ("bitcoin", "bc1p0xlxvlhemja6c4dqv22uapctqupfhlxm9h8z3k2e72q4k9hcz7vqzk5jj0"),
    ("litecoin", "ltc1qw508d6qejxtdg4y5r3zarvary0c5xw7kgmn4n9"),
    ("litecoin", "LVg2kJoFNg45Nbpy53h7Fe1wKyeXVRhMH9"),
    ("tron", "TR7NHqjeKQxGTCi8q8ZY4pL8otSzgjLj6t"),
    ("ethereum", "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed"),
    (
        "monero",
        "44AFFq5kSiGBoZ4NMDwYtN18obc8AemS33DBLWs3H7otXft3XjrpDtQGv7SqSsaBYBb98uNbr2VBBEt7f2wfn3RVG"
        "QBEP3A",
    ),
]


def found(text):
    return [hit[:2] for hit in wallets(text)]


@pytest.mark.parametrize(("kind", "address"), VALID)
def test_only_a_right_checksum_passes(kind, address):
    assert found(f"付款{address}。") == [(kind, address)]
    for at, char in enumerate(address):
        assert found(address[:at] + ("3" if char == "2" else "2") + address[at + 1 :]) == []


def test_bech32_in_capitals_is_the_same_address():
    assert found(VALID[2][1].upper()) == [VALID[2]]


def test_ethereum_in_one_case_is_the_same_address():
    assert found(VALID[7][1].lower()) == [VALID[7]]


def test_other_hexadecimal_is_no_wallet():
    assert found(f"{VALID[7][1][2:].lower()} 0x{'0' * 40} 0x{'0' * 36}dead 0x{'1f' * 32}") == []
