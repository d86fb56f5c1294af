"""What is common to the agents' homes."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import ClassVar

from msgspec import Struct

from ..model.identity import Source
from ..sources.files import status
from ..sources.records import Records

_AFTER_THE_ID = re.compile(r"[. (]|[-_](?:copy|backup|bak|old)\b")


class Listing(Struct, frozen=True):
    """A session as its file's name and status describe it."""

    agent: str
    id: str
    source: Source
    modified: int  # Epoch milliseconds.
    size: int  # Or any count that rises as it is written.
    error: str | None = None  # It stands for a whole store of sessions, which cannot be read.


class Segment(Struct, frozen=True):
    """One file of a session."""

    source: Source
    inherited: bool = False
    copies: int = 0  # How many of its first records are a parent's, where it does not say so itself.
    stop: int | None = None  # How many of its records count, if not all.
    base: tuple[int, int] | None = None  # Its context starts from an earlier segment's first records.


class Layout(Struct, frozen=True):
    """The files of a session. Only the last segment and the side file still grow."""

    segments: tuple[Segment, ...]
    side: Source | None = None
    home: str | None = None
    missing: str | None = None  # What is lacking of its earlier history.
    supersedes: bool = False  # The file that was asked for is an older form of these.

    @property
    def size(self) -> int:
        """In bytes, as they are on disk now."""
        return sum(status(one.source).st_size for one in self.segments)


class Home(ABC):
    agent: ClassVar[str]
    variable: ClassVar[str]  # Of the environment, which names the home.
    default: ClassVar[str]  # Under the user's own home.

    def root(self) -> Path:
        given = os.environ.get(self.variable, "").strip()
        return Path(given).expanduser().absolute() if given else Path.home() / self.default

    @abstractmethod
    def sessions(self, root: Path, folders: Iterable[str] | None = None) -> Iterator[Listing]:
        """The sessions under a home. Given working folders, it may leave out those of others."""

    @abstractmethod
    def relatives(self, source: Source) -> Iterator[Listing]:
        """The logs that could be this one's parent or descendants, found from its own path."""

    @abstractmethod
    def layout(self, source: Source) -> Layout: ...

    @abstractmethod
    def log_in(self, folder: Path) -> Source | None:
        """The log of a session's own folder."""

    @abstractmethod
    def shelves(self, root: Path, folders: Iterable[str] | None = None) -> Iterable[str]:
        """The few folders or files of which one changes when `sessions` gains one."""

    def family_shelves(self, source: Source) -> Iterable[str]:
        """The same for `relatives`."""
        return [str(Path(source.path).parent)]

    def moved_to(self, source: Source, cwd: str) -> str | None:
        """The working folder that a session has now, if that is not the one that it began in."""
        return None

    def records(self, source: Source) -> Records | None:
        """The records of a session in a store of this agent's own, if it is in one."""
        return None

    def holds(self, source: Source) -> bool:
        """Whether such a store still has that session."""
        return False

    def named(self, path: str) -> Source | None:
        """The session that a path means, if it is that of such a store."""
        return None

    def title(self, source: Source) -> str | None:
        """A session's title, where that is kept beside its log."""
        return None

    def listing(self, id: str, path: str) -> Iterator[Listing]:
        """The listing of a file, unless it has gone."""
        try:
            found = os.stat(path)  # noqa: PTH116 (a Path costs more than the call, and there are thousands)
        except OSError:
            return
        yield Listing(self.agent, id, Source(path), found.st_mtime_ns // 10**6, found.st_size)


def entries(folder: str | Path) -> list[os.DirEntry[str]]:
    """A folder that is missing or unreadable is empty."""
    try:
        with os.scandir(folder) as found:
            return list(found)
    except OSError:
        return []


def logs_among(found: list[os.DirEntry[str]]) -> list[os.DirEntry[str]]:
    """Without the copies that people make beside them, such as `ID.bak.jsonl` and `ID (1).jsonl`."""
    logs = {entry.name: entry for entry in found if entry.name.endswith(".jsonl")}
    stems = {name: _AFTER_THE_ID.split(name)[0] + ".jsonl" for name in logs}
    return [entry for name, entry in logs.items() if stems[name] == name or stems[name] not in logs]


def folders_under(top: str, depth: int) -> list[str]:
    """It, and those down to that depth."""
    level = found = [top]
    for _ in range(depth):
        level = [entry.path for folder in level for entry in entries(folder) if entry.is_dir()]
        found = found + level
    return found


def folder_key(path: str) -> str:
    """The same for every spelling of a folder. Clients differ in the case of a drive letter."""
    path = os.path.normcase(os.path.normpath(path))
    return path[0].lower() + path[1:] if path[1:2] == ":" else path


def utf16_units(text: str) -> list[int]:
    return list(memoryview(text.encode("utf-16", "surrogatepass")[2:]).cast("H"))
