"""What every log format is read into. A reader turns each record into one `Entry` of these."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from .identity import Identity
from .items import Header, Node
from .usage import Failure, Outcome, Quota, Usage

type Trigger = Literal["pressure", "overflow", "manual", "unknown"]
type Step = tuple[int, int]  # A turn's number, and the step's within it.
type Key = str | int | tuple[str | int, ...]  # Tells a request from the others of its log.
UNNAMED_MODEL = "an unnamed model"  # For a side call that may have gone to another than the session's.


class _Event(Struct, tag=True, array_like=True, gc=False):
    """Events can pass between processes, where each must have just the types that it declares."""


class Identified(_Event):
    identity: Identity


class Titled(_Event):
    title: str


class Copied(_Event):
    """Everything so far is a parent's history. With `more`, so is what follows, until the next of these."""

    more: bool


class HeaderSet(_Event):
    header: Header


class Limit(Struct, frozen=True):
    window: int | None
    compact_at: int | None  # Where the agent compacts in that window by default.


class Reserve(Struct, frozen=True):
    """How far below the end of any window the agent compacts by default."""

    tokens: int
    percent: int = 0  # Or this share, if that is more.
    least_window: int = 0  # In a smaller one, only the share counts.
    output: int = 0  # Comes off the window first, where a prompt may not fill it.

    def mark(self, window: int) -> int | None:
        usable = window - self.output
        mark = usable - max(self.tokens * (usable >= self.least_window), usable * self.percent // 100)
        return mark if mark > 0 else None


class LimitsSet(Struct, tag=True, array_like=True, frozen=True):
    """What the log points to, likeliest first. Unless it is `sure` of the first, that is only assumed."""

    choices: tuple[Limit, ...]
    sure: bool = True
    reserve: Reserve | None = None  # Gives the mark in a window that the caller or the catalogue names.


class TurnStarted(_Event):
    """Starts a turn, or takes up the last one again."""

    turn: int


class TurnEnded(_Event):
    reason: str
    ended: int | None = None  # When, if not at the time of this record.


class StepStarted(_Event):
    """Opens a step and its first attempt. `sent` is when, if not at the time of this record."""

    step: Step
    sent: int | None = None


class StepEnded(_Event):
    step: Step


class Retried(_Event):
    """Opens another attempt at the step. Its usage adds to the last attempt's."""

    sent: int | None = None


class Reopened(_Event):
    """A failure seemed to end the turn, but the agent goes on with this step of it."""

    step: Step


class Responding(_Event):
    """The open attempt's first output: what the window holds now is what was sent."""


class Sampled(_Event):
    """Usage of an attempt that is still open."""

    usage: Usage


class Settled(_Event):
    """Closes an attempt, or revises the one that was closed under the same `key`."""

    outcome: Outcome
    usage: Usage | None = None
    reply_tokens: int | None = None  # The whole reply, by the agent's own meter. Given, it moves its anchor.
    first_token: int | None = None
    failure: Failure | None = None
    provider: str | None = None
    model: str | None = None
    step: Step | None = None  # Must be the open one, if given.
    key: Key | None = None
    context: Usage | None = None  # The last round alone, where `usage` sums several.
    reading: bool = True  # False if the prompt that is billed is not what the window held.
    cache_ms: int | None = None  # How long the provider keeps this prompt, if that is known.
    stated_miss: str | None = None  # Why the cache missed, in the provider's own word.
    began: bool = False  # It had some output, so it was paid for, whatever its outcome and usage.
    timed: bool = True  # False if nothing says when it ended.
    from_step_start: bool = False  # The anchor leaves out what was added since the step began.


class BackedOff(_Event):
    """The last attempt failed, and the agent waits before the next."""

    delay_ms: float | None
    failure: Failure | None


class SideCall(_Event):
    """A request that is billed but is not this window's. A later one with the same key replaces it."""

    key: Key | None
    purpose: str
    usage: Usage
    model: str | None = None
    delegated: bool = False  # It is a child's, which has no log of its own.
    cache_ms: int | None = None  # It sent this window's prompt again, to keep it cached that much longer.


class Spawned(_Event):
    """Work went to a child that keeps its own log."""

    child: str


class ClientCounted(_Event):
    """The client's own sum of all that the session and its children have used."""

    tokens: int
    usd: float | None


class StartMissing(_Event):
    """The session began before this log does."""


class QuotasSet(_Event):
    quotas: tuple[Quota, ...]


class Message(_Event):
    """A node joins the surface: at its end, or in place of the nodes from one seq to another."""

    node: Node
    replaces: tuple[int, int] | None = None


class Offloaded(_Event):
    """Images are no longer sent: for each node's seq, their indexes among its images."""

    targets: Sequence[tuple[int, Sequence[int]]]


class Rewound(_Event):
    """The surface goes back to what it was after `seq`."""

    seq: int


class ReasoningDropped(_Event):
    """The provider no longer reads these nodes, although the agent keeps them."""

    seqs: Sequence[int]
    counted: int = 0  # What the agent still counts toward its mark, for all dropped since the last summary.


class SummaryStarted(_Event):
    manual: bool = False
    sent: int | None = None


class SummarySettled(_Event):
    """Closes the summary call, if one is open."""

    outcome: Outcome
    usage: Usage | None = None
    provider: str | None = None
    model: str | None = None
    failure: Failure | None = None
    ended: int | None = None


class Reclassified(_Event):
    """The last attempt turns out to have been a summary call."""


class Shadowed(_Event):
    """The next record replaces this range, which the agent priced at `tokens`."""

    kind: Literal["prune", "summary"]
    replaces: tuple[int, int]
    tokens: int


class Pruned(_Event):
    """For a reason that is not logged, a node takes the place of whichever of these is in the window."""

    seqs: Sequence[int]
    node: Node


class Cleared(_Event):
    """A summary, which comes next, takes the place of all nodes but those in `keep`."""

    trigger: Trigger
    keep: frozenset[int] = frozenset()


class Retriggered(_Event):
    """The last summary turns out to have had this trigger."""

    trigger: Trigger


class Resumed(_Event):
    """The window was cut down. If that followed a failure, the agent now tries the step again."""


class Lost(_Event):
    """This record, and perhaps more after it, could not be read."""


type Event = (
    Identified
    | Titled
    | Copied
    | HeaderSet
    | LimitsSet
    | TurnStarted
    | TurnEnded
    | StepStarted
    | StepEnded
    | Retried
    | Reopened
    | Responding
    | Sampled
    | Settled
    | BackedOff
    | SideCall
    | Spawned
    | ClientCounted
    | StartMissing
    | QuotasSet
    | Message
    | Offloaded
    | Rewound
    | ReasoningDropped
    | Retriggered
    | SummaryStarted
    | SummarySettled
    | Reclassified
    | Shadowed
    | Pruned
    | Cleared
    | Resumed
    | Lost
)


class Entry(Struct, array_like=True, gc=False):
    """One record. It covers `count` seqs: none for a file's header, several for a packed run."""

    seq: int
    type: str
    time: int | None
    events: Sequence[Event]
    count: int = 1
    fault: str | None = None  # Damage that the reader has worked around.
    line: int = 0  # The pipeline fills it in.
