"""What an export says of the pages whose responses it cannot hold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from deepsift.report.rows import counted, harmless


@dataclass(frozen=True, slots=True)
class Wording:
    """The title and the text of a version that was never archived."""

    fetched_at: datetime
    text: str


@dataclass(frozen=True, slots=True)
class Gap:
    url: str
    reason: str
    has_later_copy: bool
    texts: Sequence[Wording]


def notice(gaps: Sequence[Gap], most: int | None = None) -> Iterator[str]:
    yield f"No archived copy of {counted(len(gaps), 'page')} as judged. Only the text is included:"
    yield from (harmless(f"  {gap.url} ({gap.reason})") for gap in gaps[:most])
    if most is not None and len(gaps) > most:
        yield f"  and {len(gaps) - most:,} more, which the file names"
