"""What headers, messages and compactions do to the state."""

from operator import attrgetter
from typing import Literal

from msgspec.structs import replace

from ..model import events as ev
from ..model.events import Trigger
from ..model.items import Node, same_header
from .attempts import Request
from .cache import header_changes
from .state import State

OVERFLOW = "CONTEXT_WINDOW_EXCEEDED"


def header_set(state: State, event: ev.HeaderSet) -> None:
    if not same_header(event.header, state.window.header):
        if state.attempts.rows.count:
            for kind, detail in header_changes(state.window.header, event.header):
                state.moments.note(kind, detail)
        state.window.set_header(event.header, state.clock.now)


def limits_set(state: State, event: ev.LimitsSet) -> None:
    state.window.limits.set(event)


def message(state: State, event: ev.Message) -> None:
    node, surface, added = event.node, state.window.surface, state.attempts.added
    if node.attachments:
        node = state.window.priced(node)
    if node.is_system and state.attempts.previous and not _is_system_prompt(state, node):
        _note_change(state, "system", "system prompt changed")
    if event.replaces is None:
        surface.append(node, state.clock.now)
        state.projections.since_sample += node.heuristic_tokens
        added[node.seq] = node
        for part in node.parts:
            if part.kind == "user" and not state.summary_is_due:
                state.attempts.note_prompt(part)
        if state.summary_is_due:
            state.summary_is_due = False
            state.moments.compacted_to(state.window.sizes.total)
        return
    shadow, (start, end) = state.projections.shadow_for(state.clock.seq), event.replaces
    if shadow and shadow.kind == "summary" and surface.get(start) is None:
        start = surface.first_message(start)  # The lost node was most likely the last summary.
    removed = surface.replace(start, end, node, shadow.kind if shadow else "replaced", state.clock.now)
    was_new = [added.pop(gone.seq, None) for gone in removed]
    if shadow and shadow.kind == "summary":
        state.window.sizes.set_unexplained(0)
    if shadow:
        state.projections.since_sample += node.heuristic_tokens - shadow.tokens
        state.moments.compacted_to(state.window.sizes.total)
    else:
        state.attempts.cache.changes["rewind"] = "earlier history was rewritten"
    if shadow is None or shadow.kind == "summary" or any(was_new):
        added[node.seq] = node


def lost(state: State, _: ev.Lost) -> None:
    state.window.has_gaps = True
    if shadow := state.projections.shadow_for(state.clock.seq):
        # What was to take the range's place is gone, but the range has left the window all the same.
        message(state, ev.Message(Node(state.clock.seq, 0, 0, ()), shadow.replaces))


def offloaded(state: State, event: ev.Offloaded) -> None:
    state.window.offload(event, state.clock.now)
    count = sum(len(indexes) for _, indexes in event.targets)
    _note_change(state, "offload", f"{_counted(count, 'image')} offloaded")


def rewound(state: State, event: ev.Rewound) -> None:
    state.window.rewind(event.seq, state.clock.now)
    state.attempts.added.clear()
    _note_change(state, "rewind", "the conversation was rewound")


def reasoning_dropped(state: State, event: ev.ReasoningDropped) -> None:
    window, attempts = state.window, state.attempts
    window.limits.count_unsent(event.counted)
    before = window.sizes.total
    dropped = window.surface.drop(event.seqs, "reasoning", state.clock.now)
    for node in dropped:
        attempts.added.pop(node.seq, None)
    if dropped:
        note_dropped_reasoning(state, dropped[0].seq, before - window.sizes.total)


def note_dropped_reasoning(state: State, seq: int, tokens: int) -> None:
    """`seq` is that of the first that went."""
    attempts = state.attempts
    if "reasoning" not in attempts.cache.changes:
        attempts.cache.changes["reasoning"] = f"the provider dropped {tokens:,} tokens of earlier reasoning"
        rows = attempts.rows.view()
        first = rows.bisect(seq, attrgetter("gauge.seq"))
        attempts.cache.intact = (rows[first - 1].prompt or 0) if first else 0


def retriggered(state: State, event: ev.Retriggered) -> None:
    if moment := state.moments.retrigger(event.trigger):
        state.window.limits.compaction_began(event.trigger, moment.gauge)


def summary_started(state: State, event: ev.SummaryStarted) -> None:
    state.summary_is_manual = event.manual
    state.attempts.withdraw_retry()
    state.attempts.summary = Request(1, event.sent or state.clock.time, state.gauge(state.clock.last_seq))


def summary_settled(state: State, event: ev.SummarySettled) -> None:
    if state.attempts.summary is not None or event.outcome == "ok":
        gauge = state.gauge(state.clock.last_seq)
        row = state.attempts.settle_summary(event, gauge, state.clock.time)
        state.moments.note_outcome(row, state.attempts.rows.count - 1)
        if event.outcome == "error" and state.rules.failed_summary_shows_mark:
            state.window.limits.compaction_began(_trigger(state), gauge.tokens)
            state.summary_is_manual = False


def reclassified(state: State, _: ev.Reclassified) -> None:
    row = state.attempts.rows[-1]
    state.attempts.revise(
        -1, replace(row, kind="summary", count=None, growth=None, cache_miss=None, added=())
    )
    state.projections.revise(row.usage, None, latest=True)
    state.projections.prompt = row.gauge.last_prompt
    state.window.rewind(row.gauge.seq, state.clock.now)
    state.window.sizes.take_back_count(row.gauge.seq, state.clock.now)
    state.window.limits.take_back_step()
    if row.cache_miss:
        state.moments.forget_miss()


def shadowed(state: State, event: ev.Shadowed) -> None:
    state.projections.arm(event, state.clock.seq)
    _compact(state, event.kind, _trigger(state))
    state.summary_is_manual = False


def pruned(state: State, event: ev.Pruned) -> None:
    surface, added = state.window.surface, state.attempts.added
    if (seq := next((seq for seq in event.seqs if surface.get(seq)), None)) is not None:
        _compact(state, "prune", "unknown")
        surface.replace(seq, seq, event.node, "prune", state.clock.now)
        state.moments.compacted_to(state.window.sizes.total)
        if added.pop(seq, None):
            added[event.node.seq] = event.node


def cleared(state: State, event: ev.Cleared) -> None:
    _compact(state, "summary", event.trigger)
    state.window.clear(event.keep, state.clock.now)
    state.attempts.added.clear()
    state.moments.compacted_to(state.window.sizes.total)
    state.summary_is_due = True


def _is_system_prompt(state: State, node: Node) -> bool:
    """Whether it says the same as the one in force."""
    current = state.window.surface.system
    return [part.digest for part in node.parts] == [
        part.digest for part in (current.node.parts if current else ())
    ]


def _note_change(state: State, kind: Literal["system", "offload", "rewind"], detail: str) -> None:
    state.attempts.cache.changes[kind] = detail
    state.moments.note(kind, detail)


def _trigger(state: State) -> Trigger:
    if state.summary_is_manual or (state.attempts.turns.count and state.attempts.turn is None):
        return "manual"
    failure = state.attempts.last_failure()
    return "overflow" if failure and failure.code == OVERFLOW else "pressure"


def _compact(state: State, kind: Literal["prune", "summary"], trigger: Trigger) -> None:
    before = state.window.tokens()
    state.window.limits.compaction_began(trigger, before)
    count = state.moments.compact(kind, trigger, before, state.window.sizes.total).count
    pruned = f"{_counted(count, 'tool result')} pruned"
    state.attempts.cache.changes[kind] = pruned if kind == "prune" else "history summarised"


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"
