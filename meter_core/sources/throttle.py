"""Keeps a recurring chore to a small share of one core, however much it costs."""

from collections.abc import Callable, Iterator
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


class Recent[K, V]:
    """Remembers answers that were costly to find, for a while. Cheap ones are always fresh.

    The more it has, the longer each stands, so that all together take the same small share of a core.
    """

    def __init__(self, find: Callable[[K], V], rest: int = 20) -> None:
        self._find = find
        self._rest = rest
        self._kept: dict[K, tuple[Throttle, V]] = {}

    def __call__(self, key: K) -> V:
        if (kept := self._kept.get(key)) is None or kept[0].due(self._rest * len(self._kept)):
            with (throttle := Throttle()).timing():
                kept = (throttle, self._find(key))
            self._kept[key] = kept
        return kept[1]
