"""A growing list that hands out immutable views of itself in constant time."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from operator import attrgetter
from typing import overload

CHUNK = 128
UNPACKED = 8  # The newest chunks are in use, and are never packed.


class Chunk[T]:
    """A run of rows. Packed, it takes a tenth of the memory, and only a few rows are `at_hand`."""

    __slots__ = ("_packed", "_rows", "at_hand", "length")

    def __init__(
        self, rows: tuple[T, ...] | None, at_hand: Mapping[int, T], packed: bytes | memoryview = b""
    ) -> None:
        self.at_hand = at_hand
        self.length = max(at_hand, default=-1) + 1  # The last row always is.
        self._rows = rows
        self._packed = packed

    @property
    def rows(self) -> tuple[T, ...]:
        """They stay unpacked, since what is looked at once is likely to be again."""
        self._rows = rows = self.passing()
        return rows

    def passing(self) -> tuple[T, ...]:
        """The same rows, for a reader that goes through all of history once."""
        if (rows := self._rows) is None:
            from .pickling import unpacked

            rows = unpacked(self._packed)
        return rows

    def as_bytes(self) -> bytes | memoryview:
        from .pickling import packed

        self._packed = self._packed or packed(self._rows)
        return self._packed

    def pack(self) -> None:
        with suppress(RecursionError):  # Its history is too tangled.
            self.as_bytes()
            self._rows = None

    def __getitem__(self, index: int) -> T:
        return self.at_hand[index] if index in self.at_hand else self.rows[index]


_rows_of = attrgetter("rows")


class Rows[T](Sequence[T]):
    """An immutable sequence. Its full chunks are shared with earlier and later views."""

    __slots__ = ("_chunks", "_tail")

    def __init__(self, chunks: tuple[Chunk[T], ...] = (), tail: tuple[T, ...] = ()) -> None:
        self._chunks = chunks
        self._tail = tail

    @property
    def chunks(self) -> tuple[Chunk[T], ...]:
        """The rows in runs. A run that is the same object as in an earlier view has not changed."""
        return (*self._chunks, Chunk(self._tail, dict(enumerate(self._tail))))

    def passing(self, start: int, stop: int) -> Iterator[T]:
        """A slice, which leaves packed what is packed."""
        return self._between(start, stop, Chunk.passing)

    def bisect(self, value: int, key: Callable[[T], int]) -> int:
        """The index of the first row whose key is not below the value. The keys must ascend."""
        at = self.chunk_with(value, key)
        if at < len(self._chunks) and key(self._chunks[at][0]) >= value:
            return at * CHUNK  # With no need to unpack it.
        run = self._chunks[at].rows if at < len(self._chunks) else self._tail
        return at * CHUNK + bisect_left(run, value, key=key)

    def chunk_with(self, value: int, key: Callable[[T], int]) -> int:
        """The index of that row's chunk."""
        return bisect_left(self._chunks, value, key=lambda chunk: key(chunk.at_hand[CHUNK - 1]))

    def _between(self, start: int, stop: int, rows_of: Callable[[Chunk[T]], Iterable[T]]) -> Iterator[T]:
        first = min(start // CHUNK, len(self._chunks))
        runs = chain(map(rows_of, self._chunks[first : -(-stop // CHUNK)]), [self._tail])
        return islice(chain.from_iterable(runs), start - first * CHUNK, max(start, stop) - first * CHUNK)

    def __len__(self) -> int:
        return len(self._chunks) * CHUNK + len(self._tail)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[T, ...]: ...
    def __getitem__(self, index: int | slice) -> T | tuple[T, ...]:
        if isinstance(index, slice):
            start, stop, step = index.indices(len(self))
            return tuple(self)[index] if step < 0 else tuple(self._between(start, stop, _rows_of))[::step]
        sealed = len(self._chunks) * CHUNK
        if index < 0:
            index = range(sealed + len(self._tail))[index]
        return self._tail[index - sealed] if index >= sealed else self._chunks[index // CHUNK][index % CHUNK]

    def __iter__(self) -> Iterator[T]:
        return self._between(0, len(self), _rows_of)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rows) and tuple(self) == tuple(other)

    def __repr__(self) -> str:
        return f"Rows({list(self)!r})"


class RowsBuilder[T]:
    __slots__ = ("_chunks", "_packed", "_tail", "_view", "count")

    def __init__(self) -> None:
        self._chunks: tuple[Chunk[T], ...] = ()
        self._packed = 0  # How many of them `pack` has seen to.
        self._tail: list[T] = []
        self._view: Rows[T] | None = None  # Until the next change.
        self.count = 0

    def append(self, row: T) -> None:
        if len(self._tail) == CHUNK:
            self._chunks += (self._sealed(self._tail),)
            self._tail = []
        self._tail.append(row)
        self._view = None
        self.count += 1

    def extend(self, rows: Sequence[T]) -> None:
        rest = [*self._tail, *rows]
        sealed = max(0, len(rest) - 1) // CHUNK * CHUNK
        self._chunks += tuple([self._sealed(rest[at : at + CHUNK]) for at in range(0, sealed, CHUNK)])
        self._tail, self._view = rest[sealed:], None
        self.count += len(rows)

    def pop(self) -> None:
        if not self._tail:
            self._chunks, self._tail = self._chunks[:-1], list(self._chunks[-1].rows)
            self._packed = min(self._packed, len(self._chunks))
        self._tail.pop()
        self._view = None
        self.count -= 1

    def __getitem__(self, index: int) -> T:
        if (back := index - self.count if index >= 0 else index) >= -len(self._tail):
            return self._tail[back]
        chunk, at = divmod(index % self.count, CHUNK)
        return self._chunks[chunk][at]

    def __setitem__(self, index: int, row: T) -> None:
        self._view = None
        if (back := index - self.count if index >= 0 else index) >= -len(self._tail):
            self._tail[back] = row
            return
        chunk, at = divmod(index % self.count, CHUNK)
        old = self._chunks[chunk].rows
        self._chunks = (
            *self._chunks[:chunk],
            self._sealed((*old[:at], row, *old[at + 1 :])),
            *self._chunks[chunk + 1 :],
        )

    def pack(self) -> None:
        while self._packed < len(self._chunks) - UNPACKED:
            self._chunks[self._packed].pack()
            self._packed += 1

    def view(self, *unfinished: T) -> Rows[T]:
        if unfinished:
            return Rows(self._chunks, (*self._tail, *unfinished))
        if self._view is None:
            self._view = Rows(self._chunks, tuple(self._tail))
        return self._view

    def kept_at_hand(self, rows: Sequence[T]) -> Iterable[int]:
        """Which rows of a chunk, besides its ends, can be had without unpacking it."""
        return ()

    def _sealed(self, rows: Sequence[T]) -> Chunk[T]:
        return Chunk(tuple(rows), {at: rows[at] for at in (0, *self.kept_at_hand(rows), CHUNK - 1)})
