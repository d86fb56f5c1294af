"""The names of Codex's log files, and where they are."""

import os
import re
from pathlib import Path

from msgspec import Struct

from ...model.identity import Source
from ...sources.throttle import Recent
from ..home import entries

_ID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"  # Strict, so that a copy made by hand is no rewind.
ROLLOUT = re.compile(rf"rollout-\d{{4}}-\d\d-\d\dT\d\d-\d\d-\d\d-({_ID})(?:_({_ID}))?\.jsonl(\.zst)?")


class Rollout(Struct, frozen=True, order=True):
    thread: str
    rollout: str  # Empty for a thread's first file. These ids sort by time, whatever the time zone does.
    compressed: bool
    path: str


Threads = dict[str, list[Rollout]]  # Each thread's files, in order.


def root_of(source: Source) -> Path | None:
    parents = Path(source.path).parents
    if len(parents) > 4 and parents[3].name == "sessions":
        return parents[4]
    return parents[1] if parents[0].name == "archived_sessions" else None


def beside(source: Source) -> Threads:
    root = root_of(source)
    return in_home(root) if root else _in_folder(Path(source.path).parent)


@Recent
def in_home(root: Path) -> Threads:
    found = entries(root / "sessions")
    for _ in ("year", "month", "day"):
        found = [inner for entry in found for inner in entries(entry.path)]
    return _threads([*found, *entries(root / "archived_sessions")])


@Recent
def _in_folder(folder: Path) -> Threads:
    return _threads(entries(folder))


def _threads(found: list[os.DirEntry[str]]) -> Threads:
    """Without the compressed copy of a file that is also there plain."""
    named = ((ROLLOUT.fullmatch(entry.name), entry.path) for entry in found)
    threads: Threads = {}
    for one in sorted(Rollout(name[1], name[2] or "", bool(name[3]), path) for name, path in named if name):
        files = threads.setdefault(one.thread, [])
        if not files or files[-1].rollout != one.rollout:
            files.append(one)
    return threads
