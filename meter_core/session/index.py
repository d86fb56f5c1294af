"""Finding sessions: by path, by the start of an id, or by working folder."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

from ..agents import AGENTS
from ..agents.agent import agent_named
from ..agents.home import Listing, folder_key
from ..errors import LogError
from ..model.identity import Identity, Source
from ..sources.files import followed, zipped_logs
from .head import identify

_LOG_SUFFIXES = (".jsonl", ".zst", ".zstd")


class Index:
    """Lists the sessions in the agents' homes, and remembers whose they are."""

    def __init__(self, agent: str | None = None) -> None:
        self._agents = [agent_named(agent).name] if agent else AGENTS
        self._identities: dict[Source, Identity] = {}
        self._unknown: dict[Source, int] = {}  # The size at which a file said nothing.

    @cached_property
    def roots(self) -> dict[str, Path]:
        """Each agent's home. A log that is named outright needs none, and so no other agent's code."""
        return {name: agent_named(name).home.root() for name in self._agents}

    def listings(self, folders: Iterable[str] | None = None) -> list[Listing]:
        """Newest first."""
        found = [
            one for name, root in self.roots.items() for one in agent_named(name).home.sessions(root, folders)
        ]
        return sorted(found, key=lambda one: (-one.modified, one.id))

    def identity(self, listing: Listing) -> Identity | None:
        source = listing.source
        if source not in self._identities and self._unknown.get(source) != listing.size:
            try:
                found = identify(source)
            except LogError:
                found = None
            if found and found.id:
                self._identities[source] = found
            else:
                self._unknown[source] = listing.size
        return self._identities.get(source)

    def shelves(self, folders: Iterable[str] | None = None) -> list[str]:
        """The folders of which one changes when `listings` gains one."""
        return [
            one for name, root in self.roots.items() for one in agent_named(name).home.shelves(root, folders)
        ]

    def again(self, listing: Listing) -> Listing:
        """With its size and time as they are now."""
        found = agent_named(listing.agent).home.listing(listing.id, listing.source.path)
        return next(found, listing)

    def nearness(self, listing: Listing, wanted: Mapping[str, int]) -> int | None:
        """The rank of a top-level session's folder among these, which are each a `folder_key`."""
        found = self.identity(listing)
        if found is None or found.delegated or not found.cwd:
            return None
        rank = wanted.get(folder_key(found.cwd))
        moved = None if rank == 0 else self.moved_to(listing)
        return wanted.get(folder_key(moved), rank) if moved else rank

    def moved_to(self, listing: Listing) -> str | None:
        """The working folder that a session has now, if it has left the one that it began in."""
        cwd = found.cwd if (found := self.identity(listing)) else None
        return agent_named(listing.agent).home.moved_to(listing.source, cwd) if cwd else None

    def newest(self, cwd: Path, parents: bool = True) -> Listing | None:
        """The newest top-level session of a folder, or else of its nearest parent that has one."""
        depths = spellings(cwd, parents)
        wanted = {folder_key(folder): depth for folder, depth in depths.items()}
        best: tuple[int, Listing] | None = None
        for listing in self.listings(depths):
            nearness = self.nearness(listing, wanted)
            if nearness == 0:
                return listing
            if nearness is not None and (best is None or nearness < best[0]):
                best = (nearness, listing)
        return best[1] if best else None

    def find(self, name: str | os.PathLike[str]) -> Source:
        """A log file, a session's folder, an export ZIP, or the start of an id."""
        given = os.fspath(name)
        if os.path.isdir(given):  # noqa: PTH112 (an empty name is no folder)
            return self._in_folder(Path(os.path.abspath(given)))  # noqa: PTH100
        path = os.path.abspath(given)  # noqa: PTH100
        for agent in () if path.endswith(_LOG_SUFFIXES) else self._agents:
            if stored := agent_named(agent).home.named(path):
                return stored
        if os.path.lexists(given) or os.sep in given or "/" in given:
            return next(iter(zipped_logs(path)), Source(path))
        matches = list(self._starting_with(given)) if given else []
        matches = [one for one in matches if one.id == given] or matches
        if len(matches) == 1:
            return matches[0].source
        if not matches:
            raise LogError(f"no file, and no session with an id that starts with {given!r}{self.trouble()}")
        names = ", ".join(f"{one.id} ({one.agent})" for one in matches[:8])
        raise LogError(f"{given!r} fits {len(matches)} sessions: {names}{', …' if len(matches) > 8 else ''}")

    def trouble(self) -> str:
        """What to add to a message that no session was found."""
        return "".join(f"; {one.error}" for one in self.listings(()) if one.error)

    def _starting_with(self, prefix: str) -> Iterator[Listing]:
        for one in self.listings():
            if one.id.startswith(prefix) or one.id.removeprefix("session-").startswith(prefix):
                yield one

    def _in_folder(self, folder: Path) -> Source:
        for name in self.roots:
            if source := agent_named(name).home.log_in(Path(followed(Source(str(folder))).path)):
                return source
        if listing := self.newest(folder, parents=False):
            return listing.source
        raise LogError(f"{folder} holds no session log, and no session has worked in it")


def spellings(cwd: Path, parents: bool) -> dict[str, int]:
    """A folder as given and with its links followed, and its parents; each with how far up it is."""
    depths: dict[str, int] = {}
    for spelling in (cwd.resolve(), cwd):
        for depth, folder in enumerate((spelling, *(spelling.parents if parents else ()))):
            depths.setdefault(str(folder), depth)
    return depths
