"""Says when a file may have changed. Events are only hints, so it also speaks on a timer."""

from collections.abc import Callable, Iterator
from pathlib import Path
from threading import Event

from watchfiles import watch

STEP_MS = 5
TIMER_MS = 500
POLL_SECONDS = 0.05


def changes(path: Callable[[], Path], stop: Event) -> Iterator[None]:
    """Watches the folder, since a watch on the file would die when that is renamed over."""
    while not stop.is_set():
        armed = _folder(path())
        yield
        try:
            for _ in watch(
                armed[0],
                watch_filter=None,
                debounce=1,
                step=STEP_MS,
                stop_event=stop,
                rust_timeout=TIMER_MS,
                yield_on_timeout=True,
                recursive=False,
            ):
                yield
                if _folder(path()) != armed:
                    break
        except (OSError, RuntimeError):
            # The folder is gone, or the system has no watches left. Poll a while, then try again.
            for _ in range(20):
                if stop.wait(POLL_SECONDS):
                    return
                yield


def _folder(path: Path) -> tuple[Path, int | None]:
    """The folder that is written to, and a stamp that changes if it is made anew."""
    try:
        folder = path.resolve().parent
        return folder, folder.stat().st_ctime_ns
    except (OSError, RuntimeError):
        return path.parent, None
