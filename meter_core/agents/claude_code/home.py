"""Claude Code keeps `projects/<folder>/<session id>.jsonl`, and beside it `<session id>/subagents/`."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ...errors import LogError
from ...model.identity import Source
from ...sources.json import loose
from ...sources.tail import Tail
from ..home import Home, Layout, Listing, Segment, entries, folders_under, logs_among, utf16_units
from .twins import forked, replayed

LONGEST_NAME = 200  # A longer one is cut here and gets a hash.
_WORKTREES = "--claude-worktrees-"


def project_folder(cwd: str) -> str:
    return "".join(chr(unit) if unit < 128 and chr(unit).isalnum() else "-" for unit in utf16_units(cwd))


class ClaudeCodeHome(Home):
    agent, variable, default = "claude-code", "CLAUDE_CONFIG_DIR", ".claude"

    def sessions(self, root: Path, folders: Iterable[str] | None = None) -> Iterator[Listing]:
        for project in _projects(root, folders):
            for entry in logs_among(found := entries(project)):
                yield from self.listing(entry.name.removesuffix(".jsonl"), entry.path)
            for entry in found if folders is None else ():
                if not entry.name.endswith(".jsonl"):
                    yield from self._children(f"{entry.path}/subagents")

    def shelves(self, root: Path, folders: Iterable[str] | None = None) -> Iterable[str]:
        return [str(root / "projects"), *_projects(root, folders)]

    def family_shelves(self, source: Source) -> Iterable[str]:
        folder = _session_folder(_moved(source))
        return [str(folder.parent), *folders_under(str(folder / "subagents"), 2)]

    def relatives(self, source: Source) -> Iterator[Listing]:
        folder = _session_folder(_moved(source))
        yield from self.listing(folder.name, f"{folder}.jsonl")
        yield from self._children(str(folder / "subagents"))

    def layout(self, source: Source) -> Layout:
        source = _moved(source)
        folder = _session_folder(source)
        side = Source(str(folder / "subagents" / "model-calls" / "calls.jsonl.record"))
        if folder in Path(source.path).parents:
            return Layout((Segment(source, copies=replayed(source, f"{folder}.jsonl")),))
        return Layout((Segment(source, copies=forked(source)),), side=side)

    def moved_to(self, source: Source, cwd: str) -> str | None:
        if Path(source.path).parent.name[:LONGEST_NAME].lower() == project_folder(cwd)[:LONGEST_NAME].lower():
            return None
        with suppress(LogError):
            moves = (
                loose(line).get("relocatedCwd") for line in Tail(source).all() if b'"relocatedCwd"' in line
            )
            return next(reversed([one for one in moves if isinstance(one, str)]), None)
        return None

    def log_in(self, folder: Path) -> Source | None:
        return Source(f"{folder}.jsonl") if Path(f"{folder}.jsonl").is_file() else None

    def title(self, source: Source) -> str | None:
        if not Path(source.path).name.startswith("agent-"):
            return None
        try:
            with Path(source.path).with_suffix(".meta.json").open("rb") as file:
                return str(loose(file.read(1 << 16)).get("description") or "") or None
        except OSError:
            return None

    def _children(self, folder: str) -> Iterator[Listing]:
        for entry in logs_among(found := entries(folder)):
            if entry.name.startswith("agent-"):
                yield from self.listing(entry.name.removeprefix("agent-").removesuffix(".jsonl"), entry.path)
        for entry in found:
            if entry.is_dir(follow_symlinks=False):
                yield from self._children(entry.path)


def _projects(root: Path, folders: Iterable[str] | None) -> list[str]:
    """With those of their worktrees, to which a session is moved when it enters one."""
    names = None if folders is None else {project_folder(one)[:LONGEST_NAME].lower() for one in folders}
    return [
        one.path
        for one in entries(root / "projects")
        if names is None
        or one.name.partition(_WORKTREES)[0][:LONGEST_NAME].lower() in names
        or one.name[:LONGEST_NAME].lower() in names
    ]


def _moved(source: Source) -> Source:
    """Where a log is now, if it has gone to another project's folder."""
    path, project = Path(source.path), _session_folder(source).parent
    if source.member is not None or path.exists() or project.parent.name != "projects":
        return source
    elsewhere = (Path(one.path) / path.relative_to(project) for one in entries(project.parent))
    return next((Source(str(one)) for one in elsewhere if one.is_file()), source)


def _session_folder(source: Source) -> Path:
    path = Path(source.path)
    if path.name.startswith("agent-"):
        for parent in path.parents:
            if parent.name == "subagents":
                return parent.parent
    return path.parent / path.name.partition(".")[0]
