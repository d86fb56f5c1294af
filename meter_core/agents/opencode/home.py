"""OpenCode keeps the sessions of all projects in `opencode.db`. A source's member is the session's id.

Whatever needs SQLite is imported late, so that users of other agents do not wait for it.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ...errors import LogError
from ...model.identity import Source
from ...sources.records import Records
from ..home import Home, Layout, Listing, Segment, entries, folder_key

DATABASE_VARIABLE = "OPENCODE_DB"
_DATABASE = re.compile(r"opencode(-[\w.-]+)?\.db")  # Unofficial builds add their channel.
_PATH = re.compile(r"(.*?\.(?:db|sqlite3?))(?::([^:/\\]+))?|(.*):(ses_\w+)", re.S)


class OpenCodeHome(Home):
    agent, variable, default = "opencode", "XDG_DATA_HOME", ".local/share"

    def root(self) -> Path:
        return super().root() / "opencode"

    def sessions(self, root: Path, folders: Iterable[str] | None = None) -> Iterator[Listing]:
        wanted = None if folders is None else {folder_key(folder) for folder in folders}
        for path in _databases(root):
            from .sessions import every

            try:
                yield from (
                    row.listing(path)
                    for row in every(path)
                    if wanted is None or folder_key(row.cwd) in wanted
                )
            except LogError as error:
                for one in super().listing(Path(path).name, path):
                    yield Listing(self.agent, one.id, Source(path, ""), one.modified, one.size, str(error))

    def shelves(self, root: Path, folders: Iterable[str] | None = None) -> Iterable[str]:
        return [str(root), *(one for path in _databases(root) for one in (path, f"{path}-wal"))]

    def family_shelves(self, source: Source) -> Iterable[str]:
        return [source.path, f"{source.path}-wal"]

    def relatives(self, source: Source) -> Iterator[Listing]:
        from .sessions import family

        return (row.listing(source.path) for row in family(source.path, source.member or ""))

    def listing(self, id: str, path: str) -> Iterator[Listing]:
        from .sessions import one

        with suppress(LogError):
            yield one(path, id).listing(path)

    def holds(self, source: Source) -> bool:
        return any(self.listing(source.member or "", source.path))

    def layout(self, source: Source) -> Layout:
        return Layout((Segment(source),))

    def log_in(self, folder: Path) -> Source | None:
        return self.named(str(path)) if (path := folder / "opencode.db").is_file() else None

    def named(self, path: str) -> Source | None:
        """`DATABASE:ID`; or a database alone, for its newest session that is no subagent."""
        found = _PATH.fullmatch(path)
        if found is None or not Path(database := found[1] or found[3]).is_file():
            return None
        if id := found[2] or found[4]:
            return Source(database, id)
        from .sessions import every

        newest = max(every(database), key=lambda row: (row.parent is None, row.updated), default=None)
        if newest is None:
            raise LogError(f"the database {database} holds no session")
        return Source(database, newest.id)

    def records(self, source: Source) -> Records | None:
        if source.member is None or ".jsonl" in source.member:  # That is a log in a ZIP.
            return None
        from .stream import Stream

        return Stream(source)


def _databases(root: Path) -> list[str]:
    if chosen := os.environ.get(DATABASE_VARIABLE, "").strip():
        return [str(root / chosen)] if (root / chosen).exists() else []
    return sorted(entry.path for entry in entries(root) if _DATABASE.fullmatch(entry.name))
