"""A growing list that hands out immutable views of itself in constant time."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, Generic, TypeVar, overload

T = TypeVar("T")
CHUNK = 128


class Chunk(tuple[T, ...]):
    """A full run of rows. It has a type of its own so that a checkpoint can store it apart."""

    __slots__ = ()


class Later(Sequence[T]):
    """A full run that is loaded when it is first used."""

    def __init__(self, load: Callable[[], tuple[T, ...]]) -> None:
        self.load = load
        self.loaded: list[tuple[T, ...]] = []  # If two threads load it, both use the first.

    def __len__(self) -> int:
        return CHUNK

    def __getitem__(self, index: Any) -> Any:
        return self._loaded()[index]

    def __iter__(self) -> Iterator[T]:
        return iter(self._loaded())

    def _loaded(self) -> tuple[T, ...]:
        if not self.loaded:
            self.loaded.append(self.load())
        return self.loaded[0]


class Rows(Sequence[T]):
    """An immutable sequence. Its full chunks are shared with earlier and later views."""

    __slots__ = ("_chunks", "_tail")

    def __init__(self, chunks: tuple[Sequence[T], ...] = (), tail: tuple[T, ...] = ()) -> None:
        self._chunks = chunks
        self._tail = tail

    @property
    def chunks(self) -> tuple[Sequence[T], ...]:
        """The rows in runs. A run that is the same object as in an earlier view has not changed."""
        return (*self._chunks, self._tail)

    @property
    def at_hand(self) -> bool:
        """False while going through all the rows would have to load some."""
        return all(chunk.loaded for chunk in self._chunks if isinstance(chunk, Later))

    def bisect(self, value: int, key: Callable[[T], int]) -> int:
        """The index of the first row whose key is not below the value. The keys must ascend."""
        at = bisect_left(self._chunks, value, key=lambda chunk: key(chunk[-1]))
        run = self._chunks[at] if at < len(self._chunks) else self._tail
        return at * CHUNK + bisect_left(run, value, key=key)

    def __len__(self) -> int:
        return len(self._chunks) * CHUNK + len(self._tail)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[T, ...]: ...
    def __getitem__(self, index: int | slice) -> T | tuple[T, ...]:
        if isinstance(index, slice):
            start, stop, step = index.indices(len(self))
            if step < 0:
                return tuple(self)[index]
            first = min(start // CHUNK, len(self._chunks))
            rows = chain(*self._chunks[first : stop // CHUNK + 1], self._tail)
            return tuple(islice(rows, start - first * CHUNK, max(start, stop) - first * CHUNK, step))
        sealed = len(self._chunks) * CHUNK
        if index < 0:
            index = range(sealed + len(self._tail))[index]
        return self._tail[index - sealed] if index >= sealed else self._chunks[index // CHUNK][index % CHUNK]

    def __iter__(self) -> Iterator[T]:
        return chain(*self._chunks, self._tail)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rows) and tuple(self) == tuple(other)

    def __repr__(self) -> str:
        return f"Rows({list(self)!r})"


class RowsBuilder(Generic[T]):
    __slots__ = ("_chunks", "_tail", "_view", "count")

    def __init__(self) -> None:
        self._chunks: tuple[Sequence[T], ...] = ()
        self._tail: list[T] = []
        self._view: Rows[T] | None = None  # Until the next change.
        self.count = 0

    def append(self, row: T) -> None:
        if len(self._tail) == CHUNK:
            self._chunks += (Chunk(self._tail),)
            self._tail = []
        self._tail.append(row)
        self._view = None
        self.count += 1

    def extend(self, rows: Sequence[T]) -> None:
        rest = [*self._tail, *rows]
        sealed = max(0, len(rest) - 1) // CHUNK * CHUNK
        self._chunks += tuple([Chunk(rest[at : at + CHUNK]) for at in range(0, sealed, CHUNK)])
        self._tail, self._view = rest[sealed:], None
        self.count += len(rows)

    def pop(self) -> None:
        if not self._tail:
            self._chunks, self._tail = self._chunks[:-1], list(self._chunks[-1])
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
        old = self._chunks[chunk]
        self._chunks = (
            *self._chunks[:chunk],
            Chunk((*old[:at], row, *old[at + 1 :])),
            *self._chunks[chunk + 1 :],
        )

    def view(self, *unfinished: T) -> Rows[T]:
        if unfinished:
            return Rows(self._chunks, (*self._tail, *unfinished))
        if self._view is None:
            self._view = Rows(self._chunks, tuple(self._tail))
        return self._view
