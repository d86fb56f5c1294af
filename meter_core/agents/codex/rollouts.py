"""The names of Codex's log files, and where they are."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from io import FileIO
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from msgspec import Struct

from ...model.identity import Source
from ...sources.frames import is_compressed
from ...sources.survey import Survey
from ..home import entries, folders_under

ID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"  # Strict, so that a copy made by hand is no rewind.
ROLLOUT = re.compile(rf"rollout-\d{{4}}-\d\d-\d\dT\d\d-\d\d-\d\d-({ID})(?:_({ID}))?\.jsonl(\.zst)?")


class Rollout(Struct, frozen=True, order=True, gc=False):
    thread: str
    rollout: str  # Empty for a thread's first file. These ids sort by time, whatever the time zone does.
    compressed: bool
    path: str


type Threads = dict[str, list[Rollout]]  # Each thread's files, in order.
OPENING_BYTES = 2048
_known: dict[Path, tuple[Survey, Threads]] = {}
_openings: dict[str, bytes] = {}


def root_of(source: Source) -> Path | None:
    parents = Path(source.path).parents
    if len(parents) > 4 and parents[3].name == "sessions":
        return parents[4]
    return parents[1] if parents[0].name == "archived_sessions" else None


def beside(source: Source, urgent: bool = False) -> Threads:
    root = root_of(source)
    return in_home(root, urgent) if root else _listed(Path(source.path).parent, False, urgent)


def in_home(root: Path, urgent: bool = False) -> Threads:
    """Unless it is `urgent`, the answer can be a moment old."""
    return _listed(root, True, urgent)


def shelves(root: Path) -> list[str]:
    """Where a change shows. A new file goes to today's folder, so years of others need no watching."""
    months = folders_under(str(root / "sessions"), 2)
    today = root / "sessions" / date.today().strftime("%Y/%m/%d")
    last_days = sorted(entry.path for entry in entries(max(months)))[-3:]  # The agent's zone may be another.
    return [*months, *last_days, str(today), str(root / "archived_sessions")]


def _all_folders(root: Path) -> list[str]:
    return [*folders_under(str(root / "sessions"), 3), str(root / "archived_sessions")]


def _listed(top: Path, is_home: bool, urgent: bool) -> Threads:
    survey, threads = _known.get(top) or (Survey(), {})
    if survey.due(urgent):
        with survey.taking(shelves(top) if is_home else [str(top)]):
            folders = _all_folders(top) if is_home else [str(top)]
            threads = _threads(entry for folder in folders for entry in entries(folder))
        _known[top] = (survey, threads)
    return threads


def opening(path: str) -> bytes | None:
    """The start of a log, to rule it out without reading its first record, which is long. None if unknown."""
    if path not in _openings:
        try:
            with FileIO(path) as file:
                data = file.read(OPENING_BYTES)
        except OSError:
            return None
        if is_compressed(data):
            return None
        if (end := data.find(b'instructions":')) < 0 and (end := data.find(b"}\n")) < 0:
            return None
        _openings[path] = data[:end]
    return _openings[path]


def _threads(found: Iterable[os.DirEntry[str]]) -> Threads:
    """With only one of each file's copies."""
    threads: Threads = {}
    for entry in found:
        if name := ROLLOUT.fullmatch(entry.name):
            one = Rollout(name[1], name[2] or "", bool(name[3]), entry.path)
            threads.setdefault(one.thread, []).append(one)
    for files in threads.values():
        if len(files) > 1:
            files[:] = [
                max(copies, key=_freshness) for _, copies in groupby(sorted(files), attrgetter("rollout"))
            ]
    return threads


def _freshness(copy: Rollout) -> tuple[bool, int, bool]:
    """A plain file comes before a compressed one, a longer before a shorter, and any before the archived."""
    size = 0
    with suppress(OSError):
        size = Path(copy.path).stat().st_size
    return not copy.compressed, size, "archived_sessions" not in copy.path
