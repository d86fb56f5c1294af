"""What turns, steps and requests do to the state."""

from msgspec.structs import replace

from ..model import events as ev
from ..model.items import Node, same_header
from ..model.usage import Usage
from .attempts import Request, as_billed
from .history import Attempt, Count
from .on_window import note_dropped_reasoning
from .state import State


def copied(state: State, event: ev.Copied) -> None:
    _cut_off(state)
    state.attempts.mark_copied(event.more)
    state.moments.mark_copied()


def spawned(state: State, event: ev.Spawned) -> None:
    if not state.attempts.copying:
        state.attempts.bill.spawn(event.child)


def side_call(state: State, event: ev.SideCall) -> None:
    attempts = state.attempts
    row = attempts.side_call(event, state.gauge(state.clock.last_seq), state.clock.time)
    if event.cache_ms:
        attempts.cache.warmed = row.started
    if event.delegated:
        if not attempts.copying:
            attempts.bill.delegate(event.key, row)
    elif event.key in state.revisable:
        index = state.revisable[event.key][0]
        attempts.revise(index, replace(attempts.rows[index], usage=row.usage, prompt=row.prompt))
    else:
        state.revisable[event.key] = (attempts.rows.count, 0)
        attempts.add(row)


def turn_started(state: State, event: ev.TurnStarted) -> None:
    step_ended(state)
    state.attempts.start_turn(event.turn, state.clock.time)


def turn_ended(state: State, event: ev.TurnEnded) -> None:
    step_ended(state)
    state.attempts.end_turn(event.reason, event.ended or state.clock.time)


def step_started(state: State, event: ev.StepStarted) -> None:
    window = state.window
    _cut_off(state)
    window.limits.step_began(_as_the_agent_counts(state))
    state.step_start = (state.clock.now, window.surface.tokens, window.header)
    state.moments.steps += 1
    state.attempts.start_step(event.step, event.sent or state.clock.time)


def step_ended(state: State, _: object = None) -> None:
    _cut_off(state)
    state.attempts.step = None


def retried(state: State, event: ev.Retried) -> None:
    state.projections.retried()
    _cut_off(state)
    state.attempts.open(event.sent or state.clock.time)


def reopened(state: State, event: ev.Reopened) -> None:
    state.attempts.start_turn(event.step[0], state.clock.time)
    state.attempts.step = event.step


def resumed(state: State, _: ev.Resumed) -> None:
    if state.attempts.step and state.attempts.request is None and state.attempts.last_failure():
        state.attempts.open(state.clock.time)


def responding(state: State, _: object = None) -> Request:
    attempts = state.attempts
    request = attempts.request or attempts.open(state.clock.last_time)
    if request.gauge is None:
        request.gauge = state.gauge(state.clock.last_seq)
        request.surface_tokens = state.window.surface.tokens
        request.added = tuple(attempts.added.values())
        attempts.added.clear()
        state.window.sizes.send()
        state.window.limits.compacting = None
    return request


def sampled(state: State, event: ev.Sampled) -> None:
    responding(state).usage = event.usage
    state.projections.sample(state.attempts.step, event.usage, event.usage.prompt)


def settled(state: State, event: ev.Settled) -> None:
    attempts = state.attempts
    if event.key is not None and event.key in state.revisable:
        _revised(state, event, *state.revisable[event.key])
        return
    if event.step is not None and event.step != attempts.step:
        _cut_off(state)
        attempts.start_step(event.step, None)
    request = responding(state)
    count = _count_in(event, request.usage)
    if count is not None:
        assert request.gauge is not None
        _measure(state, count, request.gauge.seq)
    index, row = (
        attempts.rows.count,
        attempts.close(request, event, state.clock.time if event.timed else None),
    )
    if count is not None:
        row = _compared(state, event, count, row, index)
    attempts.add(row)
    if event.key is not None:
        state.revisable[event.key] = (index, request.surface_tokens)
    if event.usage is not None:
        state.projections.sample(attempts.step, event.usage, _pressure(state, event, row.prompt))
    _anchor(state, event, request.surface_tokens)
    if row.cache_miss or row.outcome == "error":
        state.moments.note_outcome(row, index)


def backed_off(state: State, event: ev.BackedOff) -> None:
    if state.attempts.request is not None:
        settled(state, ev.Settled("error", failure=event.failure))
    state.attempts.back_off(event.delay_ms, event.failure)
    if state.clock.time is not None and state.attempts.turn is not None:
        state.backoff_until = state.clock.time + (event.delay_ms or 0)


def _as_the_agent_counts(state: State) -> int:
    """A client goes by its last count and a rough estimate of the rest, which can be below the true size."""
    tokens, projections = state.window.tokens(), state.projections
    if state.rules.own_meter or projections.prompt is None:
        return tokens
    return min(tokens, projections.prompt + projections.since_sample)


def _pressure(state: State, event: ev.Settled, prompt: int | None) -> int | None:
    """An agent's own meter takes even a count of zero."""
    return (prompt or 0) if state.rules.own_meter else prompt if event.reading else None


def _count_in(event: ev.Settled, sampled: Usage | None) -> Usage | None:
    """Its usage, if that is a reading of the window."""
    usage = event.context or event.usage or sampled
    return usage if usage and usage.prompt and event.reading and event.outcome != "error" else None


def _measure(state: State, count: Usage, sent_after: int, again: bool = False) -> None:
    window, now = state.window, state.clock.now
    if not again:
        if dropped := window.sizes.count_prompt(prompt := count.prompt, sent_after, now):
            note_dropped_reasoning(state, *dropped)
        window.limits.prompted(prompt)
    window.sizes.count_output(count, now)


def _compared(state: State, event: ev.Settled, count: Usage, row: Attempt, index: int) -> Attempt:
    """Sets an attempt against the reply before it: its growth, and what the cache missed."""
    attempts, moments = state.attempts, state.moments
    prompt, previous = count.prompt, attempts.previous
    cached = attempts.cache.reads(count, row.provider)
    fresh = 0  # What no request has carried, unless it stands for something that one has.
    if attempts.cache.changes:
        sizes = {node.seq: _fresh_tokens(state, node) for node in row.added}
        fresh = sum(sizes.values())
        later = sum(tokens for seq, tokens in sizes.items() if seq > moments.round_ended)
        moments.measure_round(prompt - later, None if cached is None else max(0, prompt - fresh - cached))
    growth = miss = None
    counted = Count(state.clock.now, state.window.sizes.unlogged or 0, state.window.sizes.revisions)
    if previous is not None:
        growth = prompt - (previous.prompt or 0)
        miss = attempts.cache.miss(previous, row, prompt - fresh, cached, event.stated_miss)
    attempts.note_answer(index)
    return replace(row, count=counted, growth=growth, cache_miss=miss)


def _fresh_tokens(state: State, node: Node) -> int:
    if any(part.kind == "summary" for part in node.parts):
        return 0
    sizes = state.window.surface.sizes_of(node.seq)
    # What the client adds after a summary is what it had added before.
    summarised = "summary" in state.attempts.cache.changes
    return sum(size.tokens for size in sizes if not (summarised and size.part.kind == "injected"))


def _revised(state: State, event: ev.Settled, index: int, surface_tokens: int) -> None:
    attempts, projections = state.attempts, state.projections
    old = attempts.rows[index]
    if old.kind != "reply":
        return
    latest = index in (attempts.last_reply, attempts.answered)
    if (later := event.usage) and not later.prompt and old.usage and not state.rules.own_meter:
        # A gateway may count the prompt only when the reply starts.
        counts = replace(old.usage, output_tokens=later.output_tokens, provisional=later.provisional)
        event = replace(event, usage=counts)
    usage = as_billed(event.usage, event.outcome) or old.usage
    context = event.context or usage
    prompt = context.prompt or None if context else None
    ended, first = state.clock.time if latest else old.ended, old.first_token or event.first_token
    if (
        usage == old.usage
        and prompt == old.prompt
        and event.outcome == old.outcome
        and not state.rules.own_meter
    ):
        attempts.rows[index] = replace(old, ended=ended, first_token=first)  # Only more of the same reply.
        return
    attempts.revise(
        index,
        replace(old, outcome=event.outcome, usage=usage, prompt=prompt, ended=ended, first_token=first),
    )
    if usage != old.usage:
        projections.revise(old.usage, usage, latest)
    if latest and state.window.limits.compacting is None:
        if event.usage is not None and event.reading:
            projections.prompt, projections.since_sample = _pressure(state, event, prompt), 0
        if (count := _count_in(event, old.usage)) is not None and index == attempts.last_reply:
            _measure(state, count, old.gauge.seq, again=prompt == old.prompt)
            if attempts.answered != index:  # Only a later line has its usage.
                attempts.rows[index] = row = _compared(state, event, count, attempts.rows[index], index)
                state.moments.note_outcome(row, index)
        _anchor(state, event, surface_tokens)


def _anchor(state: State, event: ev.Settled, before: int) -> None:
    window = state.window
    if not state.rules.own_meter:
        if count := _count_in(event, None):
            window.anchor_at_count(state.clock.now, count.prompt + count.output_tokens)
    elif event.reply_tokens is not None:
        if event.from_step_start:
            seq, before, header = state.step_start
            if not same_header(header, window.header):
                before = window.tokens_at(seq, state.clock.now)
        usage = (event.context or event.usage) if event.reading else None
        total = usage.prompt + usage.output_tokens if usage else None
        window.anchor_own_meter(state.clock.now, total, before + event.reply_tokens)


def _cut_off(state: State) -> None:
    """Closes what is still open, at a point where nothing should be. When it stopped is unknown."""
    attempts = state.attempts
    state.backoff_until = None
    if attempts.request is not None:
        attempts.add(attempts.close(responding(state), ev.Settled("interrupted"), None))
    if attempts.summary is not None:
        attempts.settle_summary(ev.SummarySettled("interrupted"), state.gauge(state.clock.last_seq), None)
