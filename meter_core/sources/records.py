"""What a session needs of the place where its records are kept. A record is a line of JSON."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from msgspec import Struct

from ..model.identity import Place, Problem, Source, Span


class RewrittenError(Exception):
    """What was already read no longer holds, so reading must start again."""


class Batch(Struct):
    span: Span
    first: int  # The number of the first line.
    lines: list[bytes]


class Records(ABC):
    ends_at_rest: ClassVar[bool]  # Otherwise it can be stored only on the way, by `before`.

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

    @property
    @abstractmethod
    def at_rest(self) -> bool:
        """Whether it can be stored in a checkpoint as it is."""

    @abstractmethod
    def before(self, batch: Batch) -> Records | None:
        """Itself as it was before `new` gave this latest batch, if it could have been stored then."""

    @abstractmethod
    def resume(self) -> bool:
        """After it has been stored and loaded. False if any byte that it had read is another now."""
