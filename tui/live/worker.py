"""A background thread whose failure is shown rather than lost."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from threading import Event, Thread
from typing import Generic, TypeVar

T = TypeVar("T")


class Worker(ABC, Generic[T]):
    """Only its latest value matters, so a busy screen skips values instead of queueing them."""

    def __init__(self, first: T, notify: Callable[[], object]) -> None:
        self.latest = first
        self.failure: str | None = None
        self._notify = notify
        self._stop = Event()
        self._wake = Event()

    @abstractmethod
    def work(self) -> None: ...

    def start(self) -> None:
        Thread(target=self._run, daemon=True, name=type(self).__name__).start()

    def stop(self) -> None:
        self._stop.set()
        self._wake.set()

    def wake(self) -> None:
        self._wake.set()

    def publish(self, value: T) -> None:
        self.latest = value
        if not self._stop.is_set():
            self._notify()

    def rest(self, seconds: float) -> bool:
        """Waits until woken, or that long. False once stopped."""
        self._wake.wait(seconds)
        self._wake.clear()
        return not self._stop.is_set()

    def _run(self) -> None:
        try:
            self.work()
        except Exception as error:
            self.failure = f"an internal error ({type(error).__name__})"
            self.publish(self.latest)
