"""What is shown before there are any figures."""

from pathlib import Path

from meter_core import Index, Source

from ..text import formats
from ..text.lines import Line, apart


def waiting_for_session(cwd: Path | None, agent: str | None, width: int) -> list[Line]:
    homes: list[Line] = [
        [(f"  {name:<13}", "dim"), (formats.folder(str(root)), "")]
        for name, root in Index(agent).roots.items()
    ]
    return [
        apart([("ctxtop", "bold")], [("○ waiting", "accent")], width),
        [],
        [("No session yet for ", ""), (formats.folder(str(cwd)), "bold")],
        [("Start an agent there and it shows up.", "dim")],
        [],
        [("Looking in", "")],
        *homes,
        [],
        [("ctxtop demo", "accent"), (" shows what you will get.", "dim")],
    ]


def waiting_for_records(source: Source, width: int) -> list[Line]:
    name = Path(source.path).name
    return [
        apart([(name, "bold")], [("○ waiting", "accent")], width),
        [],
        [("The log has no records yet.", "dim")],
    ]


def loading(source: Source, progress: float, width: int) -> list[Line]:
    return [
        apart([(Path(source.path).name, "bold")], [("● loading", "accent")], width),
        [],
        progress_bar(progress, width),
    ]


def progress_bar(progress: float, width: int) -> Line:
    room = max(0, width - 5)
    done = round(room * progress)
    return [("━" * done, "accent"), ("─" * (room - done), "faint"), (f"{progress:>5.0%}", "dim")]
