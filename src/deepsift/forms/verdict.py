"""What a recogniser says of a form."""

from dataclasses import dataclass

SEARCH, OTHER = "search", "other"
HARMFUL = (
    "login",
    "registration",
    "password/login recovery",
    "contact/comment",
    "join mailing list",
    "order/add to cart",
)
TYPES = (SEARCH, *HARMFUL, OTHER)


@dataclass(frozen=True, slots=True)
class Recognition:
    type: str
    probability: float  # of being a search
    search: bool
    query_interface: bool  # a search with two or more controls to fill in
    refusal: str | None  # why a crawl may not submit it
