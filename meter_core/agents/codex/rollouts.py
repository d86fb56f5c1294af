"""The names of Codex's log files."""

import re
from pathlib import Path

from msgspec import Struct

from ...model.identity import Source
from ..home import entries

ROLLOUT = re.compile(r"rollout-(\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d)-([^_.]+)(?:_([^.]+))?\.jsonl(\.zst)?")


class Rollout(Struct, frozen=True, order=True):
    thread: str
    rollout: str  # Empty for a thread's first file. These ids sort by time, whatever the time zone does.
    compressed: bool
    path: str


def beside(source: Source) -> list[Rollout]:
    parents = Path(source.path).parents
    in_home = len(parents) > 3 and parents[3].name == "sessions"
    return rollouts(parents[3], depth=3) if in_home else rollouts(parents[0], depth=0)


def rollouts(folder: Path, depth: int) -> list[Rollout]:
    """In order, and without the compressed copy of a file that is also there plain."""
    found = entries(folder)
    for _ in range(depth):
        found = [inner for entry in found for inner in entries(entry.path)]
    named = ((ROLLOUT.fullmatch(entry.name), entry.path) for entry in found)
    files = sorted(Rollout(name[2], name[3] or "", bool(name[4]), path) for name, path in named if name)
    return sorted({(one.thread, one.rollout): one for one in reversed(files)}.values())
