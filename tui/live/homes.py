"""The thread behind the list of sessions."""

from collections.abc import Callable, Sequence
from time import monotonic

from msgspec import Struct

from meter_core import Source
from meter_core.sources.survey import Survey
from meter_core.sources.throttle import Throttle

from .session_list import Listed, SessionList
from .setup import Setup
from .watcher import Watcher

BATCH = 500
TICK_SECONDS = 0.5


class Homes(Struct, frozen=True):
    members: Sequence[Listed] | None = None  # None until the first look.
    active: Sequence[Listed] = ()


class HomesWatcher(Watcher[Homes]):
    """Measures the active sessions and the rows on screen. A filter looks at titles, so it needs all."""

    def __init__(self, setup: Setup, notify: Callable[[], object]) -> None:
        super().__init__(Homes(), notify)
        self.sessions = SessionList(setup.agent, setup.options, priced=True)
        self.visible: list[Source] = []
        self.everything = False
        self._setup = setup

    def work(self) -> None:
        sessions, survey, stirred, active = self.sessions, Survey(sweep_rest=600), Throttle(), list[Source]()
        while not self._stop.is_set():
            first = self.latest.members is None
            changed = not first and self._measure([*active, *self.visible])
            # A session's children can be in folders that the survey does not look at.
            if survey.due() or (changed and stirred.due(rest=15)):
                with stirred.timing(), survey.taking(sessions.index.shelves()):
                    changed |= sessions.scan()
            changed = changed or first or sessions.identify(BATCH) or self._measure_others()
            if changed:
                members, active = sessions.members(self._setup.now()), sessions.active(self._setup.now())
                self.publish(Homes(members, [one for source in active if (one := sessions.restat(source))]))
            behind = changed and (self.everything or sessions.is_behind([*active, *self.visible]))
            # The first list is waited on, so that the rows in sight are measured before the others.
            self.rest(0.01 if behind and not first else TICK_SECONDS)

    def _measure(self, sources: Sequence[Source]) -> bool:
        return self._measure_some(
            [one for source in dict.fromkeys(sources) if (one := self.sessions.restat(source))]
        )

    def _measure_others(self) -> bool:
        return self.everything and self._measure_some(self.latest.members or ())

    def _measure_some(self, members: Sequence[Listed]) -> bool:
        deadline, any_stale = monotonic() + 0.15, False
        for member in members:
            if not member.fresh and monotonic() < deadline:
                self.sessions.measured(member, self.finish)
                any_stale = True
        return any_stale
