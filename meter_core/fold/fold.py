"""Applies each event to the state machines that it concerns.

Applying never fails. `checks` says beforehand whether a record breaks a rule; one that does and is
applied anyway gets its likeliest meaning, so that one lost record does not take the next with it.
"""

from collections.abc import Callable
from typing import Any, Literal

from msgspec.structs import replace

from .. import events as ev
from ..options import Options
from ..values import Failure, Identity, Trigger
from .attempts import Attempts, Request
from .cache import header_changes
from .history import Attempt, Gauge
from .moments import Moments
from .projections import Projections
from .window import Window

OVERFLOW = "CONTEXT_WINDOW_EXCEEDED"


class Fold:
    def __init__(self, agent: str, exact: bool, options: Options) -> None:
        self.exact = exact
        self.identity = Identity(agent)
        self.window = Window(exact, options.routes)
        self.attempts = Attempts()
        self.moments = Moments(self.attempts)
        self.projections = Projections()
        self.seq = -1
        self.now = -1  # The seq, except that it still ascends where damage made seqs go back.
        self._settled_seq = -1  # The last record before this one that changed anything.
        self.time: int | None = None
        self.changed_at: int | None = None  # When the agent last did something that shows.
        self.backoff_until: float | None = None
        self._step_start = (-1, 0, self.window.header)  # The seq, the surface's tokens, and their prices.
        self._keys: dict[object, tuple[int, int]] = {}  # To a row's index, and the surface it was sent.
        self._compacting: Trigger | None = None  # Since the last attempt opened.
        self._manual = False
        self._summary_due = False
        self._handlers: dict[type, Callable[[Any], object]] = {
            ev.Identified: self._identified,
            ev.Titled: self._titled,
            ev.Copied: self._copied,
            ev.HeaderSet: self._header_set,
            ev.LimitsSet: self._limits_set,
            ev.TurnStarted: self._turn_started,
            ev.TurnEnded: self._turn_ended,
            ev.StepStarted: self._step_started,
            ev.StepEnded: self._step_ended,
            ev.Retried: self._retried,
            ev.Responding: self._responding,
            ev.Sampled: self._sampled,
            ev.Settled: self._settled,
            ev.BackedOff: self._backed_off,
            ev.Delegated: self._delegated_usage,
            ev.Message: self._message,
            ev.Offloaded: self._offloaded,
            ev.Rewound: self._rewound,
            ev.SummaryStarted: self._summary_started,
            ev.SummarySettled: self._summary_settled,
            ev.Reclassified: self._reclassified,
            ev.Shadowed: self._shadowed,
            ev.Cleared: self._cleared,
            ev.Resumed: self._resumed,
        }

    def apply(self, entry: ev.Entry) -> None:
        if entry.count:
            self.seq = seq = entry.seq + entry.count - 1
            self.now = seq if seq > self.now else self.now + 1
        if entry.events:
            self.time = entry.time
            for event in entry.events:
                self._handlers[type(event)](event)
            self.changed_at = entry.time or self.changed_at
            if entry.count:
                self._settled_seq = self.now

    def gauge(self, seq: int) -> Gauge:
        return self.window.gauge(seq, self.projections.prompt)

    # The session

    def _identified(self, event: ev.Identified) -> None:
        self.identity = replace(event.identity, title=event.identity.title or self.identity.title)

    def _titled(self, event: ev.Titled) -> None:
        self.identity = replace(self.identity, title=event.title)

    def _copied(self, event: ev.Copied) -> None:
        self._cut_off()
        self.attempts.mark_copied(event.more)
        self.moments.mark_copied()

    def _header_set(self, event: ev.HeaderSet) -> None:
        if not event.header.same_as(self.window.header):
            if self.attempts.rows.count:
                for kind, detail in header_changes(self.window.header, event.header):
                    self.moments.note(kind, self.seq, self.time, detail)
            self.window.set_header(event.header, self.now)

    def _limits_set(self, event: ev.LimitsSet) -> None:
        self.window.limits.set(event.windows, event.compact_at)

    def _delegated_usage(self, event: ev.Delegated) -> None:
        self.attempts.bill.delegate(event.key, event.usage)

    # Turns, steps and attempts

    def _turn_started(self, event: ev.TurnStarted) -> None:
        self._cut_off()
        self.attempts.step = None
        self.attempts.start_turn(event.turn, self.time, self.attempts.rows.count)

    def _turn_ended(self, event: ev.TurnEnded) -> None:
        self._cut_off()
        self.attempts.step = None
        self.attempts.end_turn(event.reason, self.time)

    def _step_started(self, event: ev.StepStarted) -> None:
        window = self.window
        self._cut_off()
        if self._compacting is None:
            window.limits.passed(window.tokens())
        self._compacting = None
        self._step_start = (self.now, window.surface.tokens, window.header)
        self.moments.steps += 1
        self.attempts.start_step(event.step, event.sent or self.time)

    def _step_ended(self, _: ev.StepEnded) -> None:
        self._cut_off()
        self.attempts.step = None

    def _retried(self, event: ev.Retried) -> None:
        self.projections.retried()
        self._cut_off()
        self._compacting = None
        self.attempts.open(event.sent or self.time)

    def _resumed(self, _: ev.Resumed) -> None:
        attempts = self.attempts
        if attempts.step and attempts.request is None and self._last_reply_failed():
            attempts.open(self.time)

    def _responding(self, _: object = None) -> Request:
        attempts = self.attempts
        request = attempts.request or attempts.open(self.changed_at)
        if request.gauge is None:
            request.gauge = self.gauge(self._settled_seq)
            request.surface_tokens = self.window.surface.tokens
            request.added = tuple(attempts.added)
            attempts.added.clear()
            self._compacting = None
        return request

    def _sampled(self, event: ev.Sampled) -> None:
        self._responding().usage = event.usage
        self.projections.sample(self.attempts.step, event.usage, event.usage.prompt)

    def _settled(self, event: ev.Settled) -> None:
        if event.key is not None and event.key in self._keys:
            self._revised(event, *self._keys[event.key])
            return
        if event.step is not None and event.step != self.attempts.step:
            self._cut_off()
            self.attempts.start_step(event.step, None)
        request = self._responding()
        row = self.attempts.settle(request, event, self.time if event.timed else None)
        if event.key is not None:
            self._keys[event.key] = (self.attempts.rows.count - 1, request.surface_tokens)
        if row.prompt is not None:
            self.window.limits.prompted(row.prompt)
            if event.usage is not None:
                self.projections.sample(self.attempts.step, event.usage, row.prompt)
        if event.reply_tokens is not None:
            self._anchor(event, event.reply_tokens, request.surface_tokens)
        if row.cache_miss or row.outcome == "error":
            self._note_outcome(row)

    def _revised(self, event: ev.Settled, index: int, surface_tokens: int) -> None:
        old = self.attempts.rows[index]
        if old.kind != "reply":
            return
        latest = index == self.attempts.rows.count - 1 or old is self.attempts.previous
        usage = old.usage if event.usage in (None, old.usage) else event.usage
        context = event.context or usage
        prompt = context.prompt if context else None
        ended = self.time if latest else old.ended
        first = old.first_token or event.first_token
        row = replace(old, outcome=event.outcome, usage=usage, prompt=prompt, ended=ended, first_token=first)
        self.attempts.revise(index, row)
        if usage is not old.usage:
            self.projections.revise(old.usage, usage)
        if latest and self._compacting is None:
            if event.usage is not None:
                self.projections.prompt, self.projections.since_sample = prompt, 0
            if event.reply_tokens is not None:
                self._anchor(event, event.reply_tokens, surface_tokens)

    def _anchor(self, event: ev.Settled, reply: int, before: int) -> None:
        if event.from_step_start:
            seq, before, header = self._step_start
            if header is not self.window.header:
                before = self.window.tokens_at(seq)
        self.window.set_anchor(self.now, event.context or event.usage, before, reply)

    def _backed_off(self, event: ev.BackedOff) -> None:
        if self.attempts.request is not None:
            self._settled(ev.Settled("error", failure=event.failure))
        self.attempts.back_off(event.delay_ms, event.failure)
        if self.time is not None and self.attempts.turn is not None:
            self.backoff_until = self.time + (event.delay_ms or 0)

    def _cut_off(self) -> None:
        """Closes what is still open, at a point where nothing should be. When it stopped is unknown."""
        self.backoff_until = None
        if self.attempts.request is not None:
            self.attempts.settle(self._responding(), ev.Settled("interrupted"), None)
        if self.attempts.summary is not None:
            self.attempts.settle_summary(
                ev.SummarySettled("interrupted"), self.gauge(self._settled_seq), None
            )

    def _note_outcome(self, row: Attempt) -> None:
        if row.cache_miss:
            self.moments.note("miss", self.seq, self.time, row.cache_miss.detail, back=1)
        if row.outcome == "error":
            seq, time = (self.seq, self.time) if row.ended else (row.gauge.seq, row.started)
            self.moments.note("failure", seq, time, (row.failure or Failure()).message or "", back=1)

    def _last_reply_failed(self, code: str | None = None) -> bool:
        rows = self.attempts.rows
        for index in range(rows.count - 1, -1, -1):
            row = rows[index]
            if (row.turn, row.step) != self.attempts.step:
                break
            if row.kind == "reply":
                return row.outcome == "error" and code in (None, row.failure and row.failure.code)
        return False

    # The surface

    def _message(self, event: ev.Message) -> None:
        node, surface = event.node, self.window.surface
        if node.attachments:
            node = self.window.priced(node)
        if node.is_system and self.attempts.previous:
            self.attempts.cache.changes["system"] = "system prompt changed"
            self.moments.note("system", self.seq, self.time, "system prompt changed")
        if event.replaces is None:
            surface.append(node, self.now)
            self.projections.since_sample += node.heuristic_tokens
            self.attempts.added.append(node)
            if self._summary_due:
                self._summary_due = False
                self.moments.compacted_to(self.window.tokens())
            return
        surface.replace(*event.replaces, node, self.now)
        self.attempts.added[:] = [one for one in self.attempts.added if surface.get(one.seq)]
        if shadow := self.projections.shadow_for(self.seq):
            self.projections.since_sample += node.heuristic_tokens - shadow.tokens
            self.moments.compacted_to(self.window.tokens())
        if shadow is None or shadow.kind == "summary":
            self.attempts.added.append(node)
            self.attempts.cache.changes["rewind"] = "earlier history was rewritten"

    def _offloaded(self, event: ev.Offloaded) -> None:
        self.window.offload(event, self.now)
        count = sum(len(indexes) for _, indexes in event.targets)
        self._note_cut("offload", f"{count} image{'s' * (count != 1)} offloaded")

    def _rewound(self, event: ev.Rewound) -> None:
        self.window.rewind(event.seq, self.now)
        self.attempts.added.clear()
        self._note_cut("rewind", "the conversation was rewound")

    def _note_cut(self, kind: Literal["offload", "rewind"], detail: str) -> None:
        self.attempts.cache.changes[kind] = detail
        self.moments.note(kind, self.seq, self.time, detail)

    # Compaction

    def _summary_started(self, event: ev.SummaryStarted) -> None:
        self._manual = event.manual
        self.attempts.summary = Request(1, event.sent or self.time, self.gauge(self._settled_seq))

    def _summary_settled(self, event: ev.SummarySettled) -> None:
        if self.attempts.summary is not None or event.outcome == "ok":
            self._note_outcome(self.attempts.settle_summary(event, self.gauge(self._settled_seq), self.time))
            if event.outcome == "error" and self.exact:
                self._began_compacting(self._trigger(), self.window.tokens())
                self._manual = False

    def _reclassified(self, _: ev.Reclassified) -> None:
        row = self.attempts.rows[-1]
        self.attempts.revise(-1, replace(row, kind="summary", growth=None, cache_miss=None, added=()))
        self.projections.revise(row.usage, None)
        self.projections.prompt = row.gauge.last_prompt
        self.window.rewind(row.gauge.seq, self.now)
        self.window.limits.take_back_pass()
        if row.cache_miss:
            self.moments.forget_miss()

    def _shadowed(self, event: ev.Shadowed) -> None:
        self.projections.arm(event, self.seq)
        self._compact(event.kind, self._trigger())
        self._manual = False

    def _cleared(self, event: ev.Cleared) -> None:
        self._compact("summary", event.trigger)
        self.window.clear(event.keep, self.now)
        self.attempts.added.clear()
        self.moments.compacted_to(self.window.tokens())
        self._summary_due = True

    def _trigger(self) -> Trigger:
        if self._manual or (self.attempts.turns.count and self.attempts.turn is None):
            return "manual"
        return "overflow" if self._last_reply_failed(OVERFLOW) else "pressure"

    def _compact(self, kind: Literal["prune", "summary"], trigger: Trigger) -> None:
        before = self.window.tokens()
        self._began_compacting(trigger, before)
        count = self.moments.compact(kind, trigger, before, self.seq, self.time).count
        pruned = f"{count} tool result{'s' * (count != 1)} pruned"
        self.attempts.cache.changes[kind] = pruned if kind == "prune" else "history summarised"

    def _began_compacting(self, trigger: Trigger, tokens: int) -> None:
        # Only a round's first size tells of the threshold: the later ones are already cut.
        if trigger == "pressure" and self._compacting != "pressure":
            self.window.limits.fired(tokens)
        self._compacting = trigger
