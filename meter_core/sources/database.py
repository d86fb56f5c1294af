"""Reading a SQLite database that another program writes, so that it never notices.

Each read is one short transaction on a connection of its own. One that stayed open would keep the writer
from tidying up when it exits. Even a read-only connection makes the write-ahead log and its index if they
are missing, so how the file is opened depends on which of them are there.
"""

import os
import sqlite3
from collections.abc import Callable, Container
from contextlib import closing
from pathlib import Path
from time import monotonic, sleep

from ..errors import LogError
from ..model.identity import Source
from .files import status
from .wal import has_commit

Connection = sqlite3.Connection
PATIENCE_SECONDS = 0.5
UNKNOWN_LAYOUT = "has a layout that this version of ctxtop does not know"

_SHARED = "mode=ro&readonly_shm=1"
_FILE_ALONE = "mode=ro&immutable=1"
_WITH_OWN_INDEX = f"mode=ro&vfs={'win32' if os.name == 'nt' else 'unix'}-none"  # As for a copy.
_PASSING = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL, sqlite3.SQLITE_READONLY)
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class DamagedError(LogError):
    pass


def read[T](path: str, tables: Container[str], work: Callable[[Connection], T]) -> T:
    """`work` sees one state of those tables, and no others. It may be called again. Raises LogError."""
    status(Source(path))
    real, deadline = os.path.realpath(path), monotonic() + PATIENCE_SECONDS
    while True:
        before, how = stamp(real), _how_to_open(real)
        try:
            result = _transact(real, how, tables, work)
            # Without locks, only a file that stood still was read in one state.
            if how == _SHARED or stamp(real) == before:
                return result
            code, cause = sqlite3.SQLITE_BUSY, ""
        except (sqlite3.Error, UnicodeError) as error:
            code, cause = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF, str(error)
        if monotonic() > deadline or (code not in _PASSING and stamp(real) == before):
            kind = DamagedError if code in _DAMAGED else LogError
            raise kind(f"the database {path} {_trouble(code, cause[:200])}")
        sleep(0.005)


def stamp(path: str) -> object:
    """Changes with every write, but up to a moment before its commit can be read."""
    return _file_stamp(path), _file_stamp(f"{path}-wal")


class Writes:
    """Says when a database is worth reading again.

    A commit shows a moment after its bytes are written, so one write is worth a few reads, ever further
    apart. To read at every call would not do: for root, opening a database is itself a file event.
    """

    SOON, SURELY = 0.05, 2.0

    def __init__(self, path: str) -> None:
        self._path = os.path.realpath(path)
        self._stamp: object = None
        self._seen = 0.0
        self._read_at = 0.0  # How long after that.

    @property
    def quiet_for(self) -> float:
        return monotonic() - self._seen

    def due(self) -> bool:
        if (now := stamp(self._path)) != self._stamp:
            self._stamp, self._seen, self._read_at = now, monotonic(), 0.0
        last, quiet = self._read_at, self.quiet_for
        if due := last < self.SOON or (last < self.SURELY and quiet >= 2 * last):
            self._read_at = quiet
        return due


def _file_stamp(path: str) -> tuple[int, int, int] | None:
    try:
        found = os.stat(path)  # noqa: PTH116 (polled)
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns


def _how_to_open(path: str) -> str:
    log, index, journal = (_file_stamp(f"{path}-{end}") for end in ("wal", "shm", "journal"))
    if (log and index) or (journal and not log):
        return _SHARED
    # On closing, SQLite would delete a log in which it had found nothing.
    return _WITH_OWN_INDEX if log and has_commit(f"{path}-wal") else _FILE_ALONE


def _transact[T](path: str, how: str, tables: Container[str], work: Callable[[Connection], T]) -> T:
    def authorise(action: int, table: str | None, *_: str | None) -> int:
        barred = action == sqlite3.SQLITE_READ and table != "sqlite_master" and table not in tables
        return sqlite3.SQLITE_DENY if barred else sqlite3.SQLITE_OK

    # SQLite must not wait for a lock: the writer may be deleting the files that `how` counts on.
    with closing(sqlite3.connect(f"{Path(path).as_uri()}?{how}", timeout=0, uri=True)) as connection:
        connection.text_factory = lambda data: data.decode(errors="replace")
        if how == _WITH_OWN_INDEX:
            connection.execute("pragma locking_mode = exclusive")  # Keeps the index in memory.
        connection.set_authorizer(authorise)
        connection.execute("begin")
        return work(connection)


def _trouble(code: int, cause: str) -> str:
    if code == sqlite3.SQLITE_READONLY:
        return "was left in the middle of a write; start its agent to mend it"
    if code in _PASSING:
        return "is locked by another program"
    if code in _DAMAGED:
        return f"is damaged ({cause})"
    if code in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_AUTH):
        return f"{UNKNOWN_LAYOUT} ({cause})"
    return f"cannot be read ({cause})"
