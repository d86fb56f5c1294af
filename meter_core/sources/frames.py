"""Decompresses a growing series of zstd frames.

- Nothing of a frame is released before its end, where its checksum is.
- A half-written frame waits, unless a whole one follows it: then it is damage.
- After damage, reading goes on at the next magic number. One stretch of damage is one problem.
"""

from collections.abc import Iterator
from compression.zstd import ZstdDecompressor, ZstdError
from sys import maxsize

from ..model.identity import Problem
from . import limits, runs
from .files import Read

MAGIC = b"\x28\xb5\x2f\xfd"
SKIPPABLE = b"\x2a\x4d\x18"  # Follows the first byte of a frame that holds no text.
SLICE = 4096  # Of input. What follows a frame's end in it is copied, and most frames are small.
BLOCK = 1 << 17  # A torn frame cannot swallow more than one block of what follows it without an error.
# Which of these it looks like depends on how much follows it, so they are not told apart.
_DAMAGED = "a zstd frame is cut short, corrupt or fails its checksum"


class _TornError(Exception):
    """The file ends inside the frame."""


class _TooLargeError(Exception):
    pass


def is_compressed(start: bytes) -> bool:
    return start.startswith(MAGIC) or start[1:4] == SKIPPABLE


class Frames:
    def __init__(self, offset: int, read_size: int) -> None:
        self.offset = offset  # Of the first byte that has not been dealt with.
        self._read_size = read_size
        self._skipping = False
        self._held = b""
        self._held_at = 0
        self._end = 0  # Of the frame last decompressed.

    def read(self, read: Read) -> Iterator[tuple[int, bytes] | Problem]:
        """Yields the text of whole frames, with the offset of the first of them."""
        careful_until = 0 if self._read_size >= runs.RUN else maxsize
        while True:
            if self.offset >= careful_until and not self._skipping:
                for end, run in runs.decompressed(read, self.offset):
                    start, self.offset = self.offset, end
                    yield start, run
                careful_until = self.offset + runs.RUN
            start = self.offset
            if not self._slice(read, start):
                break
            try:
                text = self._whole(read, start)
            except _TornError:
                if not self._frame_follows(read, start):
                    break
                cause = _DAMAGED
            except _TooLargeError:
                cause = f"a zstd frame expands past the limit of {limits.FRAME_BYTES // limits.MIB} MiB"
            except ZstdError as error:
                cause = _DAMAGED if is_compressed(read(start, 4)) else "junk between frames"
                if "too much memory" in str(error):
                    cause = "a zstd frame asks for a window over the limit of 128 MiB"
            else:
                self._skipping = False
                self.offset = self._end
                if text is None:
                    yield from ((start, piece) for piece in self._pieces(read, start))
                else:
                    yield start, text
                continue
            if not self._skipping:
                self._skipping = True
                yield Problem(cause, offset=start)
            self.offset = self._next_magic(read, start + 1)
        self._held = b""

    def _whole(self, read: Read, start: int) -> bytes | None:
        """Checks a frame to its end. Returns its text, or None if that is too large to hold."""
        kept: list[bytes] = []
        size = 0
        for piece in self._pieces(read, start):
            size += len(piece)
            if size <= limits.FRAME_MEMORY:
                kept.append(piece)
            elif size > limits.FRAME_BYTES:
                raise _TooLargeError
        return b"".join(kept) if size <= limits.FRAME_MEMORY else None

    def _pieces(self, read: Read, at: int) -> Iterator[bytes]:
        frame = ZstdDecompressor()
        while not frame.eof:
            data = b""
            if frame.needs_input and not (data := self._slice(read, at)):
                raise _TornError
            at += len(data)
            yield frame.decompress(data, max_length=limits.MIB)
        self._end = at - len(frame.unused_data)

    def _slice(self, read: Read, at: int) -> bytes:
        start = at - self._held_at
        if not 0 <= start < len(self._held):
            self._held, self._held_at, start = read(at, self._read_size), at, 0
        return self._held[start : start + SLICE]

    def _next_magic(self, read: Read, at: int) -> int:
        """The offset of the next magic number, or else of the last bytes, which may begin one."""
        while len(data := self._slice(read, at)) >= len(MAGIC) or len(data := read(at, SLICE)) >= len(MAGIC):
            if (found := data.find(MAGIC)) >= 0:
                return at + found
            at += len(data) - len(MAGIC) + 1
        return at

    def _frame_follows(self, read: Read, start: int) -> bool:
        end = self._held_at + len(self._held)
        at = max(start, end - 2 * BLOCK)
        while (at := self._next_magic(read, at + 1)) + len(MAGIC) <= end:
            try:
                self._whole(read, at)
            except _TornError, _TooLargeError, ZstdError:
                continue
            return True
        return False
