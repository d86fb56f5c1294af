"""A background thread whose failure is shown rather than lost."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from threading import Event, Thread
from time import process_time, thread_time

STOP_SECONDS = 2  # A read from a dead mount never returns, and must not hold up the screen.
BREATH_SECONDS = 0.08  # A write that wakes a slow thread is being painted, and that comes first.
WAIT_SECONDS, MOST_WAITS = 0.004, 8
BUSY_SECONDS = 0.0002  # More than a thread takes to wake and find nothing to do.


class _Stopped(Exception):
    pass


class Watcher[T](ABC):
    """Only its latest value matters, so a busy screen skips values instead of queueing them."""

    def __init__(self, first: T, notify: Callable[[], object]) -> None:
        self.latest = first
        self.failure: str | None = None
        self._notify = notify
        self._stop = Event()
        self._wake = Event()
        self._thread: Thread | None = None

    @abstractmethod
    def work(self) -> None: ...

    def start(self) -> None:
        if self._thread is None:
            self._thread = Thread(target=self._run, daemon=True, name=type(self).__name__)
            self._thread.start()

    def stop(self) -> None:
        """Returns when the thread has ended, which it does at its next step."""
        self._stop.set()
        self._wake.set()
        if self._thread is not None:
            self._thread.join(STOP_SECONDS)

    def steps[S](self, work: Iterable[S]) -> Iterator[S]:
        """Long work goes through here, so that `stop` can break it off."""
        for step in work:
            if self._stop.is_set():
                raise _Stopped
            yield step

    def gently[S](self, work: Iterable[S]) -> Iterator[S]:
        """For work that can wait. Keys and writes go slowly beside a busy thread, so it gives way to them."""
        others = _used_by_others()
        for step in self.steps(work):
            yield step
            for _ in range(MOST_WAITS):
                before, others = others, _used_by_others()
                if others - before < BUSY_SECONDS or self._stop.wait(WAIT_SECONDS):
                    break

    def finish(self, work: Iterable[object]) -> None:
        for _ in self.steps(work):
            pass

    def wake(self) -> None:
        self._wake.set()

    def publish(self, value: T) -> None:
        self.latest = value
        if not self._stop.is_set():
            self._notify()

    def rest(self, seconds: float | None) -> bool:
        """Waits until woken, or that long. False once stopped."""
        self._wake.wait(seconds)
        self._wake.clear()
        return not self._stop.is_set()

    def _run(self) -> None:
        try:
            self.work()
        except _Stopped:
            pass
        except Exception as error:
            self.failure = f"an internal error ({type(error).__name__})"
            self.publish(self.latest)


def _used_by_others() -> float:
    return process_time() - thread_time()
