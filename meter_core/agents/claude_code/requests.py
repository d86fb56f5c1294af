"""Claude Code's requests, put in order.

A request can be logged before the answer to the one before it, and a failed one may leave no other
trace. So requests queue here, and each opens only when those before it have settled.
"""

from msgspec import Struct

from ...model import events as ev
from ...model.items import Header
from ...model.usage import Failure
from ..numbering import Numbering

_UNANSWERED = Failure(message="no answer or error was logged")


class Sent(Struct):
    time: int | None
    header: Header
    limits: ev.LimitsSet


class Requests:
    def __init__(self, numbering: Numbering) -> None:
        self._numbering = numbering
        self._queue: dict[str, Sent] = {}
        self._header: Header | None = None  # Of the last one to be opened.
        self._limits: ev.LimitsSet | None = None

    def __bool__(self) -> bool:
        return bool(self._queue)

    def sent(self, key: str, sent: Sent) -> list[ev.Event]:
        self._queue[key] = sent
        return self._open_next() if len(self._queue) == 1 else []

    def answering(self, key: str | None, sent: int | None) -> list[ev.Event]:
        """Opens the attempt that a response belongs to. `sent` is for one that was never logged."""
        events: list[ev.Event] = []
        while key in self._queue and next(iter(self._queue)) != key:
            events += self.fail(_UNANSWERED, None)
        events += self._open_next() if self._queue else self._numbering.open_attempt(sent)
        self._drop_first()
        return events

    def fail(self, failure: Failure, sent: int | None) -> list[ev.Event]:
        settled = ev.Settled("error", failure=failure, timed=failure != _UNANSWERED)
        return [*self.answering(None, sent), *self._numbering.settle(settled)]

    def fail_all(self) -> list[ev.Event]:
        return [event for _ in range(len(self._queue)) for event in self.fail(_UNANSWERED, None)]

    def under(self, limits: ev.LimitsSet) -> list[ev.Event]:
        """Sets the limits, if they are new."""
        last, self._limits = self._limits, limits
        return [] if limits == last else [limits]

    def forget(self) -> None:
        self._queue.clear()

    def _open_next(self) -> list[ev.Event]:
        if self._numbering.in_attempt:
            return []
        first = next(iter(self._queue.values()))
        events: list[ev.Event] = [] if first.header is self._header else [ev.HeaderSet(first.header)]
        self._header = first.header
        return [*events, *self.under(first.limits), *self._numbering.open_attempt(first.time)]

    def _drop_first(self) -> None:
        if self._queue:
            del self._queue[next(iter(self._queue))]
