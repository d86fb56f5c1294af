"""Decompresses runs of small frames on another core, while the caller reads the runs before.

A log has a frame for each write. Python's zstd takes the GIL back after each, which leaves a second
thread nothing to gain; cramjam does a whole run in one call. This is only a short cut: at anything
unusual it stops, and `Frames` goes on from there one frame at a time.
"""

from collections.abc import Iterator
from compression.zstd import ZstdError, get_frame_size
from contextlib import suppress
from itertools import islice

from .files import Read

RUN = 1 << 17
FEWEST_FRAMES = 8
AHEAD = 2  # Runs. The worker waits for the GIL before and after each.


def decompressed(read: Read, start: int) -> Iterator[tuple[int, bytes]]:
    """Yields where each run ends, and its text."""
    runs = _runs(read, start)
    if len(ahead := list(islice(runs, AHEAD))) == AHEAD:
        from .worker import in_a_thread

        yield from in_a_thread(ahead, runs)


def _runs(read: Read, start: int) -> Iterator[tuple[int, bytes]]:
    while len(data := read(start, RUN)) == RUN and len(ends := list(_frame_ends(data))) >= FEWEST_FRAMES:
        start += ends[-1]
        yield start, data[: ends[-1]]


def _frame_ends(data: bytes) -> Iterator[int]:
    """Of the whole frames at the start of `data`."""
    end, view = 0, memoryview(data)
    with suppress(ZstdError):
        while True:
            yield (end := end + get_frame_size(view[end:]))
