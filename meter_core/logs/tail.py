"""Follows one file, and notices when bytes that were already read have changed.

A checksum is kept for each block read. Every look checks the first block, the last two and a few
others in rotation, so its work is the same at any file size. A change that leaves the size as it
was is checked in full.
"""

from collections.abc import Iterator
from zlib import crc32

from ..values import Problem, Source
from .files import Read, reading, status
from .lines import Batch, Lines, RewrittenError, start_of

BLOCK = 1 << 16
ROTATED = 4


class Tail:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.size = 0
        self._lines = Lines(start_of(source))
        self._stamp: tuple[int, int] | None = None
        self._sums: list[int] = []
        self._summed = 0
        self._next = 0
        self._unchecked = 0  # Blocks not checked since the file last changed.

    @property
    def offset(self) -> int:
        return self._lines.offset

    def read(self) -> Iterator[Batch | Problem]:
        """Yields what is new. Raises RewrittenError if what came before is no longer there."""
        found = status(self.source)
        stamp = (found.st_ino, found.st_ctime_ns + found.st_mtime_ns)
        changed = stamp != self._stamp or found.st_size != self.size
        if not changed and not self._unchecked:
            return
        with reading(self.source) as read:
            if self._stamp is not None:
                if changed and self.source.member is not None:
                    raise RewrittenError
                grown = stamp[0] == self._stamp[0] and found.st_size > self.size
                self._check(read, everything=changed and not grown)
            if changed:
                self.size = found.st_size
                yield from self._lines.read(lambda offset, size: self._summing(read, offset, size))
                self._stamp = stamp
                self._unchecked = len(self._sums) if self.source.member is None else 0

    def check(self) -> None:
        """Raises RewrittenError if what was read is no longer there."""
        status(self.source)
        with reading(self.source) as read:
            self._check(read, everything=False)

    def _check(self, read: Read, everything: bool) -> None:
        count = len(self._sums)
        rotated = [(self._next + step) % count for step in range(min(ROTATED, count))]
        self._next += len(rotated)
        self._unchecked = max(0, self._unchecked - ROTATED)
        for block in range(count) if everything else {*range(count)[:1], *range(count)[-2:], *rotated}:
            size = min(BLOCK, self._summed - block * BLOCK)
            if crc32(read(block * BLOCK, size)) != self._sums[block]:
                raise RewrittenError

    def _summing(self, read: Read, offset: int, size: int) -> bytes:
        data = read(offset, size)
        new = memoryview(data)[max(0, self._summed - offset) :]
        while new:
            room = BLOCK - self._summed % BLOCK
            if room == BLOCK:
                self._sums.append(0)
            self._sums[-1] = crc32(new[:room], self._sums[-1])
            self._summed += len(new[:room])
            new = new[room:]
        return data
