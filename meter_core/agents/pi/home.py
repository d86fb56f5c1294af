"""Pi keeps `sessions/--<folder>--/<time>_<session id>.jsonl`, or all those files in one chosen folder."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath

from ...model.identity import Source
from ...sources.json import loose
from ...sources.tail import Tail
from ..home import Home, Layout, Listing, Segment, entries, logs_among

SESSIONS_VARIABLE = "PI_CODING_AGENT_SESSION_DIR"


def project_folder(cwd: str) -> str:
    name = re.sub(r"[/\\:]", "-", re.sub(r"^[/\\]", "", cwd))
    return f"--{name}--"


def id_in(path: str) -> str:
    """Of the session in a file, by its name. The path may be another system's."""
    return re.split(r"[/\\]", path)[-1].removesuffix(".jsonl").split("_", 1)[-1]


class PiHome(Home):
    agent, variable, default = "pi", "PI_CODING_AGENT_DIR", ".pi/agent"

    def sessions(self, root: Path, folders: Iterable[str] | None = None) -> Iterator[Listing]:
        for place in self.shelves(root, folders):
            for entry in logs_among(entries(place)):
                yield from self.listing(id_in(entry.name), entry.path)

    def shelves(self, root: Path, folders: Iterable[str] | None = None) -> Iterable[str]:
        cwds = None if folders is None else list(folders)
        names = None if cwds is None else {project_folder(cwd).lower() for cwd in cwds}
        places = [
            one.path for one in entries(root / "sessions") if names is None or one.name.lower() in names
        ]
        if chosen := _chosen_folder(root):
            places += [os.path.abspath(Path(cwd, chosen)) for cwd in cwds or ["."]]  # noqa: PTH100 (links stay)
        return dict.fromkeys([str(root / "sessions"), *places])

    def relatives(self, source: Source) -> Iterator[Listing]:
        """Only a fork has one. Its header names the parent's file, which may have moved along with it."""
        parent = loose(next(Tail(source).head(), b"")).get("parentSession")
        if isinstance(parent, str) and parent.endswith(".jsonl") and "\0" not in parent:
            for path in dict.fromkeys((parent, str(Path(source.path).parent / PureWindowsPath(parent).name))):
                yield from self.listing(id_in(parent), path)

    def layout(self, source: Source) -> Layout:
        return Layout((Segment(source),))

    def log_in(self, folder: Path) -> Source | None:
        return None


def _chosen_folder(root: Path) -> str | None:
    """One that is relative starts from the working folder."""
    chosen: object = os.environ.get(SESSIONS_VARIABLE, "").strip()
    if not chosen:
        try:
            chosen = loose((root / "settings.json").read_text("utf-8-sig")).get("sessionDir")
        except OSError, UnicodeError:
            return None
    usable = isinstance(chosen, str) and chosen and "\0" not in chosen
    return os.path.expanduser(str(chosen)) if usable else None  # noqa: PTH111 (Path's can raise)
