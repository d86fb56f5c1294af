"""Everything that is known about a session at one moment: detached, and immutable all the way down."""

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any, Literal

from msgspec import Struct

from ..catalogue.models import catalogue_window, is_short
from ..model.identity import Identity, Problem
from ..model.items import Header, Node
from ..model.rows import Rows
from ..model.rules import Rules
from ..model.usage import Quota, Totals
from ..options import OptionNames
from ..tokens.attachments import priced
from .anchor import Anchor, BaselineKind, by_own_meter, by_sizes, header_tokens
from .attempts import Attempts
from .bill import Billed
from .gauge import Gauge
from .history import Attempt, Moment, TurnSpan
from .limits import Limits
from .nodes import Nodes
from .projections import ContextBreakdown, ContextPressure
from .state import State
from .turns import Turns

type Doing = Literal["idle", "waiting", "tool", "backoff", "compacting"]
SILENT_MS = 10 * 60_000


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

    state: Doing
    since: int | None
    tool: str | None = None
    until: float | None = None

    def is_old(self, now: int) -> bool:
        """An agent that is killed never logs that it has stopped, so time has to tell."""
        return now - (self.since or 0) >= SILENT_MS

    def is_at_work(self, now: int) -> bool:
        return self.state != "idle" and not self.is_old(now)


class Weighing(Struct, frozen=True):
    """What `measure` needs to weigh the surface under any header."""

    anchor: Anchor | None
    surface_tokens: int
    read_header: Callable[[Mapping[str, Any]], Header]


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
    quotas: tuple[Quota, ...]
    problems: Rows[Problem]
    problem_count: int
    options: OptionNames
    rules: Rules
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
        billed = self.billed
        # With children, only a `Family` can tell whether the client's higher total is theirs.
        short = billed.client and billed.client.beyond > 0 and not billed.spawned
        return not (billed.unreported or billed.start_missing or short or self.problem_count)

    def priced_in_full(self, usd: Decimal | None) -> bool:
        """The same for this list price of its attempts."""
        billed = self.billed
        alone = not (billed.spawned or billed.delegations)
        return self.billed_in_full and not (alone and billed.client and is_short(usd, billed.client.usd))

    @property
    def turns(self) -> Turns:
        return Turns(self._turns, self.attempts)

    @property
    def last_ended(self) -> TurnSpan | None:
        return next((turn for turn in reversed(self._turns[-2:]) if turn.reason), None)

    @property
    def context_breakdown(self) -> ContextBreakdown:
        return self.gauge.breakdown

    @property
    def composition(self) -> ContextBreakdown:
        return self.gauge.composition

    @property
    def context_pressure(self) -> ContextPressure:
        prompt, own_meter = self.gauge.last_prompt, self.rules.own_meter
        window = (self.gauge.logged_limits if own_meter else self.limits()).window
        if prompt is None:
            return ContextPressure(window)
        return ContextPressure(
            window, prompt, max(0, prompt + self._since_sample) if own_meter else self.gauge.tokens
        )

    def limits(
        self, gauge: Gauge | None = None, *, catalogue: bool = True, hindsight: bool = False
    ) -> Limits:
        """The window and the compaction mark: now, or at an attempt's gauge.

        The model catalogue is asked only for a window that nothing else gives. It is slow to load.
        With `hindsight`, a window that was assumed then is the one that the session has since shown.
        """
        gauge = gauge or self.gauge
        then, now = gauge.logged_limits, self.gauge.logged_limits
        if hindsight and then.window is None:
            then = self.limits(gauge, catalogue=catalogue)
        if hindsight and then.window_assumed and gauge.header and self.model == gauge.header.model:
            outgrown = self.gauge.peak_prompt > (then.window or 0)
            if outgrown or now.window in (then.window, then.larger_window):
                gauge = self.gauge
        limits = gauge.logged_limits.resolved(self.options, None, gauge.peak_prompt)
        if limits.window is None and catalogue and gauge.header:
            listed = catalogue_window(gauge.header.model)
            if listed and listed >= gauge.peak_prompt:
                return gauge.logged_limits.resolved(self.options, listed, gauge.peak_prompt)
        return limits if self.rules.states_window else limits.within_window()

    def measure(self, header: Mapping[str, Any] | None = None) -> Measure:
        """dsh's `measure`. A request header, in the shape that dsh logs, stands in for the logged one."""
        weighing, sent = self._weighing, self.gauge.header
        nodes: Sequence[Node] = self.nodes
        surface = weighing.surface_tokens
        if header is not None:
            sent = weighing.read_header(header)
            nodes = tuple(priced(node, sent, self.rules) for node in nodes)
            surface = sum(node.tokens for node in nodes)
        if self.rules.own_meter:
            kind, baseline, delta = by_own_meter(weighing.anchor, sent, surface)
        else:
            total = self.gauge.tokens + header_tokens(sent) - header_tokens(self.gauge.header)
            kind, baseline, delta = by_sizes(weighing.anchor, sent, total)
        return Measure(
            self.revision, Baseline(kind, baseline), delta, max(0, baseline + delta), surface, nodes
        )


def take_snapshot(
    state: State,
    options: OptionNames,
    problems: Rows[Problem],
    problem_count: int,
    read_header: Callable[[Mapping[str, Any]], Header],
) -> Snapshot:
    gauge, window = state.gauge(state.clock.now), state.window
    return Snapshot(
        session=state.identity,
        revision=state.clock.seq + 1,
        gauge=gauge,
        nodes=window.nodes(state.clock.now),
        token_usage=state.projections.token_usage,
        billed=state.attempts.billed(),
        attempts=state.attempts.view(gauge),
        moments=state.moments.rows.view(),
        steps=state.moments.steps,
        activity=_activity(state),
        quotas=state.quotas,
        problems=problems,
        problem_count=problem_count,
        options=options,
        rules=state.rules,
        _turns=state.attempts.turns.view(),
        _weighing=Weighing(window.anchor, window.surface.tokens, read_header),
        _since_sample=state.projections.since_sample,
    )


def _activity(state: State) -> Activity:
    attempts, since, backoff = state.attempts, state.clock.last_time, state.backoff_until
    if attempts.summary:
        return Activity("compacting", attempts.summary.started)
    if (request := attempts.request) is not None:
        # An agent can run a reply's tools before it logs the reply's usage.
        tool = _running_tool(attempts) if request.gauge else None
        return Activity("tool", since, tool) if tool else Activity("waiting", request.started)
    if attempts.turn is None:
        return Activity("idle", since)
    if backoff is not None:
        return Activity("backoff", since, until=backoff)
    tool = _running_tool(attempts)
    return Activity("tool", since, tool) if tool else Activity("waiting", since)


def _running_tool(attempts: Attempts) -> str | None:
    """A call with no result after it is still running."""
    running: list[str] = []
    for part in (part for node in attempts.lately_added() for part in node.parts):
        if part.kind == "call":
            running.append(part.label)
        elif part.kind == "result" and part.label in running:
            running.remove(part.label)
    return running[0] if running else None
