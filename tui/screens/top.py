"""What stands above the table, in each state that a watch can be in."""

from ..live.setup import Setup
from ..text.lines import Line
from ..views import overview, waiting
from ..views.scene import Scene
from .selection import Selection


class Top:
    def __init__(self, selection: Selection, setup: Setup) -> None:
        self._selection = selection
        self._setup = setup
        self._last: tuple[Scene, tuple[int, int], list[Line]] | None = None

    def lines(self, scene: Scene | None, width: int, height: int) -> list[Line]:
        selection, setup = self._selection, self._setup
        watched, progress = selection.watched, selection.watched.reading.progress
        trouble: list[Line] = [[(f"✗ {watched.trouble}", "bad")]] if watched.trouble else []
        if watched.source is None:
            waits = waiting.waiting_for_session(setup.cwd, setup.agent, width)
            return [] if setup.everything else waits + trouble
        if scene is None and progress is not None:
            return waiting.loading(watched.source, progress, width) + trouble
        if scene is None:
            return waiting.waiting_for_records(watched.source, width)[: 2 if trouble else None] + trouble
        lines = self._summary(scene, width, height) + trouble + overview.damage_notice(scene)
        if progress is not None:
            lines.append(waiting.progress_bar(progress, width))
        if selection.just_moved:
            lines.append([("Another session in this folder is at work; watching it now.", "accent")])
        return lines

    def _summary(self, scene: Scene, width: int, height: int) -> list[Line]:
        """Most keys leave it as it is."""
        if self._last is None or self._last[0] is not scene or self._last[1] != (width, height):
            self._last = scene, (width, height), overview.summary(scene, width, height)
        return self._last[2]
