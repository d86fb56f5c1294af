"""Says when a file may have changed. Events are only hints, so it also speaks on a timer."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from threading import Event
from typing import NamedTuple

from watchfiles import watch

# watchfiles wakes every step and reports after two, so the step trades delay for idle CPU.
STEP_MS, QUIET_STEP_MS = 5, 10
QUIET_SECONDS = 120
TICK_MS = 100
POLL_SECONDS = 0.02


class Target(NamedTuple):
    """The watch is made anew whenever this changes."""

    folder: Path
    stamp: int | None = None  # A folder that was deleted and made again has another.
    step: int = STEP_MS


def changes(path: Callable[[], Path], stop: Event) -> Iterator[None]:
    """Watches the folder, since a watch on the file would die when that is renamed over."""
    while not stop.is_set():
        target = _target(path())
        yield
        events = watch(
            target.folder,
            watch_filter=None,
            debounce=1,
            step=target.step,
            stop_event=stop,
            rust_timeout=TICK_MS,
            yield_on_timeout=True,
            recursive=False,
        )
        try:
            for tick, changed in enumerate(events):
                if changed or tick % 5 == 0:  # The first tick covers a write made while the watch was set up.
                    yield
                    if _target(path()) != target:
                        break
        except (OSError, RuntimeError):
            # The folder is gone, or the system has no watches left. Poll a while, then try again.
            for _ in range(50):
                if stop.wait(POLL_SECONDS):
                    return
                yield


def _target(path: Path) -> Target:
    try:
        folder = path.resolve().parent
        quiet = time.time() - path.stat().st_mtime > QUIET_SECONDS
        return Target(folder, folder.stat().st_ctime_ns, QUIET_STEP_MS if quiet else STEP_MS)
    except (OSError, RuntimeError):
        return Target(path.parent)
