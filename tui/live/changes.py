"""Says when a file may have changed. Events are only hints, so it also speaks on a timer."""

from collections.abc import Callable, Iterator
from pathlib import Path
from threading import Event

# watchfiles' documented back end. Unlike `watch`, it can change its step without being set up again.
from watchfiles._rust_notify import RustNotify

# It wakes every step and reports after two, so the step trades delay for idle CPU.
BUSY_STEP_MS, QUIET_STEP_MS = 5, 10
TIMER_MS = 500
QUIET_AFTER = 2  # Times that the timer has gone off with no event.
POLL_SECONDS = 0.02


def changes(path: Callable[[], Path], stop: Event) -> Iterator[None]:
    """Watches the folder, since a watch on the file would die when that is renamed over."""
    while not stop.is_set():
        armed, silences = _folder(path()), 0
        try:
            with RustNotify([str(armed[0])], False, False, 0, False, False) as watcher:
                yield
                while not stop.is_set() and _folder(path()) == armed:
                    step = BUSY_STEP_MS if silences < QUIET_AFTER else QUIET_STEP_MS
                    events = watcher.watch(1, step, TIMER_MS, stop)
                    if events == "signal":
                        raise KeyboardInterrupt
                    silences = silences + 1 if events == "timeout" else 0
                    yield
        except (OSError, RuntimeError, UnicodeError):
            # The folder is gone, or the system has no watches left. Poll a while, then try again.
            for _ in range(50):
                yield
                if stop.wait(POLL_SECONDS):
                    return


def _folder(path: Path) -> tuple[Path, int | None]:
    """The folder that is written to, and a stamp that changes if it is deleted and made again."""
    try:
        folder = path.resolve().parent
        return folder, folder.stat().st_ctime_ns
    except (OSError, RuntimeError):
        return path.parent, None
