"""The thread behind the list of sessions."""

from collections.abc import Callable, Sequence
from time import monotonic

from meter_core import Source
from meter_core.sources.throttle import Throttle

from .session_list import Listed, SessionList
from .watcher import Watcher

BATCH = 500


class HomesWatcher(Watcher[Sequence[Listed] | None]):
    """Measures the rows on screen. With a filter, which looks at titles, it goes on to all the others."""

    def __init__(self, agent: str | None, notify: Callable[[], object]) -> None:
        super().__init__(None, notify)
        self.sessions = SessionList(agent)
        self.visible: Sequence[Source] = ()
        self.everything = False

    def work(self) -> None:
        sessions, scanning = self.sessions, Throttle()
        while not self._stop.is_set():
            changed = self.latest is None
            if scanning.due(rest=200):
                with scanning.timing():
                    changed |= sessions.scan()
            if self.latest is not None:
                changed |= self._measure() or sessions.identify(BATCH) or self._measure_others()
            if changed:
                self.publish(sessions.members())
            self.rest(0.01 if changed else 1.0)

    def _measure(self) -> bool:
        return self._measure_some(
            [member for source in self.visible if (member := self.sessions.restat(source))]
        )

    def _measure_others(self) -> bool:
        return self.everything and self._measure_some(self.latest or ())

    def _measure_some(self, members: Sequence[Listed]) -> bool:
        deadline, any_stale = monotonic() + 0.15, False
        for member in members:
            if not member.fresh and monotonic() < deadline:
                self.sessions.measured(member, self.finish)
                any_stale = True
        return any_stale
