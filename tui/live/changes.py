"""Says when a file may have changed.

Change events are only hints: macOS and Windows can send none for a file that stays open, and WSL none for a
Windows drive. So the file's size and time are also looked at whenever the watcher wakes.
"""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from threading import Event

# watchfiles' documented back end. Unlike `watch`, it can change its step without being set up again.
from watchfiles._rust_notify import RustNotify

# It wakes every step, so the step trades delay for idle CPU.
BUSY_STEP_MS, QUIET_STEP_MS, RESTING_STEP_MS = 4, 25, 60
TIMER_MS = 500
QUIET_AFTER, RESTING_AFTER = 2, 10  # Times that the timer has gone off with no change.
POLLS = 50  # With no watcher, before another is tried.


class _Until:
    """Ends a wait when the file is no longer as it was, or the thread is to stop."""

    def __init__(self, path: Path, stop: Event) -> None:
        self._path = str(path)
        self._stop = stop
        self._before = self._stamp()

    def is_set(self) -> bool:
        return self._stamp() != self._before or self._stop.is_set()

    def _stamp(self) -> tuple[int, int] | None:
        try:
            found = os.stat(self._path)  # noqa: PTH116 (a Path costs more than the call, and this is polled)
        except OSError:
            return None
        return found.st_size, found.st_mtime_ns


def changes(
    path: Callable[[], Path], stop: Event, at_work: Callable[[], bool] = lambda: True
) -> Iterator[None]:
    """Watches the folder, since a watch on the file would die when that is renamed over."""
    while not stop.is_set():
        armed, silences = _folder(path()), 0
        try:
            with RustNotify([str(armed[0])], False, False, 0, False, False) as watcher:
                while not stop.is_set() and _folder(path()) == armed:
                    until = _Until(path(), stop)  # Before the caller reads, so that no write falls between.
                    yield
                    events = watcher.watch(1, _step_ms(silences, at_work), TIMER_MS, until)
                    if events == "signal":
                        raise KeyboardInterrupt
                    silences = silences + 1 if events == "timeout" else 0
        except (OSError, RuntimeError, UnicodeError):
            # The folder is gone, or the system has no watches left.
            for _ in range(POLLS):
                yield
                if stop.wait(QUIET_STEP_MS / 1000):
                    return


def _step_ms(silences: int, at_work: Callable[[], bool]) -> int:
    """When the agent is not at work, the next write is only the user's own prompt."""
    if silences < QUIET_AFTER:
        return BUSY_STEP_MS
    return QUIET_STEP_MS if silences < RESTING_AFTER or at_work() else RESTING_STEP_MS


def _folder(path: Path) -> tuple[Path, int | None]:
    """The folder that is written to, and a stamp that changes if it is deleted and made again."""
    try:
        folder = path.resolve().parent
        return folder, folder.stat().st_ctime_ns
    except (OSError, RuntimeError):
        return path.parent, None
