"""A widget that shows lines, and repaints only those that changed."""

from collections.abc import Sequence

from rich.segment import Segment
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from ..text.lines import Line, fit
from .theme import style_of


class Panel(Widget):
    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.lines: Sequence[Line] = ()
        self._drawn: dict[tuple[object, ...], Strip] = {}

    def show(self, lines: Sequence[Line]) -> None:
        old, self.lines = self.lines, lines
        changed = [y for y in range(max(len(old), len(lines))) if old[y : y + 1] != lines[y : y + 1]]
        if changed:
            self.refresh(Region(0, changed[0], self.size.width, changed[-1] + 1 - changed[0]))

    def show_all(self, lines: Sequence[Line]) -> None:
        """Takes the height that the lines need."""
        if len(lines) != len(self.lines) and (self.lines or len(lines) != 1):
            self.styles.height = len(lines)
        self.show(lines)

    def render_lines(self, crop: Region) -> list[Strip]:
        # The strips carry their whole style, so Textual's pass for borders and backgrounds is skipped.
        width, height = self.size
        if len(self._drawn) > 4 * height:
            self._drawn.clear()
        return [self._strip(y, width).crop(crop.x, crop.right) for y in crop.line_range]

    def _strip(self, y: int, width: int) -> Strip:
        line = self.lines[y] if y < len(self.lines) else []
        key = (width, self.app.theme, *line)
        if (strip := self._drawn.get(key)) is None:
            strip = self._drawn[key] = self._draw(line, width)
        return strip

    def _draw(self, line: Line, width: int) -> Strip:
        theme, mono = self.app.theme, self.app.no_color
        segments = [Segment(text, style_of(style, theme, mono)) for text, style in fit(line, width) if text]
        return Strip(Segment.simplify(segments), width)
