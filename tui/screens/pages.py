"""The pages that open from a row."""

from asyncio import to_thread

from meter_core import Attempt, LogError, Moment, Part, read_text

from ..text import formats
from ..text.lines import Line
from ..views import overview
from ..views.details import added_lines, attempt_details, moment_details
from ..views.events import kind_of
from ..views.scene import Scene
from .pager import Pager

LONGEST_TEXT = 400_000


def details_page(item: Attempt | Moment, scene: Scene) -> Pager:
    if isinstance(item, Moment):
        if item.kind not in ("miss", "failure"):
            return Pager(kind_of(item)[0], moment_details(item, scene))
        item = scene.snapshot.attempts[item.attempt]
    name = "Summary call" if item.kind == "summary" else f"Attempt {formats.step(item)}"
    return Pager(name, attempt_details(item, scene), added_lines(item))


def problems_page(scene: Scene) -> Pager:
    return Pager("Problems in the log", overview.problems(scene) or [[("The log has no damage.", "dim")]])


class TextPage(Pager):
    """An item's text, which is read from the log once the page is up."""

    def __init__(self, part: Part) -> None:
        super().__init__(f"{formats.size(part)} tokens · {part.title}", [[("Reading…", "dim")]])
        self._part = part

    def on_mount(self) -> None:
        self.run_worker(self._read())

    async def _read(self) -> None:
        try:
            text = await to_thread(read_text, self._part)
        except LogError as error:
            self.show([[(str(error), "bad")]])
            return
        lines: list[Line] = [[(line, "")] for line in text[:LONGEST_TEXT].expandtabs(4).splitlines()]
        if (more := len(text) - LONGEST_TEXT) > 0:
            lines.append([(f"… and {more:,} more characters, in log line {self._part.place.line}", "warn")])
        self.show(lines or [[("The log holds no readable text for this.", "dim")]])
