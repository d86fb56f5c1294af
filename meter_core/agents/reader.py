"""What every reader shares."""

from abc import ABC, abstractmethod
from datetime import datetime
from typing import Annotated, ClassVar

from msgspec import Meta

from ..model.events import Entry, StartMissing
from ..model.identity import Place
from ..options import OptionNames
from ..sources.lines import start_of
from ..tokens.parts import Parts
from .calls import Calls

# Past these a value is damage, not data.
type Count = Annotated[int, Meta(ge=0, le=10**10)]
type Size = Annotated[int, Meta(gt=0, le=10**10)]
type Delay = Annotated[float, Meta(ge=0, le=1e10)]
LAST_MILLISECOND = 2 * 10**14
type Time = Annotated[int, Meta(ge=0, le=LAST_MILLISECOND)]

# Content blocks have no fixed shape, so a wrong one shows as any of these.
BAD_RECORD = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)
_parse_time = datetime.fromisoformat


class Reader(ABC):
    """Turns a line into an entry.

    A bad line raises one of BAD_RECORD, and must leave the reader able to go on.
    """

    agent: ClassVar[str]

    def __init__(self, options: OptionNames) -> None:
        self.options = options
        self.span = start_of(None)
        self.line = 0
        self.gathered: Parts | None = None
        self.calls = Calls()

    @property
    def out_of_order(self) -> bool:
        """Whether a fresh read would put the records in another order."""
        return False

    @property
    def holds_text(self) -> bool:
        """Whether it must just now remember more of the log than labels, and so cannot be stored."""
        return False

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "gathered": None}

    @abstractmethod
    def read(self, line: bytes, index: int) -> Entry:
        """`index` is the seq that is due."""

    def read_side(self, line: bytes) -> None:  # noqa: B027 (most logs have no side file)
        """Takes a line of the log's side file."""

    def flush(self) -> Entry | None:
        """What the side file holds beyond the end of the log."""
        return None

    def begin_file(self) -> None:  # noqa: B027 (most sessions are one file)
        """The next line starts another file of the same session."""

    @staticmethod
    def without_start(entry: Entry, whose: str) -> Entry:
        """The first entry of a log that has lost its header."""
        entry.fault, entry.events = (
            f"the start of this {whose} log is missing",
            (StartMissing(), *entry.events),
        )
        return entry

    def gather(self, seq: int, spare: int = 0) -> Parts:
        self.gathered = parts = Parts(Place(self.span, self.line, seq), spare)
        return parts


def stated_price(usd: float | None) -> float | None:
    """A client that has no price for a model logs zero."""
    return round(usd, 9) if usd and 1e-9 <= usd < 1e9 else None


def epoch_ms(stamp: str | None) -> int | None:
    if stamp is None:
        return None
    time = round(_parse_time(stamp).timestamp() * 1000)
    if not 0 <= time <= LAST_MILLISECOND:
        raise ValueError("the timestamp is out of range")
    return time
