from ipaddress import IPv6Address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepsift.errors import InputError
from deepsift.net.guard import Guard

REFUSED = """0.0.0.0 127.0.0.1 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.192
198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1%eth0 fc00::1 fec0::1 ff0e::1 ::7f00:1
64:ff9b:1::1 2001::1 2001:db8::1 2606:4700::1%eth0 example.com 0x7f.1"""


@pytest.mark.parametrize("address", REFUSED.split())
def test_refused(address):
    assert not Guard().permits(address)


@pytest.mark.parametrize("address", ["8.8.8.8", "2606:4700::1", "::ffff:8.8.8.8"])
def test_public(address):
    assert Guard().permits(address)


@given(st.ip_addresses(v=4))
def test_an_embedded_address_is_judged_as_itself(address):
    forms = [f"::ffff:{address}", f"64:ff9b::{address}"]
    forms.append(str(IPv6Address(0x2002 << 112 | int(address) << 80)))
    assert {Guard().permits(form) for form in forms} == {Guard().permits(str(address))}


def test_allowed_ranges():
    guard = Guard(["127.0.0.1/24", " 10.0.0.7", "fe80::/10"])
    assert all(map(guard.permits, ["127.0.0.9", "::ffff:127.0.0.9", "10.0.0.7", "fe80::1%lo"]))
    assert not any(map(guard.permits, ["127.0.1.2", "10.0.0.8", "::1"]))


@pytest.mark.parametrize("text", ["", "localhost", "10.0.0.0/33"])
def test_malformed_range(text):
    with pytest.raises(InputError, match=r"--allow-net.*192\.168\.1\.0/24"):
        Guard([text])
