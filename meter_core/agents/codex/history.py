"""The files that a session's history is in.

A rewind starts another file of the same thread, and a fork a file of a new thread. Neither holds
any history: `history_base` points into the file that it goes on from.
"""

from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ...errors import LogError
from ...model.identity import Source
from ...sources.files import status
from ...sources.json import decode
from ...sources.tail import Tail
from ..home import Layout, Segment
from .rollouts import Threads

if TYPE_CHECKING:
    from .records import HistoryBase, SessionMeta


def with_history(own: list[Source], threads: Threads) -> Layout:
    """A thread's files, after those of the threads that it was forked from."""
    segments: list[Segment] = []
    missing = None
    for generation, sources in reversed(list(enumerate(_lineage(own, threads)))):
        for source in sources:
            head, start = head_of(source), None
            if head and (base := head.payload.history_base):
                start = _locate(base, segments)
                if start is None:
                    missing = f"the earlier history, in thread {base.thread_id}, is not there"
                elif source == sources[0] and start[0] == len(segments) - 1:
                    segments[-1] = replace(segments[-1], stop=start[1])  # The parent went on without it.
            segments.append(Segment(source, inherited=generation > 0, base=start))
    return Layout(tuple(segments), missing=missing)


def head_of(source: Source) -> SessionMeta | None:
    from .records import META

    try:
        return decode(next(Tail(source).head()), META)
    except LogError, ValueError, StopIteration:
        return None


def _lineage(sources: list[Source], threads: Threads) -> Iterator[list[Source]]:
    """The thread's own files, then its parent's as they were at the fork, and so on."""
    seen = set()  # The files may point in a circle.
    while sources:
        yield sources
        fork = head_of(sources[0])
        if fork is None or (base := fork.payload.history_base) is None:
            return
        seen.add(fork.payload.id)
        # A base can name a later file of a thread, by that file's own id.
        files = threads.get(base.thread_id) or next(
            (files for files in threads.values() if any(one.rollout == base.thread_id for one in files)), []
        )
        born = fork.payload.timestamp or "~"
        parent = [Source(one.path) for one in files if one.thread not in seen]
        sources = [one for one in parent if (head := head_of(one)) and (head.payload.timestamp or "") <= born]


def _locate(base: HistoryBase, segments: list[Segment]) -> tuple[int, int] | None:
    """The segment that a base points into, and how many of its records it takes."""
    if not any(_is_named(one.source, base.thread_id) for one in segments):
        return None
    # Ordinals survive a change of line endings or spacing, which byte offsets do not.
    index, end = len(segments) - 1, base.end_ordinal_exclusive
    while end and index >= 0 and (head := head_of(segments[index].source)) and head.ordinal is not None:
        if head.ordinal < end:
            taken = end - head.ordinal
            return (index, taken) if _reaches(segments[index].source, taken, base) else None
        index = earlier[0] if (earlier := segments[index].base) else -1
    # A thread can have several files. The one meant has a line that ends at the offset.
    named = [at for at, one in enumerate(segments) if f"{base.thread_id}." in Path(one.source.path).name]
    for index in (*named, *reversed(range(len(segments)))):
        ends = accumulate(map(len, Tail(segments[index].source).all()))
        if count := next((at for at, size in enumerate(ends, 1) if size == base.end_byte_offset), None):
            return index, count
    return None


def _is_named(source: Source, id: str) -> bool:
    return id in Path(source.path).name or bool((head := head_of(source)) and head.payload.id == id)


def _reaches(source: Source, count: int, base: HistoryBase) -> bool:
    """An early copy of the file does not. Its size mostly spares counting its records."""
    if base.end_byte_offset and status(source).st_size >= base.end_byte_offset:
        return True
    return any(number >= count for number, _ in enumerate(Tail(source).all(), 1))
