"""Says when a file may have changed. Events are only hints, so it also speaks on a timer."""

import platform
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from threading import Event

# watchfiles' documented back end. Unlike `watch`, it can change its step without being set up again.
from watchfiles._rust_notify import RustNotify

# It wakes every step and reports after two, so the step trades delay for idle CPU.
BUSY_STEP_MS, QUIET_STEP_MS = 5, 10
TIMER_MS = 500
QUIET_AFTER = 2  # Times that the timer has gone off with no event.
POLL_SECONDS, POLLS = 0.015, 2000


def changes(path: Callable[[], Path], stop: Event) -> Iterator[None]:
    """Watches the folder, since a watch on the file would die when that is renamed over."""
    while not stop.is_set():
        # The folder may be gone, or the system have no watches left.
        with suppress(OSError, RuntimeError, UnicodeError):
            if _has_events():
                yield from _by_events(path, stop)
                continue
        yield from _by_polling(path, stop)


def _has_events() -> bool:
    """macOS and Windows can send none for a file that stays open, and WSL none for a Windows drive."""
    return sys.platform == "linux" and "microsoft" not in platform.release().lower()


def _by_events(path: Callable[[], Path], stop: Event) -> Iterator[None]:
    """Ends if the folder is another. Raises RuntimeError if the file grows unannounced, as on some mounts."""
    armed, silences = _folder(path()), 0
    with RustNotify([str(armed[0])], False, False, 0, False, False) as watcher:
        yield
        while not stop.is_set() and _folder(path()) == armed:
            before = _stamp(path())
            events = watcher.watch(
                1, BUSY_STEP_MS if silences < QUIET_AFTER else QUIET_STEP_MS, TIMER_MS, stop
            )
            if events == "signal":
                raise KeyboardInterrupt
            if events == "timeout" and _stamp(path()) != before:
                raise RuntimeError
            silences = silences + 1 if events == "timeout" else 0
            yield


def _by_polling(path: Callable[[], Path], stop: Event) -> Iterator[None]:
    """Ends after a quiet while, so that events get another try."""
    last, quiet = _stamp(path()), 0
    yield
    while quiet < POLLS and not stop.wait(POLL_SECONDS):
        stamp = _stamp(path())
        quiet, last = quiet + 1 if stamp == last else 0, stamp
        if not quiet % (TIMER_MS // round(1000 * POLL_SECONDS)):
            yield


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_size, found.st_mtime_ns


def _folder(path: Path) -> tuple[Path, int | None]:
    """The folder that is written to, and a stamp that changes if it is deleted and made again."""
    try:
        folder = path.resolve().parent
        return folder, folder.stat().st_ctime_ns
    except (OSError, RuntimeError):
        return path.parent, None
