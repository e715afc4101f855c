"""What the index must do to catch up with the database.

It holds kept pages, pages judged irrelevant, and the kept records of other pages. A record goes by
the negative of its id.
"""

from collections.abc import Iterator, Sequence

from sqlalchemy import func, select

from deepsift.store import pages, records
from deepsift.store.db import schema
from deepsift.store.db.database import Transaction, chunks, stream
from deepsift.store.index.fulltext import IndexChange, IndexDocument


def latest(tx: Transaction) -> int:
    return tx.scalar(select(func.max(schema.pages.c.sequence))) or 0


def last_commit(tx: Transaction) -> int:
    return tx.scalar(select(schema.commits.c.sequence)) or 0


def documents_of(tx: Transaction, page_ids: Sequence[int]) -> list[int]:
    """The ids of all that the index may hold of these pages."""
    return [*page_ids, *(-id for some in chunks(page_ids) for _, id in records.every_id(tx, some))]


def since(tx: Transaction, reached: int) -> Iterator[IndexChange]:
    table = schema.pages
    query = select(table.c.id, table.c.sequence).where(table.c.sequence > reached)
    for some in chunks(stream(tx, query.order_by(table.c.sequence)), 100):
        sequences = {id: sequence for id, sequence in some}
        yield from sorted(_changes(tx, sequences), key=lambda change: change.sequence)


def _changes(tx: Transaction, sequences: dict[int, int]) -> Iterator[IndexChange]:
    stored = pages.by_id(tx, sequences).values()
    wanted = [page.id for page in stored if page.kept or page.ruling == "irrelevant"]
    links = {id: targets for id, _, targets in pages.links(tx, wanted)}
    for page in stored:
        document = _document(page.id, page, links[page.id]) if page.id in links else None
        yield IndexChange(sequences[page.id], page.id, document)
    every = records.every_id(tx, sequences)
    alone = records.kept_alone(tx, [id for _, id in every])
    for page_id, id in every:
        document = _document(-id, alone[id], alone[id].links) if id in alone else None
        yield IndexChange(sequences[page_id], -id, document)


def _document(
    id: int, source: pages.StoredPage | records.StoredRecord, links: Sequence[str]
) -> IndexDocument:
    tags = f"verdict:{source.ruling or 'none'}", f"language:{source.language}"
    kept = () if source.ruling == "irrelevant" else ("kept",)
    content = source.url, source.title, searched_text(source)
    time = int(source.fetched_at)
    return IndexDocument(id, source.topic_id, *content, (*tags, *kept), time, tuple(links))


def searched_text(source: pages.StoredPage | records.StoredRecord) -> str:
    """A page is also found by what its pictures show."""
    pictured = source.source.pictured if isinstance(source, pages.StoredPage) else ""
    return f"{source.text}\n{pictured}" if pictured else source.text
