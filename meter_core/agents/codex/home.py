"""Codex keeps `rollout-<time>-<thread>[_<rollout>].jsonl` in `sessions/YYYY/MM/DD/`, or archived."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from ...errors import LogError
from ...model.identity import Source
from ...sources.json import loose
from ...sources.tail import Tail
from ...sources.throttle import Recent
from ..home import Home, Layout, Listing, Segment, folder_key
from .history import head_of, with_history
from .rollouts import ID, ROLLOUT, Threads, beside, in_home, opening, root_of, shelves

_STARTED_BY_USER = re.compile(rb'"source": ?"(?:cli|vscode|exec)"')
_CWD = re.compile(rb'"cwd": ?"[^"\\]*(?:\\.[^"\\]*)*"')


class CodexHome(Home):
    agent, variable, default = "codex", "CODEX_HOME", ".codex"

    def sessions(self, root: Path, folders: Iterable[str] | None = None) -> Iterator[Listing]:
        threads = in_home(root, urgent=True)
        if folders is not None:
            wanted = {folder_key(folder) for folder in folders}
            threads = {id: files for id, files in threads.items() if _may_be_of(files[-1].path, wanted)}
        return self._listings(threads)

    def shelves(self, root: Path, folders: Iterable[str] | None = None) -> Iterable[str]:
        return shelves(root)

    def family_shelves(self, source: Source) -> Iterable[str]:
        return shelves(root) if (root := root_of(source)) else super().family_shelves(source)

    def relatives(self, source: Source) -> Iterator[Listing]:
        head, threads = head_of(source), beside(source, urgent=True)
        if head is not None:
            named = re.findall(ID, str(head))  # Versions keep the parent's id in different fields.
            threads = {id: one for id, one in threads.items() if id in named or _may_be_a_child(one[-1].path)}
        return self._listings(threads)

    def layout(self, source: Source) -> Layout:
        thread = _thread_of(source)
        if thread is None and ((head := head_of(source)) is None or head.payload.history_base is None):
            return Layout((Segment(source),))
        path = Path(source.path)
        is_there = path.exists()
        threads = beside(source, urgent=not is_there)
        own = [Source(one.path) for one in threads.get(thread or "", ())]
        name = path.name.removesuffix(".zst")
        if is_there:  # Of several copies, the one that was named is meant.
            own = [source if Path(one.path).name == path.name else one for one in own]
        # A listing can be a moment old. The file that was named is there, unless it has moved.
        if not any(Path(one.path).name.startswith(name) for one in own):
            own.append(source)
        return with_history(own, threads)

    def log_in(self, folder: Path) -> Source | None:
        return None

    def title(self, source: Source) -> str | None:
        root = root_of(source)
        return _thread_names(root).get(_thread_of(source)) if root else None

    def _listings(self, threads: Threads) -> Iterator[Listing]:
        for thread, files in threads.items():
            yield from self.listing(thread, files[-1].path)


def _may_be_of(path: str, folders: set[str]) -> bool:
    found = _CWD.search(opening(path) or b"")
    return found is None or _folder_in(found[0]) in folders


@lru_cache(maxsize=1024)
def _folder_in(field: bytes) -> str:
    return folder_key(str(loose(b"{" + field + b"}").get("cwd")))


def _may_be_a_child(path: str) -> bool:
    start = opening(path)
    return start is None or not _STARTED_BY_USER.search(start)


def _thread_of(source: Source) -> str | None:
    name = ROLLOUT.fullmatch(Path(source.path).name) if source.member is None else None
    return name[1] if name else None


@Recent
def _thread_names(root: Path) -> dict[str | None, str]:
    """A thread's last name stands."""
    try:
        records = [loose(line) for line in Tail(Source(str(root / "session_index.jsonl"))).all()]
    except LogError:
        return {}
    return {str(one.get("id")): name for one in records if isinstance(name := one.get("thread_name"), str)}
