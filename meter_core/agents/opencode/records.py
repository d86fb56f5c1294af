"""The records that the rows of either version are put into.

A row is rewritten many times, but each of its records is made only once it will not change. What does
change is in a `Note`. A note has no seq, so seqs are the same whenever the session is read.
"""

from typing import Literal

import msgspec
from msgspec import Struct

from ...model.events import Trigger
from ...model.usage import Failure, Outcome, Usage
from ..reader import Count, Time


class Cached(Struct):
    read: Count = 0
    write: Count = 0


class Tokens(Struct):
    """The five do not overlap."""

    input: Count = 0
    output: Count = 0
    reasoning: Count = 0
    cache: Cached = msgspec.field(default_factory=Cached)

    def read(self) -> Usage | None:
        return Usage(
            self.input, self.output + self.reasoning, self.cache.read, self.cache.write, self.reasoning
        ).unless_zero()


class File(Struct):
    """One that is not sent as text."""

    name: str
    data: str | None = None  # Base64 or a data URL, of an image.


class Output(Struct):
    kind: Literal["reply", "reasoning"]
    text: str


class Timed(Struct, tag=str.lower, omit_defaults=True):
    time: Time | None


class Note(Timed):
    pass


class Opening(Note, tag="opencode"):
    """Comes first, and again when the title changes."""

    version: int
    id: str
    cwd: str
    parent: str | None = None
    forked_from: str | None = None
    title: str | None = None


class Request(Note):
    """A reply's row is there. After a retry it has a new time."""

    message: str
    provider: str | None
    model: str | None
    variant: str | None = None
    attempt: int = 0


class Retry(Note):
    """The row forgets it once a request succeeds."""

    at: Time
    failure: Failure


class Removed(Note):
    """A request whose row a rewind has deleted."""

    message: str
    model: str | None
    tokens: Tokens


class Sums(Note):
    """All that the session has been billed, even for requests that have no row."""

    tokens: Tokens
    usd: float


class Memory(Timed):
    """The files that are in the system prompt: each one's path and text."""

    files: list[tuple[str, str]]


class Input(Timed):
    message: str
    kind: Literal["user", "client", "skill", "file", "shell"]
    text: str
    name: str = ""
    files: list[File] = []


class Call(Timed):
    id: str
    name: str
    input: object


class Response(Timed):
    """The end of an attempt, with all that stays of it but its calls."""

    outcome: Outcome
    output: list[Output] = []
    tokens: Tokens | None = None
    usd: float = 0
    first_token: Time | None = None
    failure: Failure | None = None
    began: bool = False


class Result(Timed):
    call: str
    text: str
    files: list[File] = []
    child: str | None = None


class Pruned(Timed):
    call: str


class Idle(Timed):
    reason: str


class Switched(Timed):
    provider: str | None
    model: str | None
    variant: str | None = None


class Compacting(Timed):
    message: str
    trigger: Trigger


type Content = Input | Call | Response | Result


class Compacted(Timed):
    """What follows the summary is either the messages from `keep_from` on, or a shortened `copy` of some."""

    response: Response
    provider: str | None = None
    model: str | None = None
    keep_from: str | None = None
    copy: list[Content] = []


class Reverted(Timed):
    """The user has taken back this message and all after it. The next prompt deletes them."""

    message: str


type Record = (
    Opening
    | Request
    | Retry
    | Removed
    | Sums
    | Memory
    | Content
    | Pruned
    | Idle
    | Switched
    | Compacting
    | Compacted
    | Reverted
)
RECORD: msgspec.json.Decoder[Record] = msgspec.json.Decoder(Record)
