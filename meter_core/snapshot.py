"""Everything that is known about a session at one moment: detached, and immutable all the way down."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from msgspec import Struct

from .fold.anchor import Anchor, BaselineKind, weigh
from .fold.bill import Billed
from .fold.fold import Fold
from .fold.history import Attempt, Gauge, Moment, TurnSpan
from .fold.limits import Limits
from .fold.projections import ContextBreakdown, ContextPressure
from .fold.surface import Nodes
from .fold.turns import Turns
from .options import Options
from .pricing.attachments import priced
from .pricing.catalogue import catalogue_window
from .rows import Rows
from .values import Identity, Node, Problem, Totals

State = Literal["idle", "waiting", "tool", "backoff", "compacting"]


class Baseline(Struct, frozen=True):
    kind: BaselineKind
    tokens: int


class Measure(Struct, frozen=True):
    log_revision: int
    baseline: Baseline
    surface_delta_tokens: int
    total_tokens: int
    surface_tokens: int
    nodes: Sequence[Node]


class Activity(Struct, frozen=True):
    """What the agent was doing when it last wrote."""

    state: State
    since: int | None
    tool: str | None = None
    until: float | None = None


class Weighing(Struct, frozen=True):
    """What `measure` needs to weigh the surface under any header."""

    anchor: Anchor | None
    surface_tokens: int
    exact: bool
    overhead: int


class Snapshot(Struct, frozen=True):
    session: Identity
    revision: int
    gauge: Gauge
    nodes: Nodes
    token_usage: Totals
    billed: Billed
    attempts: Rows[Attempt]
    moments: Rows[Moment]
    steps: int
    activity: Activity
    problems: Rows[Problem]
    problem_count: int
    options: Options
    _turns: Rows[TurnSpan]
    _weighing: Weighing
    _since_sample: int

    @property
    def provider(self) -> str | None:
        return self.gauge.header.provider if self.gauge.header else None

    @property
    def model(self) -> str | None:
        return self.gauge.header.model if self.gauge.header else None

    @property
    def billed_in_full(self) -> bool:
        """False if `billed` is only a lower bound, for want of some usage or of damaged records."""
        return not (self.billed.unreported or self.problem_count)

    @property
    def turns(self) -> Turns:
        return Turns(self._turns, self.attempts)

    @property
    def context_breakdown(self) -> ContextBreakdown:
        return self.gauge.breakdown

    @property
    def context_pressure(self) -> ContextPressure:
        prompt, exact = self.gauge.last_prompt, self._weighing.exact
        window = (self.gauge.logged_limits if exact else self.limits()).window
        if prompt is None:
            return ContextPressure(window)
        return ContextPressure(
            window, prompt, max(0, prompt + self._since_sample) if exact else self.gauge.tokens
        )

    def limits(self, gauge: Gauge | None = None, *, catalogue: bool = True) -> Limits:
        """The window and the compaction mark: now, or at an attempt's gauge.

        The model catalogue is asked only for a window that nothing else gives. It is slow to load.
        """
        gauge = gauge or self.gauge
        limits = gauge.logged_limits.resolved(self.options, None)
        if limits.window is None and catalogue and gauge.header:
            listed = catalogue_window(gauge.header.model)
            if listed and listed >= gauge.peak_prompt:
                return gauge.logged_limits.resolved(self.options, listed)
        return limits

    def measure(self, header: Mapping[str, Any] | None = None) -> Measure:
        """dsh's `measure`. A request header, in the shape that dsh logs, stands in for the logged one."""
        weighing, sent = self._weighing, self.gauge.header
        nodes: Sequence[Node] = self.nodes
        surface = weighing.surface_tokens
        if header is not None:
            from .readers.dsh.header import given_header

            sent = given_header(header)
            nodes = tuple(priced(node, sent, self.options.routes) for node in nodes)
            surface = sum(node.tokens for node in nodes)
        kind, baseline, delta = weigh(weighing.anchor, sent, surface, weighing.exact, weighing.overhead)
        return Measure(
            self.revision, Baseline(kind, baseline), delta, max(0, baseline + delta), surface, nodes
        )


def take_snapshot(fold: Fold, options: Options, problems: Rows[Problem], problem_count: int) -> Snapshot:
    state = fold.state
    gauge, window = state.gauge(state.clock.now), state.window
    return Snapshot(
        fold.identity,
        state.clock.seq + 1,
        gauge,
        window.surface.view(state.clock.now),
        state.projections.token_usage,
        state.attempts.billed(),
        state.attempts.view(gauge),
        state.moments.rows.view(),
        state.moments.steps,
        _activity(fold),
        problems,
        problem_count,
        options,
        state.attempts.turns.view(),
        Weighing(window.anchor, window.surface.tokens, state.exact, window.overhead),
        state.projections.since_sample,
    )


def _activity(fold: Fold) -> Activity:
    attempts, since, backoff = fold.state.attempts, fold.state.clock.last_time, fold.requests.backoff_until
    if attempts.summary:
        return Activity("compacting", attempts.summary.started)
    if attempts.request:
        return Activity("waiting", attempts.request.started)
    if attempts.turn is None:
        return Activity("idle", since)
    if backoff is not None:
        return Activity("backoff", since, until=backoff)
    # A call with no result after it is still running.
    running: list[str] = []
    for part in (part for node in attempts.lately_added() for part in node.parts):
        if part.kind == "call":
            running.append(part.label)
        elif part.kind == "result" and part.label in running:
            running.remove(part.label)
    return Activity("tool", since, running[0]) if running else Activity("waiting", since)
