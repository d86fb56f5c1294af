"""Keeps seqs ascending where a second writer has started them again in the middle of a log."""


class Restarts:
    def __init__(self) -> None:
        self.shift = 0
        self._reached = -1  # The last seq, as shifted, that was the one due.
        self._latest = 0
        self._first = 0  # The seq, as logged, that the new writer began with.

    def notice(self, seq: int, time: int | None, due: int) -> str | None:
        """Says so if the seqs start again here. A record that is only repeated is not newer."""
        fault = None
        if seq + self.shift <= self._reached and time is not None and time > self._latest:
            fault, self.shift, self._first = f"seq starts again at {seq}", due - seq, seq
        if seq + self.shift == due:
            self._reached = due
            if time is not None and time > self._latest:
                self._latest = time
        return fault

    def named(self, seq: int) -> int:
        """The seq that a record means. The new writer knows only its own, and those before its first."""
        return seq + self.shift if seq >= self._first else seq
