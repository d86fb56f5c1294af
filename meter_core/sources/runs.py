"""Decompresses runs of small frames on another core, while the caller folds the run before.

A log has a frame for each write. zstandard takes the GIL back after each, which leaves a second
thread nothing to gain; cramjam does a whole run in one call. This is only a short cut: at anything
unusual it stops, and `Frames` goes on from there one frame at a time.
"""

from collections.abc import Iterator
from contextlib import suppress
from mmap import ACCESS_COPY, mmap
from threading import Thread

from zstandard import FRAME_HEADER, ZstdError, frame_header_size

from .files import Read

RUN = 1 << 18
ROOM = 16 * RUN  # For a run's text.
FEWEST_FRAMES = 8


def decompressed(read: Read, start: int) -> Iterator[tuple[int, bytes]]:
    """Yields where each run ends, and its text."""
    coming = _begin(read, start, None)
    spare = None
    while coming is not None:
        run, coming = coming, _begin(read, coming.end, spare)
        run.join()
        if run.size is None:
            return
        spare = run.room
        yield run.end, run.room[: run.size]


class _Run(Thread):
    def __init__(self, frames: bytes, end: int, room: mmap) -> None:
        super().__init__(daemon=True)
        self.frames, self.end, self.room = frames, end, room
        self.size: int | None = None

    def run(self) -> None:
        import cramjam

        with suppress(cramjam.DecompressionError):
            self.size = cramjam.zstd.decompress_into(self.frames, self.room)


def _begin(read: Read, start: int, room: mmap | None) -> _Run | None:
    data = read(start, RUN)
    ends = list(_frame_ends(data)) if len(data) == RUN else []
    if len(ends) < FEWEST_FRAMES:
        return None
    run = _Run(data[: ends[-1]], start + ends[-1], room or mmap(-1, ROOM, access=ACCESS_COPY))
    run.start()
    return run


def _frame_ends(data: bytes) -> Iterator[int]:
    """Walks the block headers of the whole frames at the start of `data` (RFC 8878, section 3.1.1)."""
    at = 0
    with suppress(IndexError, ZstdError):
        while data.startswith(FRAME_HEADER, at):
            checksum = data[at + 4] & 4
            at += frame_header_size(data[at : at + 18])
            last = 0
            while not last:
                block = data[at] | data[at + 1] << 8 | data[at + 2] << 16
                last, is_one_byte_repeated = block & 1, block & 6 == 2
                at += 3 + (1 if is_one_byte_repeated else block >> 3)
            at += checksum
            if at <= len(data):
                yield at
