"""What stands above the table, in each state that a watch can be in."""

from ..choice import Choice
from ..live.setup import Setup
from ..views import overview, waiting
from ..views.lines import Line
from ..views.scene import Scene


def top_lines(choice: Choice, setup: Setup, scene: Scene | None, width: int, height: int) -> list[Line]:
    watching, progress = choice.watching, choice.watching.reading.progress
    trouble: list[Line] = [[(f"✗ {watching.trouble}", "bad")]] if watching.trouble else []
    if watching.source is None:
        return waiting.waiting_for_session(setup.cwd, setup.agent, width) + trouble
    if scene is None and progress is not None:
        return waiting.loading(watching.source, progress, width) + trouble
    if scene is None:
        return waiting.waiting_for_records(watching.source, width)[: 2 if trouble else None] + trouble
    lines = overview.summary(scene, width, height) + trouble + overview.damage_notice(scene)
    if progress is not None:
        lines.append(waiting.progress_bar(progress, width))
    if choice.just_moved:
        lines.append([("A new session started in this folder; watching it now.", "accent")])
    return lines
