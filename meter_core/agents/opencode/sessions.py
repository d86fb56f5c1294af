"""The database's sessions. One that was upgraded is in the tables of both versions, and the old is stale."""

from collections.abc import Callable

from msgspec import Struct

from ...errors import LogError
from ...model.identity import Source
from ...sources import database
from ...sources.database import Connection
from ..home import Listing

_SESSIONS = {2: "session_v2", 1: "session"}
# All that may be read. The same file holds accounts and credentials.
_TABLES = frozenset(
    (
        *_SESSIONS.values(),
        *("message", "part", "event", "event_sequence"),
        *("session_message", "session_part", "instruction_state", "instruction_blob"),
    )
)


class SessionRow(Struct, frozen=True):
    version: int
    id: str
    cwd: str
    parent: str | None  # That it works for.
    forked_from: str | None
    title: str | None
    created: int
    updated: int
    changes: int | None  # How many it has had, where that is counted.

    def listing(self, path: str) -> Listing:
        return Listing("opencode", self.id, Source(path, self.id), self.updated, self.changes or 0)


class Database:
    """One transaction."""

    def __init__(self, connection: Connection) -> None:
        self.execute = connection.execute
        self.tables = {
            name for (name,) in self.execute("select name from sqlite_master where type = 'table'")
        }

    def sessions(self, where: str = "1", *values: object) -> list[SessionRow]:
        found: dict[str, SessionRow] = {}
        counted = "event_sequence" in self.tables
        changes = "(select cast(seq as integer) from event_sequence where aggregate_id = s.id)"
        for version, table in _SESSIONS.items():
            query = f"""
                select cast(id as text), cast(ifnull(directory, '') as text), cast(parent_id as text),
                    cast({"fork_session_id" if version == 2 else "null"} as text), cast(title as text),
                    cast(ifnull(time_created, 0) as integer), cast(ifnull(time_updated, 0) as integer),
                    {changes if counted else "null"}
                from {table} s where id is not null and {where}"""
            for row in self.execute(query, values) if table in self.tables else ():
                found.setdefault(row[0], SessionRow(version, *row))
        return list(found.values())

    def session(self, id: str) -> SessionRow:
        if not (found := self.sessions("id = ?", id)):
            raise LogError(f"OpenCode's database has no session {id}")
        return found[0]


def read[T](path: str, work: Callable[[Database], T]) -> T:
    def checked(connection: Connection) -> T:
        db = Database(connection)
        if db.tables and db.tables.isdisjoint(_SESSIONS.values()):  # With none at all, it is only just made.
            raise LogError(f"the database {path} {database.UNKNOWN_LAYOUT} (no table of sessions)")
        return work(db)

    return database.read(path, _TABLES, checked)


def every(path: str) -> list[SessionRow]:
    return read(path, Database.sessions)


def one(path: str, id: str) -> SessionRow:
    return read(path, lambda db: db.session(id))


def family(path: str, id: str) -> list[SessionRow]:
    """The session with its descendants, and its parent."""

    def find(db: Database) -> list[SessionRow]:
        found, seen = [db.session(id)], {id}
        for row in found:
            children = [child for child in db.sessions("parent_id = ?", row.id) if child.id not in seen]
            seen.update(child.id for child in children)
            found += children
        return found + db.sessions("id = ?", found[0].parent or found[0].forked_from)

    return read(path, find)
