"""Codex keeps `sessions/YYYY/MM/DD/rollout-<time>-<thread id>[_<rollout id>].jsonl`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ...model.identity import Source
from ..home import Home, Layout, Listing, Segment
from .history import head_of, with_history
from .rollouts import ROLLOUT, beside, rollouts


class CodexHome(Home):
    agent, variable, default = "codex", "CODEX_HOME", ".codex"

    def sessions(self, root: Path, folders: Iterable[str] | None = None) -> Iterator[Listing]:
        newest = {one.thread: one for one in rollouts(root / "sessions", depth=3)}
        for one in newest.values():
            yield from self.listing(one.thread, one.path)

    def relatives(self, source: Source) -> Iterator[Listing]:
        for one in {one.thread: one for one in beside(source)}.values():
            yield from self.listing(one.thread, one.path)

    def layout(self, source: Source) -> Layout:
        name = ROLLOUT.fullmatch(Path(source.path).name) if source.member is None else None
        head = head_of(source) if name is None else None
        if name is None and (head is None or head.payload.history_base is None):
            return Layout((Segment(source),))
        files = beside(source)
        own = [Source(one.path) for one in files if name and one.thread == name[2]]
        return with_history(own or [source], files)

    def log_in(self, folder: Path) -> Source | None:
        return None
