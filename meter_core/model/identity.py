"""Whose log it is, and where things are in it."""

from typing import Final, final

from msgspec import Struct


@final
class Identity(Struct, frozen=True):
    """Whose log this is."""

    agent: str
    id: str | None = None
    cwd: str | None = None
    parent: str | None = None
    delegated: bool = False  # It works for its parent, rather than being a user's fork of it.
    title: str | None = None


class Source(Struct, frozen=True):
    """A log file, or a log inside a ZIP."""

    path: str
    member: str | None = None

    def __str__(self) -> str:
        return self.path if self.member is None else f"{self.path}:{self.member}"


class Span:
    """A point where reading can start again: a byte offset, and the number of the line there.

    Thousands of places share one. It is no Struct, so that they can still do so after being encoded.
    """

    __slots__ = ("line", "offset", "source")

    def __init__(self, source: Source | None, offset: int, line: int) -> None:
        self.source: Final = source
        self.offset: Final = offset
        self.line: Final = line

    # Where one read ended and the next began is chance, and must not tell snapshots apart.
    def __eq__(self, other: object) -> bool:
        return isinstance(other, Span) and other.source == self.source

    def __hash__(self) -> int:
        return hash(self.source)

    def __repr__(self) -> str:
        return f"Span({self.source!r}, {self.offset}, {self.line})"


class Place(Struct, frozen=True, gc=False, array_like=True):
    """Where a record is in its log."""

    span: Span
    line: int
    seq: int


class Problem(Struct, frozen=True):
    """Damage that was skipped or worked around. `line` counts from 1; `offset` is in the file's bytes."""

    cause: str
    source: Source | None = None
    line: int | None = None
    offset: int | None = None

    def __str__(self) -> str:
        if self.line is not None:
            return f"line {self.line}: {self.cause}"
        return self.cause if self.offset is None else f"byte {self.offset}: {self.cause}"
