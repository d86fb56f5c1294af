"""The moments worth a look. Prunes in a row, with no request between them, make one round."""

from typing import Literal

from msgspec.structs import replace

from ..rows import RowsBuilder
from ..values import Trigger
from .attempts import Attempts
from .history import Moment, MomentKind


class Moments:
    def __init__(self, attempts: Attempts) -> None:
        self.rows = RowsBuilder[Moment]()
        self.steps = 0
        self._attempts = attempts
        self._round: int | None = None  # The index of the last prune or summary.
        self._copied = 0

    def note(self, kind: MomentKind, seq: int, time: int | None, detail: str, back: int = 0) -> None:
        """`back` is 1 for a moment that belongs to the attempt that has just settled."""
        attempt = self._attempts.rows.count - back
        self.rows.append(Moment(kind, seq, time, attempt, self.steps, detail, self._attempts.copying))

    def compact(
        self, kind: Literal["prune", "summary"], trigger: Trigger, before: int, seq: int, time: int | None
    ) -> Moment:
        if self._round is not None:
            last = self.rows[self._round]
            if kind == last.kind == "prune" and last.attempt == self._attempts.rows.count:
                self.rows[self._round] = last = replace(last, count=last.count + 1)
                return last
            self.rows[self._round] = replace(last, next_round=self.steps)
        self._round = self.rows.count
        self.note(kind, seq, time, "")
        self.rows[-1] = replace(self.rows[-1], trigger=trigger, before=before, after=before, count=1)
        return self.rows[-1]

    def compacted_to(self, tokens: int) -> None:
        if self._round is not None:
            self.rows[self._round] = replace(self.rows[self._round], after=tokens)

    def forget_miss(self) -> None:
        """Takes back the last attempt's miss."""
        if self.rows.count and self.rows[-1].kind == "miss":
            self.rows.pop()

    def mark_copied(self) -> None:
        for index in range(self._copied, self.rows.count):
            self.rows[index] = replace(self.rows[index], inherited=True)
        self._copied = self.rows.count
