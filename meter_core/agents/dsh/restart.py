"""Keeps seqs ascending where a second writer has started them again in the middle of a log."""


class Restarts:
    def __init__(self) -> None:
        self.shift = 0
        self._reached = -1  # The last seq, as shifted, that was the one due.
        self._latest = 0
        self._first = 0  # The seq, as logged, that the new writer began with.

    def notice(self, seq: int, time: int | None, due: int) -> str | None:
        """Says so if the seqs start again here. A record that is only repeated is not newer."""
        fault, shifted = None, seq + self.shift
        if time is not None and time > self._latest:
            if shifted <= self._reached:
                fault, self.shift, self._first, shifted = f"seq starts again at {seq}", due - seq, seq, due
            if shifted == due:
                self._latest = time
        if shifted == due:
            self._reached = due
        return fault

    def named(self, seq: int) -> int:
        """The seq that a record means. The new writer knows only its own, and those before its first."""
        return seq + self.shift if seq >= self._first else seq
