"""Bringing a topic's studies up to date, at a cost that goes by what has changed."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from threading import Event

from deepsift.campaigns.borrowing import BrandTexts
from deepsift.errors import WorkspaceError
from deepsift.sites.signals import VERSION
from deepsift.store import regrouping, roles, topics
from deepsift.store.db.database import Database, Transaction, chunks
from deepsift.store.db.opening import scratch_copy
from deepsift.store.folder import Store
from deepsift.store.studies import points, profiles, state
from deepsift.store.studies.keys import key_for
from deepsift.store.topics import Topic
from deepsift.workspace import site_listing, summaries

_SITES, _POINTS, _SEEDS = 300, 1000, 1000  # at once, after which other writers get their turn


@contextmanager
def reading(
    store: Store, name: str, *, grouped: bool = False
) -> Iterator[tuple[Transaction, Topic]]:
    """With the studies up to date, and if `grouped`, the campaigns too.

    Where they are behind and cannot be written, the work is done on a temporary copy.
    """
    database = store.database
    with ExitStack() as stack:
        try:
            _catch_up(database, name, grouped)
        except WorkspaceError:
            database = stack.enter_context(scratch_copy(database))
            regrouping.catch_up(database)
            _catch_up(database, name, grouped)
        with database.read() as tx:
            yield tx, topics.find(tx, name)


def catch_up_all(store: Store, name: str, stop: Event) -> None:
    """With the sites' rows and the index. What is done when it is stopped stays done."""
    site_listing.catch_up(store, name)
    store.update_index(wait=False)
    _catch_up(store.database, name, True, stop)


def _catch_up(database: Database, name: str, grouped: bool, stop: Event | None = None) -> None:
    """It only reads, unless something is behind."""
    with database.read() as tx:
        topic = topics.find(tx, name)
    for _ in _steps(database, topic, grouped):
        if stop and stop.is_set():
            return


def _steps(database: Database, topic: Topic, grouped: bool) -> Iterator[None]:
    yield from _study(database, topic)
    with database.read() as tx:
        stale = points.stale(tx, topic.id)
    for keys in chunks(stale, _POINTS):
        with database.write() as tx:
            points.revise(tx, topic.id, keys)
        yield
    if grouped:
        yield from _group(database, topic.id)


def _study(database: Database, topic: Topic) -> Iterator[None]:
    trusted = sorted(roles.by_site(topic.settings))
    rules = key_for(VERSION, topic.settings["keep"])
    with database.read() as tx:
        old = state.basis(tx, topic.id)
        basis = old._replace(rules=rules, roles=key_for(*trusted))
        if basis == old and not state.due(tx, topic.id):
            return
    brand = summaries.brand_texts(database, topic.id, trusted)
    if (basis := basis._replace(brand_texts=key_for(brand.data))) != old:
        with database.write() as tx:
            state.rebase(tx, topic.id, basis, brand)
    with database.read() as tx:
        due = state.due(tx, topic.id)
    for some in chunks(due, _SITES):
        _study_some(database, topic.id, some, brand)
        yield


def _study_some(
    database: Database, topic: int, some: Sequence[state.DueSite], brand: BrandTexts
) -> None:
    with database.read() as tx:
        some = state.still_due(tx, some)
    if some:
        found = summaries.studies(database, topic, [each.name for each in some], brand)
        with database.write() as tx:
            state.save(tx, topic, {each: found[each.name] for each in some}, brand)


def _group(database: Database, topic: int) -> Iterator[None]:
    with database.read() as tx:
        waiting = profiles.ungrouped(tx, topic)
    for _ in chunks(waiting, _SEEDS):
        from deepsift.workspace.tying import regroup  # slow to import

        with database.write() as tx:
            if seeds := profiles.ungrouped(tx, topic, _SEEDS):
                regroup(tx, topic, seeds)
        yield
