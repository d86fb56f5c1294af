"""The side file, which alone has the usage of summary calls.

A call joins the log at the time it was sent: its answer can be stamped later than the compaction.
"""

from collections import deque

from ...model import events as ev
from ...sources.json import decode
from ..reader import epoch_ms
from .records import RECORD


class ModelCalls:
    def __init__(self) -> None:
        self._events: deque[tuple[int, ev.Event]] = deque()
        self._sent: tuple[int | None, str | None] = (None, None)  # The time and model of the last call.
        self._other_model: str | None = None
        self._logged = -1  # The time of the log's latest record.
        self._ahead = 0  # The time of a call that was placed before the log had got that far.
        self.out_of_order = False

    def read(self, line: bytes) -> None:
        record = decode(line, RECORD)
        about, time = record.attachment, epoch_ms(record.timestamp)
        if about is None or about.type != "model_call":
            return
        is_summary = about.source == "compact"
        if about.sent and is_summary:
            self._sent = (time, about.sent.model)
            self._queue(time, ev.SummaryStarted(sent=time))
        elif about.sent:
            self._other_model = about.sent.model
        if about.came:
            usage = about.came.usage.read() if about.came.usage else None
            if is_summary:
                (sent, model), self._sent = self._sent, (None, None)
                self._queue(
                    sent or time,
                    ev.SummarySettled("ok" if usage else "error", usage, model=model, ended=time),
                )
            elif usage:
                self._queue(
                    time,
                    ev.SideCall(
                        record.uuid or time,
                        str(about.source),
                        usage,
                        about.came.model or self._other_model,
                        delegated=True,
                    ),
                )

    def until(self, time: int) -> list[ev.Event]:
        """What goes before a record of the log with this time."""
        if time > self._logged:
            self._logged = time
        if self._ahead:
            self.out_of_order |= time < self._ahead
            self._ahead = 0
        events = []
        while self._events and self._events[0][0] <= time:
            events.append(self._events.popleft()[1])
        return events

    def rest(self) -> list[ev.Event]:
        events = []
        while self._events:
            self._ahead, event = self._events.popleft()
            events.append(event)
        return events

    def _queue(self, time: int | None, event: ev.Event) -> None:
        self.out_of_order |= (time or 0) <= self._logged
        self._events.append((time or 0, event))
