"""A session's rows as a stream of records that only grows, while the rows are rewritten in place.

Only the open message is read again at each look.
A record's place is its message's rowid, and its index among that message's records.

One that is followed sees things that the rows later forget, such as retries. So a checkpoint is taken only
between the pages of the first look, where going on is the same as never having stopped.
"""

from collections import deque
from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from sys import maxsize

from msgspec.json import encode

from ...model.digest import digest
from ...model.identity import Place, Problem, Source, Span
from ...sources import database
from ...sources.records import Batch, Records, RewrittenError
from . import journal, records as r, sessions
from .page import Page, message_in, opening, page_after, tables_of
from .progress import Progress
from .sessions import Database, SessionRow
from .settled import Settled
from .tables import Key, Tables

PAUSE_SECONDS = 0.2
NO_ROW = 0
type Item = Batch | Problem


class Stream(Records):
    ends_at_rest = False

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._id = source.member or ""
        self._writes = database.Writes(source.path)
        self._settled = Settled()
        self._epoch: object = None  # Set at the first look.
        self._began = 0  # The digest of all that came before the first message.
        self._total = 0
        self._caught_up = False  # The first look has come to its last page.
        self._between_pages = False
        self._damaged = False
        self._open: Progress | None = None
        self._noted: dict[object, bytes] = {}  # The session's own notes.
        self._reverted: str | None = None
        self._later: list[tuple[int, int, Batch]] = []  # A heap of what happened after its message, by time.
        self._put_off_count = 0

    @property
    def done(self) -> float:
        return 1.0 if self._caught_up else min(0.99, self._settled.count / (self._total or 1))

    @property
    def at_rest(self) -> bool:
        return self._between_pages

    def before(self, batch: Batch) -> Stream | None:
        return self if self._between_pages else None

    def resume(self) -> bool:
        def digests(after: Key, last: Key) -> int:
            return self._asked(lambda tables: tables.digests(after, last))

        fresh = Stream(self.source)
        deque(fresh._begin(), maxlen=0)
        self._writes, self._total = fresh._writes, fresh._total
        self._caught_up = self._between_pages = False
        # A message may have been taken as ended only because work went on after it.
        went_on = self._asked(lambda tables: tables.left_behind(self._settled.last))
        return fresh._began == self._began and went_on and self._settled.holds(digests)

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_writes": None}

    def stamp(self) -> object:
        session = sessions.one(self.source.path, self._id)
        return session, database.stamp(self.source.path) if session.changes is None else None

    def head(self) -> Iterator[bytes]:
        return (line for item in Stream(self.source).new() if isinstance(item, Batch) for line in item.lines)

    def all(self) -> Iterator[bytes]:
        return self.head()

    def fetch(self, place: Place) -> bytes:
        def lines(tables: Tables) -> list[bytes]:
            if place.span.offset == NO_ROW:
                return list(map(encode, tables.opening_records()))
            rows = list(tables.rows("rowid = ?", place.span.offset))
            return message_in(rows[0], tables).lines

        return self._asked(lines)[place.line]

    def check(self) -> None:
        if self._writes.due() and self._epoch is not None:
            sessions.read(self.source.path, self._verified)

    def new(self) -> Iterator[Item]:
        """Where the file is damaged past the session's start, what came before that stands."""
        try:
            if self._writes.due():
                yield from self._look()
            if self._settled.unchecked and self._writes.quiet_for >= PAUSE_SECONDS and not self._damaged:
                sessions.read(self.source.path, lambda db: self._settled.check_older(self._verified(db)[1]))
        except database.DamagedError as error:
            if self._epoch is None:
                raise
            if not self._damaged:
                self._damaged = True
                yield Problem(str(error), self.source)

    def _look(self) -> Iterator[Item]:
        if self._epoch is None:
            yield from self._begin()
        if self._writes.quiet_for < PAUSE_SECONDS:
            self._settled.doubt()
        yield from self._pages()
        if self._damaged:  # It has been mended.
            raise RewrittenError

    def _asked[T](self, question: Callable[[Tables], T]) -> T:
        return sessions.read(self.source.path, lambda db: question(tables_of(db, db.session(self._id))))

    def _begin(self) -> Iterator[Item]:
        items = []
        for item in self._opening_items():
            items.append(item)
            yield item
        self._began = digest(ascii((items, self._later, self._epoch)).encode())

    def _opening_items(self) -> Iterator[Item]:
        def start(db: Database) -> tuple[object, int, list[Item]]:
            tables = tables_of(db, session)
            try:
                items: list[Item] = [self._rowless(one) for one in tables.opening_records()]
            except ValueError as error:
                items = [Problem(f"the session's instructions: {str(error)[:200]}", self.source)]
            return (session.version, tables.epoch()), tables.count(), items

        session = sessions.one(self.source.path, self._id)
        yield from self._notes([opening(session)])
        self._epoch, self._total, items = sessions.read(self.source.path, start)
        yield from items
        try:
            for removed in journal.removed(self.source.path, self._id) if session.version == 1 else ():
                self._put_off(removed, self._rowless(removed))
        except database.DamagedError as error:
            yield Problem(str(error), self.source)

    def _verified(self, db: Database) -> tuple[SessionRow, Tables]:
        session = db.session(self._id)
        tables = tables_of(db, session)
        if (session.version, tables.epoch()) != self._epoch:
            raise RewrittenError
        self._settled.check_newest(tables)
        return session, tables

    def _pages(self) -> Iterator[Item]:
        def look(db: Database) -> tuple[SessionRow, Page]:
            session, tables = self._verified(db)
            return session, page_after(self._settled.last, tables)

        more = True
        while more:
            session, page = sessions.read(self.source.path, look)
            if not self._caught_up:
                self._caught_up, self._between_pages = not page.more, True
                yield Batch(Span(self.source, NO_ROW, 0), 0, [])
                self._between_pages = False
            items, more = list(self._messages(page)), page.more
            if self._reverted and (items or page.reverted != self._reverted):
                raise RewrittenError
            if items:
                self._noted.pop(r.Sums, None)  # The same sums can now leave less unexplained.
            yield from items
        if not page.messages or page.messages[-1].ended:
            yield from self._until(maxsize)
        yield from self._notes([opening(session), *page.notes])
        if page.reverted and not self._reverted:
            self._reverted = page.reverted
            yield self._rowless(r.Reverted(None, page.reverted))

    def _messages(self, page: Page) -> Iterator[Item]:
        if self._open and not (page.messages and page.messages[0].row.id == self._open.id):
            raise RewrittenError
        for message in page.messages[:-1] if page.more else page.messages:
            if self._open is None:
                yield from self._until(message.row.created)
                self._open = Progress(message)
                if message.damage:
                    yield Problem(message.damage, self.source)
            span = Span(self.source, message.row.rowid, 0)
            for index in self._open.advance(message):
                batch = Batch(span, index, [message.lines[index]])
                if isinstance(record := message.records[index], r.Pruned):
                    self._put_off(record, batch)
                else:
                    yield batch
            if message is not page.messages[-1]:
                self._settled.add(message.row, message.digest)
                self._open = None

    def _notes(self, notes: list[r.Record]) -> Iterator[Item]:
        for note in notes:
            if (batch := self._rowless(note)).lines[0] != self._noted.get(type(note)):
                self._noted[type(note)] = batch.lines[0]
                yield batch

    def _put_off(self, record: r.Record, batch: Batch) -> None:
        self._put_off_count += 1
        heappush(self._later, (record.time or 0, self._put_off_count, batch))

    def _until(self, time: int) -> Iterator[Item]:
        while self._later and self._later[0][0] <= time:
            yield heappop(self._later)[2]

    def _rowless(self, record: r.Record) -> Batch:
        return Batch(Span(self.source, NO_ROW, 0), 0, [encode(record)])
