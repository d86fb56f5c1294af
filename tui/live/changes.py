"""Says when a file may have changed.

Change events are only hints: macOS and Windows can send none for a file that stays open, and WSL none for a
Windows drive. So the file's size and time are also looked at as the watcher wakes.
"""

import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from threading import Event
from time import sleep

# watchfiles' documented back end. Unlike `watch`, it can be asked again without being set up again.
from watchfiles._rust_notify import RustNotify

BUSY_NAP, QUIET_NAP = 0.004, 0.018  # Seconds. They trade delay for idle CPU.
TIMER_MS = 500
QUIET_AFTER = 2  # Times that the timer has gone off with no change.
# While events are to be trusted. A look costs as much as waking does.
NAPS_TO_A_LOOK = 11 if sys.platform == "linux" else 1
POLLS = 50  # With no watcher, before another is tried.


class _Until:
    """Ends a wait when the file is no longer as it was, or the thread is to stop.

    watchfiles asks this before each glance at its events, and reports them only at the second glance.
    So the sleeping is done here, before every other one, and a write waits for one nap and not for two.
    """

    def __init__(self, path: Path, stop: Event, nap: Callable[[], None], naps_to_a_look: int) -> None:
        self._path = str(path)
        self._stop = stop
        self._nap = nap
        self._naps_to_a_look = naps_to_a_look
        self._before = self._stamp()
        self._glances = 0

    def is_set(self) -> bool:
        self._glances += 1
        if self._glances % 2 == 0:
            return False
        self._nap()
        is_due = self._glances // 2 % self._naps_to_a_look == 0
        return self._stop.is_set() or (is_due and self._stamp() != self._before)

    def _stamp(self) -> tuple[int, int] | None:
        try:
            found = os.stat(self._path)  # noqa: PTH116 (a Path costs more than the call, and this is polled)
        except OSError:
            return None
        return found.st_size, found.st_mtime_ns


def changes(path: Callable[[], Path], stop: Event, nap: Callable[[float], None] = sleep) -> Iterator[None]:
    """Watches the folder, since a watch on the file would die when that is renamed over."""
    missed = False  # A look has found a change, and no event has come since.
    while not stop.is_set():
        armed, silences = _folder(path()), 0
        try:
            with RustNotify([str(armed[0])], False, False, 0, False, False) as watcher:
                while not stop.is_set() and _folder(path()) == armed:
                    one_nap = partial(nap, BUSY_NAP if silences < QUIET_AFTER else QUIET_NAP)
                    # Before the caller reads, so that no write falls between.
                    until = _Until(path(), stop, one_nap, 1 if missed else NAPS_TO_A_LOOK)
                    yield
                    events = watcher.watch(1, 0, TIMER_MS, until)
                    if events == "signal":
                        raise KeyboardInterrupt
                    missed = missed if events == "timeout" else events == "stop"
                    silences = silences + 1 if events == "timeout" else 0
        except OSError, RuntimeError, UnicodeError:
            # The folder is gone, or the system has no watches left.
            for _ in range(POLLS):
                yield
                if stop.wait(QUIET_NAP):
                    return


def _folder(path: Path) -> tuple[Path, int | None]:
    """The folder that is written to, and a stamp that changes if it is deleted and made again."""
    try:
        folder = path.resolve().parent
        return folder, folder.stat().st_ctime_ns
    except OSError, RuntimeError:
        return path.parent, None
