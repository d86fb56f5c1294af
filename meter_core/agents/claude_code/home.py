"""Claude Code keeps `projects/<folder>/<session id>.jsonl`, and beside it `<session id>/subagents/`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ...model.identity import Source
from ...sources.json import loose
from ..home import Home, Layout, Listing, Segment, entries, utf16_units
from .twins import forked, replayed

LONGEST_NAME = 200  # A longer one is cut here and gets a hash.


def project_folder(cwd: str) -> str:
    return "".join(chr(unit) if unit < 128 and chr(unit).isalnum() else "-" for unit in utf16_units(cwd))


class ClaudeCodeHome(Home):
    agent, variable, default = "claude-code", "CLAUDE_CONFIG_DIR", ".claude"

    def sessions(self, root: Path, folders: Iterable[str] | None = None) -> Iterator[Listing]:
        names = None if folders is None else {project_folder(folder)[:LONGEST_NAME] for folder in folders}
        for project in entries(root / "projects"):
            if names is None or project.name[:LONGEST_NAME] in names:
                for entry in entries(project.path):
                    if entry.name.endswith(".jsonl"):
                        yield from self.listing(entry.name.removesuffix(".jsonl"), entry.path)
                    elif names is None:
                        yield from self._children(f"{entry.path}/subagents")

    def relatives(self, source: Source) -> Iterator[Listing]:
        folder = _session_folder(source)
        yield from self.listing(folder.name, f"{folder}.jsonl")
        yield from self._children(str(folder / "subagents"))

    def layout(self, source: Source) -> Layout:
        folder = _session_folder(source)
        side = Source(str(folder / "subagents" / "model-calls" / "calls.jsonl.record"))
        if folder in Path(source.path).parents:
            return Layout((Segment(source, copies=replayed(source, f"{folder}.jsonl")),))
        return Layout((Segment(source, copies=forked(source)),), side=side)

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
        for entry in entries(folder):
            if entry.name.startswith("agent-") and entry.name.endswith(".jsonl"):
                yield from self.listing(entry.name.removeprefix("agent-").removesuffix(".jsonl"), entry.path)
            elif entry.is_dir(follow_symlinks=False):
                yield from self._children(entry.path)


def _session_folder(source: Source) -> Path:
    path = Path(source.path)
    if path.name.startswith("agent-"):
        for parent in path.parents:
            if parent.name == "subagents":
                return parent.parent
    return path.parent / path.name.partition(".")[0]
