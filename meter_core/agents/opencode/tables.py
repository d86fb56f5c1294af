"""What the tables of the two versions have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar

from msgspec import Struct

from ...model.digest import digest
from ...model.usage import Outcome
from . import records as r
from .sessions import Database

type Key = tuple[Any, str]  # Orders a session's messages.
START: Key = (-(2**63), "")


class Row(Struct):
    """A message."""

    rowid: int
    order: Any
    id: str
    type: str | None
    created: int
    updated: int
    mark: int  # Changes if its records would.
    data: bytes
    parts: list[bytes] = []

    @property
    def key(self) -> Key:
        return self.order, self.id


class Tables(ABC):
    """One session's rows. Reading a damaged one raises ValueError."""

    sessions: ClassVar[str]
    messages: ClassVar[str]
    # The rest are SQL, of a message `m`.
    order: ClassVar[str]
    type: ClassVar[str]
    mark: ClassVar[str]
    is_later_work: ClassVar[str]  # It would not be there while an earlier one was still being written.

    def __init__(self, db: Database, session: str) -> None:
        self.db = db
        self.session = session

    @abstractmethod
    def records(self, row: Row) -> tuple[list[r.Record], bool]:
        """Those that will not change, and whether that is all of them."""

    @abstractmethod
    def parts(self, message: str | None) -> list[bytes]:
        """What a message has in rows of another table."""

    @abstractmethod
    def epoch(self) -> object:
        """Changes if `opening_records` or `removed` would."""

    def digest(self, row: Row) -> int:
        """Of all that its records are made from."""
        about = ascii((row.rowid, row.key, row.type, row.created, row.mark, list(map(len, row.parts))))
        return digest(b"".join([about.encode(), self.folded(row.data), *row.parts]))

    def folded(self, data: bytes) -> bytes:
        """A message's own data, without what is rewritten but never read."""
        return data

    def opening_records(self) -> list[r.Record]:
        return []

    def closing_notes(self) -> list[r.Record]:
        return []

    def after(self, key: Key, most: int) -> Iterator[Row]:
        return self.rows(f"({self.order}, id) > (?, ?) order by {self.order}, id limit {most}", *key)

    def rows(self, where: str, *values: object) -> Iterator[Row]:
        columns = f"""rowid, {self.order}, cast(id as text), {self.type}, cast(time_created as integer),
            cast(time_updated as integer), ifnull({self.mark}, 0), cast(ifnull(data, '') as blob)"""
        for fields in self._select(columns, where, *values):
            row = Row(*fields)
            row.parts = self.parts(row.id)
            yield row

    def count(self) -> int:
        return int(next(self._select("count(*)", "1"))[0])

    def marks(self, after: Key, last: Key) -> int:
        """The sum of those of some messages. It reads none of their text."""
        return next(self._select(f"sum({self.mark})", self._between, *after, *last))[0] or 0

    def digests(self, after: Key, last: Key) -> int:
        """The same for their digests, which reads all of it."""
        return sum(map(self.digest, self.rows(self._between, *after, *last)))

    def left_behind(self, key: Key) -> bool:
        """Whether work has gone on since a message. One that has not ended then never will."""
        return any(self._select("1", f"({self.order}, id) > (?, ?) and {self.is_later_work}", *key))

    def reverted(self) -> str | None:
        message = "cast(json_extract(revert, '$.messageID') as text)"
        query = f"select {message} from {self.sessions} where id = ? and json_valid(revert)"
        return next((id for (id,) in self.db.execute(query, (self.session,))), None)

    @property
    def _between(self) -> str:
        return f"({self.order}, id) > (?, ?) and ({self.order}, id) <= (?, ?)"

    def _select(self, columns: str, where: str, *values: object) -> Iterator[Any]:
        query = f"select {columns} from {self.messages} m where session_id = ? and {where}"
        return self.db.execute(query, (self.session, *values))


def turn_end(time: int | None, outcome: Outcome, goes_on: bool) -> list[r.Record]:
    """A reply that `goes_on` is followed by another request."""
    return [] if goes_on else [r.Idle(time, "completed" if outcome == "ok" else outcome)]
