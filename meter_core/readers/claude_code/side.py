"""The side file, which alone has the usage of summary calls. Its calls join the log by their time."""

from collections import deque

from ... import events as ev
from ...logs.json import decode
from ..base import epoch_ms
from .records import RECORD


class SideCalls:
    def __init__(self) -> None:
        self._calls: deque[tuple[int, list[ev.Event]]] = deque()
        self._sent: tuple[int | None, str | None] = (None, None)
        self._logged = 0  # The time of the log's latest record.
        self._ahead = 0  # The time of a call that was placed before the log had got that far.
        self.out_of_order = False

    def read(self, line: bytes) -> None:
        record = decode(line, RECORD)
        about, time = record.attachment, epoch_ms(record.timestamp)
        if about is None or about.type != "model_call":
            return
        if about.sent:
            self._sent = (time, about.sent.model)
        if about.came is None:
            return
        usage = about.came.usage.read() if about.came.usage else None
        events: list[ev.Event] = []
        if about.source == "compact":
            result = ev.SummarySettled("ok" if usage else "error", usage, model=self._sent[1], ended=time)
            events = [ev.SummaryStarted(sent=self._sent[0]), result]
        elif usage:
            events = [ev.Delegated(record.uuid or str(time), usage)]
        self.out_of_order |= (time or 0) <= self._logged != 0
        self._calls.append((time or 0, events))

    def until(self, time: int) -> list[ev.Event]:
        """The calls that ended by the time of a record in the log."""
        self._logged = max(self._logged, time)
        self.out_of_order |= time < self._ahead
        self._ahead = 0
        events: list[ev.Event] = []
        while self._calls and self._calls[0][0] <= time:
            events += self._calls.popleft()[1]
        return events

    def rest(self) -> list[ev.Event]:
        events: list[ev.Event] = []
        while self._calls:
            self._ahead, more = self._calls.popleft()
            events += more
        return events
