"""What a session needs of the place where its records are kept. A record is a line of JSON."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from msgspec import Struct

from ..model.identity import Place, Problem, Source, Span


class RewrittenError(Exception):
    """What was already read no longer holds, so reading must start again."""


class Batch(Struct):
    span: Span
    first: int  # The number of the first line.
    lines: list[bytes]


class Records(ABC):
    def __init__(self, source: Source) -> None:
        self.source = source

    @property
    @abstractmethod
    def done(self) -> float:
        """The share that `new` has got through."""

    @abstractmethod
    def stamp(self) -> object:
        """A value that changes whenever the records may have."""

    @abstractmethod
    def new(self) -> Iterator[Batch | Problem]:
        """What has come since the last call. Raises RewrittenError if what came before is no longer there."""

    @abstractmethod
    def check(self) -> None:
        """Raises RewrittenError as `new` would, but takes nothing."""

    @abstractmethod
    def head(self) -> Iterator[bytes]:
        """The records from the first, for a caller that wants only a few."""

    @abstractmethod
    def fetch(self, place: Place) -> bytes:
        """One record. Raises LookupError if it is not there."""

    @abstractmethod
    def all(self) -> Iterator[bytes]:
        """One pass over them, passing over damage."""
