"""Numbers the turns and steps of a log that does not number them itself."""

from ..model import events as ev

PROMPTLY_MS = 1000


class Numbering:
    def __init__(self) -> None:
        self.in_turn = False
        self.in_attempt = False
        self.new_turn_due = True  # Otherwise, work after a turn's end takes that turn up again.
        self._turn = 0
        self._step = 0
        self._in_step = False

    def start_turn(self) -> list[ev.Event]:
        self._turn += 1
        self._step = 0
        self.in_turn = True
        self._in_step = self.in_attempt = self.new_turn_due = False
        return [ev.TurnStarted(self._turn)]

    def prompted(self, typed: int | None, last_work: int | None) -> list[ev.Event]:
        """A prompt that was waiting while the agent worked steers the open turn."""
        steers = self.in_turn and typed and last_work and typed <= last_work + PROMPTLY_MS
        return [] if steers else self.start_turn()

    def reopen(self) -> list[ev.Event]:
        """Takes back the end of a turn, for another attempt at its last step."""
        self.in_turn = self._in_step = True
        return [ev.Reopened((self._turn, self._step))]

    def end_turn(self, reason: str, ended: int | None = None) -> list[ev.Event]:
        was_open = self.in_turn
        self.in_turn = self._in_step = self.in_attempt = False
        return [ev.TurnEnded(reason, ended)] if was_open else []

    def open_attempt(self, sent: int | None) -> list[ev.Event]:
        if self.in_attempt:
            return []
        events: list[ev.Event] = []
        if not self.in_turn:
            events = self.start_turn() if self.new_turn_due else [ev.TurnStarted(self._turn)]
        self.in_turn = self.in_attempt = True
        if self._in_step:
            return [*events, ev.Retried(sent)]
        self._in_step = True
        self._step += 1
        return [*events, ev.StepStarted((self._turn, self._step), sent)]

    def settle(self, settled: ev.Settled) -> list[ev.Event]:
        """A failure leaves the step open for a retry."""
        self.in_attempt = False
        if settled.outcome == "error":
            return [settled]
        self._in_step = False
        return [settled, ev.StepEnded((self._turn, self._step))]
