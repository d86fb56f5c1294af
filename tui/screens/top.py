"""What stands above the table, in each state that a watch can be in."""

from ..live.setup import Setup
from ..text.lines import Line
from ..views import overview, waiting
from ..views.scene import Scene
from .selection import Selection


def top_lines(selection: Selection, setup: Setup, scene: Scene | None, width: int, height: int) -> list[Line]:
    watched, progress = selection.watched, selection.watched.reading.progress
    trouble: list[Line] = [[(f"✗ {watched.trouble}", "bad")]] if watched.trouble else []
    if watched.source is None:
        return (
            [] if setup.everything else waiting.waiting_for_session(setup.cwd, setup.agent, width) + trouble
        )
    if scene is None and progress is not None:
        return waiting.loading(watched.source, progress, width) + trouble
    if scene is None:
        return waiting.waiting_for_records(watched.source, width)[: 2 if trouble else None] + trouble
    lines = overview.summary(scene, width, height) + trouble + overview.damage_notice(scene)
    if progress is not None:
        lines.append(waiting.progress_bar(progress, width))
    if selection.just_moved:
        lines.append([("Another session in this folder is at work; watching it now.", "accent")])
    return lines
