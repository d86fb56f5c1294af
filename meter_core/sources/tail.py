"""Follows one file, and notices when bytes that were already read have changed.

A checksum is kept for each block read. Every look checks the first block, the last two and a few
others in rotation, so its work is the same at any file size. A change that leaves the size as it
was is checked in full.
"""

from collections.abc import Iterator
from copy import copy
from pathlib import Path

from msgspec import Struct

from ..model.digest import digest
from ..model.identity import Place, Problem, Source
from .files import Read, reading, status
from .lines import Lines, lines_from, start_of
from .records import Batch, Records, RewrittenError

BLOCK = 1 << 16
ROTATED = 4
HEAD_BYTES = 1 << 13


class Proof(Struct, frozen=True):
    """The checksums of a file's first bytes."""

    source: Source
    size: int
    sums: tuple[int, ...]

    def holds(self) -> bool:
        block = memoryview(bytearray(BLOCK))
        with Path(self.source.path).open("rb", buffering=0) as file:
            sizes = (min(BLOCK, self.size - start) for start in range(0, self.size, BLOCK))
            return all(
                file.readinto(block[:size]) == size and digest(block[:size]) == wanted
                for size, wanted in zip(sizes, self.sums, strict=True)
            )


class Tail(Records):
    ends_at_rest = True

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._size = 0
        self._lines = Lines(start_of(source))
        self._stamp: tuple[int, int] | None = None
        self._sums: list[int] = []
        self._summed = 0
        self._open_block = b""
        self._next = 0
        self._unchecked = 0  # Blocks not checked since the file last changed.

    @property
    def done(self) -> float:
        return min(1.0, self._lines.offset / (self._size or 1))

    def stamp(self) -> object:
        found = status(self.source)
        return found.st_size, found.st_mtime_ns, found.st_ctime_ns

    def head(self) -> Iterator[bytes]:
        return (line for _, line in lines_from(start_of(self.source), HEAD_BYTES) if line.strip())

    def fetch(self, place: Place) -> bytes:
        for number, line in lines_from(place.span):
            if number == place.line:
                return line
        raise LookupError

    def all(self) -> Iterator[bytes]:
        return (line for _, line in lines_from(start_of(self.source)))

    def new(self) -> Iterator[Batch | Problem]:
        found = status(self.source)
        stamp = (found.st_ino, found.st_ctime_ns + found.st_mtime_ns)
        changed = stamp != self._stamp or found.st_size != self._size
        if not changed and not self._unchecked:
            return
        with reading(self.source) as read:
            if self._stamp is not None:
                if changed and self.source.member is not None:
                    raise RewrittenError
                grown = stamp[0] == self._stamp[0] and found.st_size > self._size
                self._check(read, everything=changed and not grown)
            if changed:
                self._size = found.st_size
                yield from self._lines.read(lambda offset, size: self._summing(read, offset, size))
                self._stamp = stamp
                self._unchecked = len(self._sums) if self.source.member is None else 0

    def check(self) -> None:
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
            if digest(read(block * BLOCK, size)) != self._sums[block]:
                raise RewrittenError

    def _summing(self, read: Read, offset: int, size: int) -> bytes:
        data = read(offset, size)
        new = memoryview(data)[max(0, self._summed - offset) :]
        if new and not self._open_block and (begun := self._summed % BLOCK):  # It is not stored.
            self._open_block = read(self._summed - begun, begun)
        while new:
            room = BLOCK - self._summed % BLOCK
            if room == BLOCK:
                self._sums.append(0)
            piece, new = new[:room], new[room:]
            block = self._open_block + piece if self._open_block else piece
            self._sums[-1] = digest(block)
            self._open_block = b"" if len(piece) == room else bytes(block)
            self._summed += len(piece)
        return data

    def proof(self) -> Proof:
        return Proof(self.source, self._summed, tuple(self._sums))

    @property
    def at_rest(self) -> bool:
        return self.source.member is None and self._lines.at_rest

    def before(self, batch: Batch) -> Tail | None:
        if batch.first != batch.span.line or not batch.lines[0]:  # An empty one has just been reported.
            return None
        earlier = copy(self)
        earlier._lines = Lines(batch.span)
        return earlier

    def resume(self) -> bool:
        if (found := status(self.source)).st_size < self._summed or not self.proof().holds():
            return False
        self._stamp = (found.st_ino, 0)  # It may be a copy.
        return True

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_open_block": b"", "_size": -1}  # As if it has grown by the next look.
