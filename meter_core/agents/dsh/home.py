"""dsh keeps `sessions/<project>/<session id>/session.v<N>.jsonl.zstd`. The highest N is the live log."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path, PurePosixPath

from ...model.identity import Source
from ...sources.files import status, zipped_logs
from ..home import Home, Layout, Listing, Segment, entries, utf16_units

_LOG_NAME = re.compile(r"session(?:\.v(\d+))?\.jsonl(\.zstd)?")


def project_folder(cwd: str) -> str:
    def escape(found: re.Match[str]) -> str:
        return "".join(f"~{unit:04X}" for unit in utf16_units(found[0]))

    name = re.sub(r"[^A-Za-z0-9._-]", escape, re.sub(r"[/\\:]+", "-", cwd))
    return f"--{name.lstrip('-')[:251]}--"


def live_log(folder: str | Path) -> str | None:
    try:
        name = _newest(tuple(os.listdir(folder)))  # noqa: PTH208 (there are thousands)
    except OSError:
        return None
    return name and f"{folder}{os.sep}{name}"


@lru_cache(maxsize=64)  # Nearly all sessions' folders have the same names in them.
def _newest(names: tuple[str, ...]) -> str | None:
    logs = list(filter(None, map(_LOG_NAME.fullmatch, names)))
    # Beside a compressed log, a plain one of the same format is somebody's decompressed copy.
    return max(logs, key=lambda log: (int(log[1] or 0), bool(log[2])))[0] if logs else None


class DshHome(Home):
    agent, variable, default = "dsh", "DSH_HOME", ".dsh"

    def sessions(self, root: Path, folders: Iterable[str] | None = None) -> Iterator[Listing]:
        for project in _projects(root, folders):
            yield from self._sessions_in(project)

    def shelves(self, root: Path, folders: Iterable[str] | None = None) -> Iterable[str]:
        return [str(root / "sessions"), *_projects(root, folders)]

    def family_shelves(self, source: Source) -> Iterable[str]:
        folder, root = Path(source.path).parent, _root(source)
        return self.shelves(root) if root else map(str, (folder, folder.parent, folder / "subagents"))

    def relatives(self, source: Source) -> Iterator[Listing]:
        if source.member is not None:
            found = status(source)
            for log in zipped_logs(source.path):
                name = PurePosixPath(log.member or "").parent.name
                yield Listing(self.agent, name, log, found.st_mtime_ns // 10**6, found.st_size)
        elif root := _root(source):
            yield from self.sessions(root)
        else:
            folder = Path(source.path).parent
            yield from self._sessions_in(folder / "subagents")  # An export, unpacked.
            if _LOG_NAME.fullmatch(Path(source.path).name):
                yield from self._sessions_in(folder.parent)
            if folder.parent.name == "subagents" and (top := live_log(folder.parent.parent)):
                yield from self.listing("", top)

    def layout(self, source: Source) -> Layout:
        path, root = Path(source.path), _root(source)
        home = str(root) if root else None
        if (
            source.member is None
            and (own := _LOG_NAME.fullmatch(path.name))
            and (live := live_log(path.parent))
        ):
            newest = _LOG_NAME.fullmatch(Path(live).name)
            if newest and int(newest[1] or 0) > int(own[1] or 0):
                return Layout((Segment(Source(live)),), home=home, supersedes=True)
        return Layout((Segment(source),), home=home)

    def log_in(self, folder: Path) -> Source | None:
        return Source(log) if (log := live_log(folder)) else None

    def _sessions_in(self, project: str | Path) -> Iterator[Listing]:
        for session in entries(project):
            if log := live_log(session.path):
                yield from self.listing(session.name, log)


def _projects(root: Path, folders: Iterable[str] | None) -> list[str]:
    # dsh has a spelling of its own for the root folder.
    names = None if folders is None else {"--root--", *(project_folder(one).lower() for one in folders)}
    return [one.path for one in entries(root / "sessions") if names is None or one.name.lower() in names]


def _root(source: Source) -> Path | None:
    parents = Path(source.path).parents
    return (
        parents[3] if source.member is None and len(parents) > 3 and parents[2].name == "sessions" else None
    )
