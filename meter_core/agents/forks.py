"""A fork that copies its parent's records with their times: those older than the fork are the copies."""

from ..model import events as ev


class Fork:
    def __init__(self, born: int | None) -> None:
        """With no time, the session is no fork."""
        self.copying = False
        self._born = born

    def at(self, time: int | None) -> list[ev.Event]:
        """What comes before the events of a record with this time."""
        if self._born is None or time is None:
            return []
        was, self.copying = self.copying, time < self._born
        if not self.copying:
            self._born = None  # A clock that goes back later makes no copies.
        return [] if was == self.copying else [ev.Copied(more=self.copying)]
