"""The full-text index. It follows the database's commit sequence and can always be rebuilt."""

import json
import os
import shutil
import tempfile
import uuid
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path

import filelock
import tantivy

from deepsift.errors import WorkspaceError
from deepsift.store.db.database import chunks
from deepsift.store.index import layout, segments
from deepsift.store.index.layout import Among, IndexDocument, Terms
from deepsift.text.query import Query

__all__ = ["Among", "Index", "IndexChange", "IndexDocument"]

_WRITER_MEMORY = 64_000_000
_FILLER = IndexDocument(0, 0, "http://filler.invalid/", "", "")  # no page or record has its id
_AT_ONCE = 200  # documents
# Like `map`, which it may do in other processes.
Mapper = Callable[[Callable[[IndexDocument], Terms], Sequence[IndexDocument]], Iterable[Terms]]


@dataclass(frozen=True)
class IndexChange:
    """Commit `sequence` replaced the document `id`, or deleted it if `document` is None."""

    sequence: int
    id: int
    document: IndexDocument | None


@dataclass(frozen=True)
class _State:
    layout: int
    build: str  # tells a reader that the index was rebuilt, even to the same sequence number
    reached: int


class Index:
    """Any number of threads and processes may search while one catches up."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._segments = folder / "segments"
        self._state_file = folder / "state.json"
        self._view: tuple[_State, tantivy.Searcher] | None = None

    def reached(self) -> int:
        """The last commit that is indexed; 0 if the index has to be built."""
        if (view := self._view) and view[0] == self._state():
            return view[0].reached  # opening it again would take longer than most searches
        with self._explained("read"):
            sound = self._open_if_sound()
        return sound[0].reached if sound else 0

    def search(self, query: Query, among: Among, limit: int) -> list[tuple[int, float]]:
        """The ids and BM25 scores of the best documents, best first."""
        translated = layout.translate(query, among)
        with self._explained("read"):
            searcher = self._searcher()
            # Tantivy sets memory aside for the whole limit, and panics at 0.
            if searcher is None or (limit := min(limit, searcher.num_docs)) < 1:
                return []
            hits = searcher.search(translated, limit, count=False).hits
            ids = searcher.fast_field_values("id", [address for _, address in hits])
        return [(int(id or 0), score) for id, (score, _) in zip(ids, hits, strict=True)]

    def catch_up(
        self, changes: Callable[[int], Iterable[IndexChange]], *, wait: bool, each: Mapper = map
    ) -> None:
        """Apply `changes(reached)`. Without `wait`, leave them to whoever is already at it."""
        with self._explained("write"), suppress(filelock.Timeout):
            self._folder.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(self._folder / "lock", timeout=-1 if wait else 0):
                state, index = self._open_if_sound() or self._start_again()
                pending = iter(changes(state.reached))
                if first := next(pending, None):
                    # A kill between these steps only makes the next call repeat the changes.
                    reached = _apply(index, chain([first], pending), each)
                    self._record(replace(state, reached=reached))

    def rebuild(self, changes: Callable[[], Iterable[IndexChange]]) -> None:
        """Start afresh, as segments keep the words of deleted documents. Searches go on."""
        with self._replacing() as new:
            new.mkdir()
            index, pending = tantivy.Index(layout.schema(), str(new)), iter(changes())
            first = next(pending, None)
            self._swap(new, _apply(index, chain([first], pending)) if first else 0)

    def purge(self, gone: Iterable[int]) -> bool:
        """Drop these documents, and the words of all that were ever deleted. Searches go on.

        Only segments that hold any are written anew. False if a rebuild has to do it.
        """
        with self._replacing() as new:
            if (sound := self._open_if_sound()) is None:
                return False
            try:
                segments.clone(self._segments, new)
            except OSError:  # such as a file system without hard links
                return False
            if is_done := _purge(new, gone):
                self._swap(new, sound[0].reached)
            return is_done

    @contextmanager
    def _replacing(self) -> Iterator[Path]:
        """Gives the place for new segments. A kill may have left others there."""
        new, old = self._folder / "new", self._folder / "old"
        with self._explained("write"):
            self._folder.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(self._folder / "lock"):
                _remove(new, old)
                yield new
                _remove(new, old)

    def _swap(self, new: Path, reached: int) -> None:
        with suppress(FileNotFoundError):
            self._segments.rename(self._folder / "old")
        new.rename(self._segments)
        self._record(_State(layout.VERSION, uuid.uuid4().hex, reached))

    def contents(self) -> tuple[int, list[int]] | None:
        """The last commit that is surely indexed, and all ids. None if it has to be built."""
        if (state := self._state()) is None:
            return None
        with self._explained("read"):
            segments.verify(self._segments)
            searcher = self._open().searcher()
            everything, count = tantivy.Query.all_query(), max(searcher.num_docs, 1)
            hits = searcher.search(everything, count, count=False).hits
            ids = searcher.fast_field_values("id", [address for _, address in hits])
        return state.reached, [int(id or 0) for id in ids]

    def is_outdated(self) -> bool:
        """Whether an earlier release built it. Its next use then rebuilds it."""
        return (state := self._recorded()) is not None and state.layout in range(layout.VERSION)

    def stand_in(self) -> "Index":
        """A temporary index that starts from this one's files. Tantivy writes even to read."""
        with self._explained("read"):
            other = Index(Path(tempfile.mkdtemp(prefix="deepsift-")))
        weakref.finalize(other, shutil.rmtree, other._folder, ignore_errors=True)
        with suppress(OSError):  # it is then built from the database
            state = self._state_file.read_bytes()
            segments.link(self._segments, other._segments)
            other._state_file.write_bytes(state)
        return other

    def _searcher(self) -> tantivy.Searcher | None:
        state, view = self._state(), self._view
        if state is None:
            return None
        if view is None or view[0] != state:
            view = self._view = state, self._open().searcher()
        return view[1]

    def _recorded(self) -> _State | None:
        try:
            return _State(**json.loads(self._state_file.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return None

    def _state(self) -> _State | None:
        state = self._recorded()
        is_usable = state and state.layout == layout.VERSION and self._segments.exists()
        return state if is_usable else None

    def _open(self) -> tantivy.Index:
        index = tantivy.Index.open(str(self._segments))
        index.config_reader("manual")
        return index

    def _open_if_sound(self) -> tuple[_State, tantivy.Index] | None:
        state = self._state()
        try:
            return (state, self._open()) if state else None
        except BaseException as error:
            if not _from_tantivy(error):
                raise
            return None

    def _start_again(self) -> tuple[_State, tantivy.Index]:
        self._state_file.unlink(missing_ok=True)
        _remove(self._segments)
        self._segments.mkdir()
        index = tantivy.Index(layout.schema(), str(self._segments))
        state = _State(layout.VERSION, uuid.uuid4().hex, 0)
        self._record(state)
        return state, index

    def _record(self, state: _State) -> None:
        draft = self._state_file.with_suffix(".new")
        with draft.open("w", encoding="utf-8") as file:
            json.dump(asdict(state), file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._state_file)

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            if not isinstance(error, OSError) and not _from_tantivy(error):
                raise
            raise WorkspaceError(
                f"Cannot {action} the search index in {self._folder}: {error}. Check the free "
                "space and the permissions, then rebuild it with `deepsift check --repair`."
            ) from error


def _remove(*folders: Path) -> None:
    for folder in folders:
        with suppress(FileNotFoundError):
            shutil.rmtree(folder) if folder.is_dir() else folder.unlink()


def _apply(index: tantivy.Index, changes: Iterable[IndexChange], each: Mapper = map) -> int:
    """Commit all of the changes or none, and return the last one's sequence number."""
    with _writing(index) as writer:
        for some in chunks(changes, _AT_ONCE):
            terms = iter(each(layout.terms_of, [a.document for a in some if a.document]))
            for change in some:
                writer.delete_documents_by_term("id", change.id)
                if change.document:
                    writer.add_document(layout.encode(change.document, next(terms)))
    return change.sequence


@contextmanager
def _writing(index: tantivy.Index) -> Iterator[tantivy.IndexWriter]:
    writer = index.writer(_WRITER_MEMORY, num_threads=1)
    try:
        # A killed writer may have left files under the very names that this one will use.
        writer.garbage_collect_files()
        yield writer
        writer.commit()
    finally:
        writer.wait_merging_threads()  # this also frees tantivy's own lock


def _purge(folder: Path, gone: Iterable[int]) -> bool:
    drop = [IndexChange(0, id, None) for id in (*gone, _FILLER.id)]
    _apply(tantivy.Index.open(str(folder)), drop)
    spotted = segments.belittle(folder)
    index = tantivy.Index.open(str(folder))
    for _ in range(segments.MERGED_AT):
        if spotted.isdisjoint(segments.ids(folder)):
            break
        with _writing(index) as writer:
            writer.add_document(layout.encode(_FILLER, []))
    if is_done := spotted.isdisjoint(segments.ids(folder)):
        _apply(index, drop[-1:])
    return is_done


def _from_tantivy(error: BaseException) -> bool:
    # Its errors are plain ValueErrors, and the class of its panics cannot be imported.
    return type(error) is ValueError or type(error).__name__ == "PanicException"
