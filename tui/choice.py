"""Which session is being watched. Only one that ctxtop picked itself is ever left for a newer one."""

from collections.abc import Callable

from meter_core import Source

from .live.lookout import Lookout
from .live.setup import Setup
from .watching import Watch

NOTE_SECONDS = 15


class Choice:
    def __init__(self, setup: Setup, notify: Callable[[], object]) -> None:
        self._setup = setup
        self._notify = notify
        self._own_pick = setup.source
        self._lookout = Lookout(setup.cwd, setup.agent, setup.source is None) if setup.cwd else None
        self._moved_at: float | None = None
        self._above: dict[Source | None, bool] = {}
        self.watching = Watch(setup.source, setup, self._lookout, notify)

    @property
    def just_moved(self) -> bool:
        return self._moved_at is not None and self._setup.clock() < self._moved_at + NOTE_SECONDS

    def visit(self, source: Source) -> None:
        """Goes to a relative. Back at its own pick, ctxtop looks out for new sessions again."""
        self.watching.stop()
        lookout = self._lookout if source == self._own_pick else None
        self.watching, self._moved_at = Watch(source, self._setup, lookout, self._notify), None
        self.watching.start()

    def stay_with(self, source: Source) -> None:
        self._own_pick = None
        self.visit(source)

    def move_on(self) -> bool:
        """Goes to a new session of the folder, if there is one and it is time to."""
        newer, setup, left = self.watching.successor(), self._setup, self.watching.source
        if newer is None or setup.cwd is None:
            return False
        self._own_pick, self._lookout = newer.source, Lookout(setup.cwd, setup.agent, any_will_do=False)
        self.visit(newer.source)
        self._moved_at = setup.clock() if left else None
        return True

    def crossed_alert(self) -> bool:
        """True once each time that a session's occupancy rises to the alert."""
        source, above = self.watching.source, self.watching.above_alert()
        if above is None:
            return False
        was_above, self._above[source] = self._above.get(source), above
        return above and not was_above
