"""A session's rows as a stream of records that only grows, while the rows are rewritten in place.

Only the open message is read again at each look. Its records so far must stand, and those that are new are
passed on. A record's place is its message's rowid, and its index among that message's records.
"""

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count
from sys import maxsize

from msgspec.json import encode

from ...model.digest import digest
from ...model.identity import Place, Problem, Source, Span
from ...sources import database
from ...sources.records import Batch, Records, RewrittenError
from . import journal, records as r, sessions
from .page import Message, Page, message_in, opening, page_after, tables_of
from .sessions import Database, SessionRow
from .settled import Settled
from .tables import Tables

PAUSE_SECONDS = 0.2
NO_ROW = 0
Item = Batch | Problem


class Stream(Records):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._id = source.member or ""
        self._writes = database.Writes(source.path)
        self._settled = Settled()
        self._epoch: object = None  # Set at the first look.
        self._total = 0
        self._open: str | None = None
        self._given: dict[
            int, int
        ] = {}  # Digests of the open message's records, by index; notes' are below 0.
        self._noted: dict[object, bytes] = {}  # The session's own notes.
        self._reverted: str | None = None
        self._later: list[tuple[int, int, Batch]] = []  # A heap of what happened after its message, by time.
        self._order = count()

    @property
    def done(self) -> float:
        return min(1.0, self._settled.count / (self._total or 1))

    def stamp(self) -> object:
        session = sessions.one(self.source.path, self._id)
        return session, database.stamp(self.source.path) if session.changes is None else None

    def head(self) -> Iterator[bytes]:
        return (line for item in Stream(self.source).new() if isinstance(item, Batch) for line in item.lines)

    def all(self) -> Iterator[bytes]:
        return self.head()

    def fetch(self, place: Place) -> bytes:
        def lines(db: Database) -> list[bytes]:
            tables = tables_of(db, db.session(self._id))
            if place.span.offset == NO_ROW:
                return list(map(encode, tables.opening_records()))
            rows = list(tables.rows("rowid = ?", place.span.offset))
            return message_in(rows[0], tables).lines

        return sessions.read(self.source.path, lines)[place.line]

    def check(self) -> None:
        if self._writes.due() and self._epoch is not None:
            sessions.read(self.source.path, self._verified)

    def new(self) -> Iterator[Item]:
        if self._writes.due():
            if self._epoch is None:
                yield from self._begin()
            if self._writes.quiet_for < PAUSE_SECONDS:
                self._settled.doubt()
            yield from self._pages()
        if self._settled.unchecked and self._writes.quiet_for >= PAUSE_SECONDS:
            sessions.read(self.source.path, lambda db: self._settled.check_older(self._verified(db)[1]))

    def _begin(self) -> Iterator[Item]:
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
        for removed in journal.removed(self.source.path, self._id) if session.version == 1 else ():
            self._put_off(removed, self._rowless(removed))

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
        if self._given and not (page.messages and page.messages[0].row.id == self._open):
            raise RewrittenError
        for message in page.messages:
            if not self._given:
                yield from self._until(message.row.created)
            yield from self._news(message)
            if message is page.messages[-1]:
                self._open = message.row.id
            else:
                self._settled.add(message.row)
                self._given = {}

    def _news(self, message: Message) -> Iterator[Item]:
        before, now = self._given, {}
        span = Span(self.source, message.row.rowid, 0)
        for index, (record, line) in enumerate(zip(message.records, message.lines, strict=True)):
            batch, mark = Batch(span, index, [line]), digest(line)
            if isinstance(record, r.Request):
                now[index] = 0  # It may come again with another time, but must not go away.
            key = -mark if isinstance(record, r.Note) else index
            now[key] = mark
            if key not in before and isinstance(record, r.Pruned):
                self._put_off(record, batch)
            elif key not in before:
                yield batch
        if message.damage:
            now[len(message.records)] = digest(message.damage.encode())
            if not before:
                yield Problem(message.damage, self.source)
        if any(now.get(key) != mark for key, mark in before.items() if key >= 0):
            raise RewrittenError
        self._given = now

    def _notes(self, notes: list[r.Record]) -> Iterator[Item]:
        for note in notes:
            if (batch := self._rowless(note)).lines[0] != self._noted.get(type(note)):
                self._noted[type(note)] = batch.lines[0]
                yield batch

    def _put_off(self, record: r.Record, batch: Batch) -> None:
        heappush(self._later, (record.time or 0, next(self._order), batch))

    def _until(self, time: int) -> Iterator[Item]:
        while self._later and self._later[0][0] <= time:
            yield heappop(self._later)[2]

    def _rowless(self, record: r.Record) -> Batch:
        return Batch(Span(self.source, NO_ROW, 0), 0, [encode(record)])
