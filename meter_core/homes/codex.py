"""Codex keeps `sessions/YYYY/MM/DD/rollout-<time>-<thread id>[_<rollout id>].jsonl`.

A rewind starts another file of the same thread, and a fork a file of a new thread. Neither holds
any history: `history_base` points into the file that it goes on from.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from ..errors import LogError
from ..logs.json import decode
from ..logs.lines import lines_from, start_of
from ..values import Source
from .base import Home, Layout, Listing, Segment, entries

if TYPE_CHECKING:
    from ..readers.codex.records import HistoryBase, SessionMeta

_ROLLOUT = re.compile(r"rollout-(\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d)-([^_.]+)(?:_([^.]+))?\.jsonl(\.zst)?")


class Rollout(Struct, frozen=True, order=True):
    thread: str
    rollout: str  # Empty for a thread's first file. These ids sort by time, whatever the time zone does.
    compressed: bool
    path: str


class CodexHome(Home):
    agent = "codex"

    def sessions(self, root: Path, folders: Iterable[str] | None = None) -> Iterator[Listing]:
        newest = {one.thread: one for one in _rollouts(root / "sessions", depth=3)}
        for one in newest.values():
            yield from self.listing(one.thread, one.path)

    def relatives(self, source: Source) -> Iterator[Listing]:
        for one in {one.thread: one for one in _beside(source)}.values():
            yield from self.listing(one.thread, one.path)

    def layout(self, source: Source) -> Layout:
        name = _ROLLOUT.fullmatch(Path(source.path).name) if source.member is None else None
        head = _head(source) if name is None else None
        if name is None and (head is None or head.payload.history_base is None):
            return Layout((Segment(source),))
        files = _beside(source)
        own = [Source(one.path) for one in files if name and one.thread == name[2]]
        segments: list[Segment] = []
        missing = _chain(own or [source], files, segments)
        return Layout(tuple(segments), missing=missing)

    def log_in(self, folder: Path) -> Source | None:
        return None


def _chain(own: list[Source], files: list[Rollout], segments: list[Segment], depth: int = 0) -> str | None:
    """Adds a thread's files, after the history that they rest on. Returns what is missing of that."""
    missing = None
    for source in own:
        head = _head(source)
        base = head.payload.history_base if head else None
        start = None
        if head and base:
            if not segments and base.thread_id != head.payload.id and depth < 100:
                missing = _chain(_parent_files(base, head, files), files, segments, depth + 1)
                segments[:] = [replace(segment, inherited=True) for segment in segments]
            start = _locate(base, segments)
            if start is None:
                missing = f"the earlier history, in thread {base.thread_id}, is not there"
            elif segments[-1].inherited and start[0] == len(segments) - 1 and segments[-1].stop is None:
                segments[-1] = replace(segments[-1], stop=start[1])
        segments.append(Segment(source, base=start))
    return missing


def _parent_files(base: "HistoryBase", fork: "SessionMeta", files: list[Rollout]) -> list[Source]:
    thread = next((one.thread for one in files if base.thread_id in (one.thread, one.rollout)), None)
    sources = [Source(one.path) for one in files if one.thread == thread]
    born = fork.payload.timestamp or "~"
    return [one for one in sources if (head := _head(one)) and (head.payload.timestamp or "") <= born]


def _locate(base: "HistoryBase", segments: list[Segment]) -> tuple[int, int] | None:
    """The segment that a base points into, and how many of its records it takes."""
    # Ordinals survive a change of line endings or spacing, which byte offsets do not.
    index, end = len(segments) - 1, base.end_ordinal_exclusive
    while end and index >= 0 and (head := _head(segments[index].source)) and head.ordinal is not None:
        if head.ordinal < end:
            return index, end - head.ordinal
        index = earlier[0] if (earlier := segments[index].base) else -1
    # A thread can have several files. The one meant has a line that ends at the offset.
    named = [at for at, one in enumerate(segments) if f"{base.thread_id}." in Path(one.source.path).name]
    for index in (*named, *reversed(range(len(segments)))):
        ends = accumulate(len(line) for _, line in lines_from(start_of(segments[index].source)))
        if count := next((at for at, size in enumerate(ends, 1) if size == base.end_byte_offset), None):
            return index, count
    return None


def _head(source: Source) -> "SessionMeta | None":
    from ..readers.codex.records import META

    try:
        return decode(next(line for _, line in lines_from(start_of(source), 1 << 15) if line.strip()), META)
    except (LogError, ValueError, StopIteration):
        return None


def _beside(source: Source) -> list[Rollout]:
    parents = Path(source.path).parents
    in_home = len(parents) > 3 and parents[3].name == "sessions"
    return _rollouts(parents[3], depth=3) if in_home else _rollouts(parents[0], depth=0)


def _rollouts(folder: Path, depth: int) -> list[Rollout]:
    """In order, and without the compressed copy of a file that is also there plain."""
    found = entries(folder)
    for _ in range(depth):
        found = [inner for entry in found for inner in entries(entry.path)]
    named = ((_ROLLOUT.fullmatch(entry.name), entry.path) for entry in found)
    files = sorted(Rollout(name[2], name[3] or "", bool(name[4]), path) for name, path in named if name)
    return sorted({(one.thread, one.rollout): one for one in reversed(files)}.values())
