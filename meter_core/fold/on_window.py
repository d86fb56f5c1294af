"""What headers, messages and compactions do to the state."""

from typing import Literal

from msgspec.structs import replace

from .. import events as ev
from ..values import Node, Trigger
from .attempts import Request
from .cache import header_changes
from .state import State

OVERFLOW = "CONTEXT_WINDOW_EXCEEDED"


class OnWindow:
    def __init__(self, state: State) -> None:
        self._state = state
        self._clock, self._window, self._attempts = state.clock, state.window, state.attempts
        self._moments, self._projections = state.moments, state.projections
        self._manual = False  # The summary under way was asked for.
        self._summary_due = False

    def header_set(self, event: ev.HeaderSet) -> None:
        if not event.header.same_as(self._window.header):
            if self._attempts.rows.count:
                for kind, detail in header_changes(self._window.header, event.header):
                    self._moments.note(kind, detail)
            self._window.set_header(event.header, self._clock.now)

    def limits_set(self, event: ev.LimitsSet) -> None:
        self._window.limits.set(event.windows, event.compact_at)

    def message(self, event: ev.Message) -> None:
        node, surface, added = event.node, self._window.surface, self._attempts.added
        if node.attachments:
            node = self._window.priced(node)
        if node.is_system and self._attempts.previous:
            self._note_change("system", "system prompt changed")
        if event.replaces is None:
            surface.append(node, self._clock.now)
            self._projections.since_sample += node.heuristic_tokens
            added[node.seq] = node
            if self._summary_due:
                self._summary_due = False
                self._moments.compacted_to(self._window.tokens())
            return
        shadow, (start, end) = self._projections.shadow_for(self._clock.seq), event.replaces
        if shadow and shadow.kind == "summary" and surface.get(start) is None:
            start = surface.first_message(start)  # The lost node was most likely the last summary.
        was_new = [added.pop(gone.seq, None) for gone in surface.replace(start, end, node, self._clock.now)]
        if shadow:
            self._projections.since_sample += node.heuristic_tokens - shadow.tokens
            self._moments.compacted_to(self._window.tokens())
        else:
            self._attempts.cache.changes["rewind"] = "earlier history was rewritten"
        if shadow is None or shadow.kind == "summary" or any(was_new):
            added[node.seq] = node

    def lost(self, _: ev.Lost) -> None:
        self._window.has_gaps = True
        if shadow := self._projections.shadow_for(self._clock.seq):
            # What was to take the range's place is gone, but the range has left the window all the same.
            self.message(ev.Message(Node(self._clock.seq, 0, 0, ()), shadow.replaces))

    def offloaded(self, event: ev.Offloaded) -> None:
        self._window.offload(event, self._clock.now)
        count = sum(len(indexes) for _, indexes in event.targets)
        self._note_change("offload", f"{count} image{'s' * (count != 1)} offloaded")

    def rewound(self, event: ev.Rewound) -> None:
        self._window.rewind(event.seq, self._clock.now)
        self._attempts.added.clear()
        self._note_change("rewind", "the conversation was rewound")

    def summary_started(self, event: ev.SummaryStarted) -> None:
        self._manual = event.manual
        self._attempts.withdraw_retry()
        self._attempts.summary = Request(
            1, event.sent or self._clock.time, self._state.gauge(self._clock.last_seq)
        )

    def summary_settled(self, event: ev.SummarySettled) -> None:
        if self._attempts.summary is not None or event.outcome == "ok":
            gauge = self._state.gauge(self._clock.last_seq)
            self._moments.note_outcome(self._attempts.settle_summary(event, gauge, self._clock.time))
            if event.outcome == "error" and self._state.exact:
                self._window.limits.compaction_began(self._trigger(), gauge.tokens)
                self._manual = False

    def reclassified(self, _: ev.Reclassified) -> None:
        row = self._attempts.rows[-1]
        self._attempts.revise(-1, replace(row, kind="summary", growth=None, cache_miss=None, added=()))
        self._projections.revise(row.usage, None)
        self._projections.prompt = row.gauge.last_prompt
        self._window.rewind(row.gauge.seq, self._clock.now)
        self._window.limits.take_back_step()
        if row.cache_miss:
            self._moments.forget_miss()

    def shadowed(self, event: ev.Shadowed) -> None:
        self._projections.arm(event, self._clock.seq)
        self._compact(event.kind, self._trigger())
        self._manual = False

    def cleared(self, event: ev.Cleared) -> None:
        self._compact("summary", event.trigger)
        self._window.clear(event.keep, self._clock.now)
        self._attempts.added.clear()
        self._moments.compacted_to(self._window.tokens())
        self._summary_due = True

    def _note_change(self, kind: Literal["system", "offload", "rewind"], detail: str) -> None:
        self._attempts.cache.changes[kind] = detail
        self._moments.note(kind, detail)

    def _trigger(self) -> Trigger:
        if self._manual or (self._attempts.turns.count and self._attempts.turn is None):
            return "manual"
        failure = self._attempts.last_failure()
        return "overflow" if failure and failure.code == OVERFLOW else "pressure"

    def _compact(self, kind: Literal["prune", "summary"], trigger: Trigger) -> None:
        before = self._window.tokens()
        self._window.limits.compaction_began(trigger, before)
        count = self._moments.compact(kind, trigger, before).count
        pruned = f"{count} tool result{'s' * (count != 1)} pruned"
        self._attempts.cache.changes[kind] = pruned if kind == "prune" else "history summarised"
