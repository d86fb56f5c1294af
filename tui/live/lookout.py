"""Looks out for a new session in the working folder."""

from pathlib import Path

from meter_core import Index, Listing
from meter_core.pace import Pace


class Lookout:
    def __init__(self, cwd: Path, agent: str | None, any_will_do: bool) -> None:
        self._cwd = cwd
        self._index = Index(agent)
        self._any_will_do = any_will_do  # Nothing is being watched yet.
        self._known: set[str] | None = set() if any_will_do else None
        self._search = Pace()
        self._found: Listing | None = None

    def sees_any(self) -> bool:
        return bool(self._index.listings())

    def newer(self, watched_cwd: str | None) -> Listing | None:
        """The newest of the sessions that were not there at the first look."""
        if self._known is None:
            self._known = {listing.id for listing in self._index.listings()}
        if self._search.due():
            with self._search.timing():
                found = self._index.newest(self._cwd, skip=self._known)
            identity = self._index.identity(found) if found else None
            here = (str(self._cwd), str(self._cwd.resolve()), watched_cwd)
            self._found = found if identity and (self._any_will_do or identity.cwd in here) else None
        return self._found
