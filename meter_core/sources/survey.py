"""Says when a listing of thousands of files is worth making again, from the few folders that hold them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from time import monotonic, thread_time, time_ns

from .throttle import FREE_SECONDS

# Each chore rests this many times as long as it took.
GLANCE_REST, CHANGE_REST = 1000, 4
LEAST_REST, MOST_REST = 0.02, 0.7
SAME_TICK_NS = 20_000_000
AGAIN = (0.3, 1.0, 3.0)  # Seconds after a change. A new folder gets its file, and that its first line, later.


class Survey:
    """A file that only grows changes no folder, so now and then a listing is due for no reason."""

    def __init__(self, sweep_rest: int = 5000) -> None:
        self._sweep_rest = sweep_rest
        self._stamps: dict[str, int | None] = {}
        self._cost = 0.0
        self._taken = 0.0
        self._glance_at = 0.0
        self._again: list[float] = []

    def due(self, urgent: bool = False) -> bool:
        now = monotonic()
        if self._cost <= FREE_SECONDS or now >= self._taken + self._cost * self._sweep_rest:
            return True
        if not urgent and now < max(self._glance_at, self._taken + min(MOST_REST, self._cost * CHANGE_REST)):
            return False
        start = thread_time()
        changed = any(_stamp(folder) != stamp for folder, stamp in self._stamps.items())
        self._glance_at = now + min(MOST_REST, max(LEAST_REST, (thread_time() - start) * GLANCE_REST))
        if changed:
            self._again = [now + delay for delay in AGAIN]
        return changed or (bool(self._again) and now >= self._again[0])

    @contextmanager
    def taking(self, folders: Iterable[str]) -> Iterator[None]:
        start, began, now = thread_time(), monotonic(), time_ns()
        stamps = {folder: _stamp(folder) for folder in folders}
        yield
        self._stamps, self._again = stamps, [at for at in self._again if at > began]
        self._cost, self._taken = thread_time() - start, monotonic()
        if any(0 <= now - (stamp or 0) < SAME_TICK_NS for stamp in stamps.values()):
            self._again.insert(0, began)  # A second change in the same tick of the clock would not show.


def _stamp(folder: str) -> int | None:
    try:
        return os.stat(folder).st_mtime_ns  # noqa: PTH116 (a Path costs more than the call)
    except OSError:
        return None
