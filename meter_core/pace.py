"""Keeps a recurring chore to a small share of one core, however much it costs."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic, thread_time

FREE_SECONDS = 0.001
REST = 300  # Times as long as the chore took.


class Pace:
    def __init__(self, rest: int = REST) -> None:
        self._rest = rest
        self._next = 0.0

    @property
    def due(self) -> bool:
        return monotonic() >= self._next

    @contextmanager
    def timing(self) -> Iterator[None]:
        start = thread_time()
        yield
        cost = thread_time() - start
        self._next = monotonic() + cost * self._rest if cost > FREE_SECONDS else 0.0
