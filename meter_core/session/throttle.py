"""Keeps a recurring chore to a small share of one core, however much it costs."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic, thread_time

FREE_SECONDS = 0.001


class Throttle:
    def __init__(self) -> None:
        self._cost = 0.0
        self._done = 0.0

    def due(self, rest: int = 300) -> bool:
        """Whether it has rested that many times as long as it took."""
        return self._cost <= FREE_SECONDS or monotonic() >= self._done + self._cost * rest

    @contextmanager
    def timing(self) -> Iterator[None]:
        start = thread_time()
        yield
        self._cost, self._done = thread_time() - start, monotonic()
