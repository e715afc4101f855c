"""Which addresses a crawl may connect to. Pages choose its links, so only public ones."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from deepsift.errors import InputError, Reason, RefusedAddressError

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
# Special ranges that `is_global` passes in some releases of Python.
_SPECIAL = tuple(map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "3fff::/20")))


class Guard:
    """Permits public addresses, and those in the ranges of `allow`."""

    def __init__(self, allow: Iterable[str] = ()) -> None:
        self._allowed = tuple(map(_network, allow))

    def permits(self, address: str) -> bool:
        bare, zoned, _ = address.strip("[]").partition("%")
        try:
            written = ip_address(bare)
        except ValueError:
            return False
        meant = (isinstance(written, IPv6Address) and written.ipv4_mapped) or written
        if any(written in network or meant in network for network in self._allowed):
            return True
        return not zoned and _is_public(meant)


def refusal(address: str) -> RefusedAddressError:
    return RefusedAddressError(Reason("refused_address", address))


def _network(text: str) -> IPv4Network | IPv6Network:
    try:
        return ip_network(text.strip(), strict=False)
    except ValueError:
        raise InputError(
            f"{text!r} is not an address range. Give --allow-net one address or a CIDR range, "
            "such as 127.0.0.1 or 192.168.1.0/24."
        ) from None


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return _is_public(IPv4Address(address.packed[-4:]))
        if address.sixtofour:
            return _is_public(address.sixtofour)
        if address not in _GLOBAL_UNICAST:
            return False
    special = address.is_multicast or any(address in network for network in _SPECIAL)
    return address.is_global and not special
