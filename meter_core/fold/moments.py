"""The moments worth a look. Prunes in a row, with no request between them, make one round."""

from typing import Literal

from msgspec.structs import replace

from ..model.events import Trigger
from ..model.rows import RowsBuilder
from .attempts import Attempts
from .clock import Clock
from .history import Attempt, Moment, MomentKind


class Moments:
    def __init__(self, clock: Clock, attempts: Attempts) -> None:
        self.rows = RowsBuilder[Moment]()
        self.steps = 0
        self._clock = clock
        self._attempts = attempts
        self.round_ended = -1  # The seq of the last record of the latest round.
        self._round: int | None = None  # The index of the last prune or summary.
        self._unmeasured = False
        self._copied = 0

    def note(self, kind: MomentKind, detail: str) -> None:
        clock, attempts = self._clock, self._attempts
        self.rows.append(
            Moment(kind, clock.seq, clock.time, attempts.rows.count, self.steps, detail, attempts.copying)
        )

    def note_outcome(self, row: Attempt, index: int) -> None:
        """The miss or failure of the attempt that has just settled."""
        seq, time = (self._clock.seq, row.ended) if row.ended else (row.gauge.seq, row.started)
        moment = Moment("miss", seq, time, index, self.steps, "", row.inherited)
        if row.cache_miss:
            self.rows.append(replace(moment, detail=row.cache_miss.detail, cause=row.cache_miss.cause))
        if row.outcome == "error":
            self.rows.append(
                replace(moment, kind="failure", detail=(row.failure and row.failure.message) or "")
            )

    def compact(self, kind: Literal["prune", "summary"], trigger: Trigger, gauge: int, before: int) -> Moment:
        if self._round is not None:
            last = self.rows[self._round]
            if kind == last.kind == "prune" and last.attempt == self._attempts.rows.count:
                self.rows[self._round] = last = replace(last, count=last.count + 1)
                return last
            # If no prompt came between the two, what is billed again is put down to the later.
            again = 0 if self._unmeasured else last.billed_again
            self.rows[self._round] = replace(last, next_round=self.steps, billed_again=again)
        self._round = self.rows.count
        self.note(kind, "")
        self.rows[-1] = replace(
            self.rows[-1],
            trigger=trigger,
            gauge=gauge,
            ended=self._clock.now,
            before=before,
            after=before,
            count=1,
        )
        return self.rows[-1]

    def compacted_to(self, tokens: int) -> None:
        if self._round is not None:
            self.rows[self._round] = replace(self.rows[self._round], after=tokens, ended=self._clock.now)
            self.round_ended, self._unmeasured = self._clock.seq, True

    def measure_round(self, after: int, billed_again: int | None) -> None:
        """With what the first prompt after the latest round shows."""
        if self._round is not None and self._unmeasured:
            self.rows[self._round] = replace(
                self.rows[self._round], after=after, measured=True, billed_again=billed_again
            )
            self._unmeasured = False

    def retrigger(self, trigger: Trigger) -> Moment | None:
        if self._round is None:
            return None
        self.rows[self._round] = moment = replace(self.rows[self._round], trigger=trigger)
        return moment

    def forget_miss(self) -> None:
        """Takes back the last attempt's miss."""
        if self.rows.count and self.rows[-1].kind == "miss":
            self.rows.pop()

    def mark_copied(self) -> None:
        for index in range(self._copied, self.rows.count):
            self.rows[index] = replace(self.rows[index], inherited=True)
        self._copied = self.rows.count
