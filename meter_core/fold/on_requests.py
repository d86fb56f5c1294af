"""What turns, steps and requests do to the state."""

from msgspec.structs import replace

from .. import events as ev
from ..values import Header
from .attempts import Request
from .state import State


class OnRequests:
    def __init__(self, state: State) -> None:
        self.backoff_until: float | None = None
        self._state = state
        self._clock, self._window, self._attempts = state.clock, state.window, state.attempts
        self._step_start: tuple[int, int, Header | None] = (-1, 0, None)  # The seq, tokens and their prices.
        self._keys: dict[object, tuple[int, int]] = {}  # To a row's index, and the surface it was sent.

    def copied(self, event: ev.Copied) -> None:
        self._cut_off()
        self._attempts.mark_copied(event.more)
        self._state.moments.mark_copied()

    def delegated(self, event: ev.Delegated) -> None:
        self._attempts.bill.delegate(event.key, event.usage)

    def turn_started(self, event: ev.TurnStarted) -> None:
        self.step_ended()
        self._attempts.start_turn(event.turn, self._clock.time)

    def turn_ended(self, event: ev.TurnEnded) -> None:
        self.step_ended()
        self._attempts.end_turn(event.reason, self._clock.time)

    def step_started(self, event: ev.StepStarted) -> None:
        window = self._window
        self._cut_off()
        window.limits.step_began(window.tokens())
        self._step_start = (self._clock.now, window.surface.tokens, window.header)
        self._state.moments.steps += 1
        self._attempts.start_step(event.step, event.sent or self._clock.time)

    def step_ended(self, _: object = None) -> None:
        self._cut_off()
        self._attempts.step = None

    def retried(self, event: ev.Retried) -> None:
        self._state.projections.retried()
        self._cut_off()
        self._attempts.open(event.sent or self._clock.time)

    def resumed(self, _: ev.Resumed) -> None:
        if self._attempts.step and self._attempts.request is None and self._attempts.last_failure():
            self._attempts.open(self._clock.time)

    def responding(self, _: object = None) -> Request:
        attempts = self._attempts
        request = attempts.request or attempts.open(self._clock.last_time)
        if request.gauge is None:
            request.gauge = self._state.gauge(self._clock.last_seq)
            request.surface_tokens = self._window.surface.tokens
            request.added = tuple(attempts.added.values())
            attempts.added.clear()
            self._window.limits.compacting = None
        return request

    def sampled(self, event: ev.Sampled) -> None:
        self.responding().usage = event.usage
        self._state.projections.sample(self._attempts.step, event.usage, event.usage.prompt)

    def settled(self, event: ev.Settled) -> None:
        attempts = self._attempts
        if event.key is not None and event.key in self._keys:
            self._revised(event, *self._keys[event.key])
            return
        if event.step is not None and event.step != attempts.step:
            self._cut_off()
            attempts.start_step(event.step, None)
        request = self.responding()
        row = attempts.settle(request, event, self._clock.time if event.timed else None)
        if event.key is not None:
            self._keys[event.key] = (attempts.rows.count - 1, request.surface_tokens)
        if row.prompt is not None:
            self._window.limits.prompted(row.prompt)
            if event.usage is not None:
                self._state.projections.sample(attempts.step, event.usage, row.prompt)
        if event.reply_tokens is not None:
            self._anchor(event, event.reply_tokens, request.surface_tokens)
        if row.cache_miss or row.outcome == "error":
            self._state.moments.note_outcome(row)

    def backed_off(self, event: ev.BackedOff) -> None:
        if self._attempts.request is not None:
            self.settled(ev.Settled("error", failure=event.failure))
        self._attempts.back_off(event.delay_ms, event.failure)
        if self._clock.time is not None and self._attempts.turn is not None:
            self.backoff_until = self._clock.time + (event.delay_ms or 0)

    def _revised(self, event: ev.Settled, index: int, surface_tokens: int) -> None:
        attempts, projections = self._attempts, self._state.projections
        old = attempts.rows[index]
        if old.kind != "reply":
            return
        latest = index == attempts.rows.count - 1 or old is attempts.previous
        usage = old.usage if event.usage in (None, old.usage) else event.usage
        context = event.context or usage
        prompt = context.prompt if context else None
        ended, first = self._clock.time if latest else old.ended, old.first_token or event.first_token
        attempts.revise(
            index,
            replace(old, outcome=event.outcome, usage=usage, prompt=prompt, ended=ended, first_token=first),
        )
        if usage is not old.usage:
            projections.revise(old.usage, usage)
        if latest and self._window.limits.compacting is None:
            if event.usage is not None:
                projections.prompt, projections.since_sample = prompt, 0
            if event.reply_tokens is not None:
                self._anchor(event, event.reply_tokens, surface_tokens)

    def _anchor(self, event: ev.Settled, reply: int, before: int) -> None:
        if event.from_step_start:
            seq, before, header = self._step_start
            if header is not self._window.header:
                before = self._window.tokens_at(seq)
        self._window.set_anchor(self._clock.now, event.context or event.usage, before, reply)

    def _cut_off(self) -> None:
        """Closes what is still open, at a point where nothing should be. When it stopped is unknown."""
        attempts = self._attempts
        self.backoff_until = None
        if attempts.request is not None:
            attempts.settle(self.responding(), ev.Settled("interrupted"), None)
        if attempts.summary is not None:
            attempts.settle_summary(
                ev.SummarySettled("interrupted"), self._state.gauge(self._clock.last_seq), None
            )
