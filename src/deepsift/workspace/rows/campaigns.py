"""Rows about contact points and campaigns."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Contact:
    """A contact or payment point that kept pages advertise, or once did."""

    kind: str  # such as "telegram", "phone", "email", "bitcoin" or "url"
    value: str  # in its usual form
    written: str  # as one page spells it
    sites: tuple[str, ...]
    pages: int
    url: str  # of that page
    first_seen: datetime
    last_seen: datetime
    kinds: tuple[str, ...]  # all that it is given as, such as "phone" and "whatsapp"


@dataclass(frozen=True, slots=True, kw_only=True)
class Tie:
    sites: tuple[str, ...]
    kind: str  # "contact", "text" or "template"
    reason: str  # a sentence for people
    urls: tuple[str, ...]  # pages that show it
    first_seen: datetime  # when one of the sites first showed what ties them
    last_seen: datetime  # up to when two of them were seen to show it


@dataclass(frozen=True, slots=True, kw_only=True)
class Campaign:
    id: int
    sites: tuple[str, ...]
    pages: int
    first_seen: datetime
    last_seen: datetime
    ties: tuple[Tie, ...]
    contacts: tuple[Contact, ...]
    advertised_on: tuple[str, ...] = ()  # other sites, such as boards, that carry its contacts
