"""Tells the responses that a fork copied from its parent from its own.

A copy names a request although the file has logged none yet. Old versions log no requests; there the
file opens with the fork's own prompt being queued, and the copies that follow are older than that.
"""

from ...model.digest import digest
from ..reader import epoch_ms
from .records import Record


class Copies:
    def __init__(self) -> None:
        self._has_requests = False
        self._queued: tuple[int, int] | None = None  # When, and the digest of what.
        self._older_than: int | None = None

    def queued(self, record: Record) -> None:
        if self._queued is None and (time := epoch_ms(record.timestamp)):
            self._queued = (time, digest(ascii(record.content).encode()))

    def prompted(self, text: str, time: int | None) -> None:
        if self._queued is not None:
            (queued, content), self._queued = self._queued, None
            if time is not None and time < queued and digest(ascii(text).encode()) != content:
                self._older_than = queued

    def requested(self) -> None:
        self._has_requests = True

    def includes(self, response: Record, time: int | None) -> bool:
        if self._older_than is not None and (time is None or time >= self._older_than):
            self._older_than = None  # A clock that goes back later does not make more copies.
        return not self._has_requests and bool(
            response.forked_from or response.request_ref or self._older_than
        )
