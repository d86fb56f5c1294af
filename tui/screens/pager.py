"""A page of text over the screen: details, an item's text, the help."""

from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen

from ..text.lines import Line, fit, width_of
from ..text.safe import clean
from ..text.table import Column, Table
from ..widgets.keys import key_line
from ..widgets.panel import Panel
from ..widgets.table_view import TableView


class Pager(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,enter,q,question_mark", "dismiss", "close", key_display="esc"),
    ]

    def __init__(self, title: str, lines: Sequence[Line], rows: Sequence[Line] = ()) -> None:
        """`lines` are wrapped. `rows` follow them, and are cut to the width."""
        super().__init__()
        self._rows = rows
        self._title = title
        self._lines = lines
        self._heading, self._view, self._keys = Panel(), TableView(pager=True), Panel()

    def compose(self) -> ComposeResult:
        yield from (self._heading, self._view, self._keys)

    def show(self, lines: Sequence[Line]) -> None:
        self._lines = lines
        self.on_resize()

    def on_resize(self) -> None:
        width = self.app.size.width
        title = fit([(f" {self._title}", "bold")], width)
        self._heading.show_all([[(text, f"{style} on_panel") for text, style in title], []])
        rows = [row for line in self._lines for row in self._wrapped(line, max(8, width - 2))]
        rows += self._rows
        self._view.present(Table([Column[Line]("", 1, lambda line: line, right=False, stretch=True)], rows))
        self._keys.show_all([key_line(self, width)])

    def _wrapped(self, line: Line, width: int) -> list[Line]:
        if width_of(line) <= width:
            return [line]
        # What follows a label wraps under its own start.
        indent = width_of(line[:1]) if len(line) > 1 and width_of(line[:1]) < width // 2 else 0
        text = Text.assemble(*[(clean(piece), style) for piece, style in line[bool(indent) :]])
        rows = [
            [(row.plain, "")] if not row.spans else _pieces(row)
            for row in text.wrap(self.app.console, width - indent)
        ]
        return [
            [*(line[:1] if indent and not at else [(" " * indent, "")]), *row] for at, row in enumerate(rows)
        ]


def _pieces(text: Text) -> Line:
    line: Line = []
    at = 0
    for span in text.spans:
        line += [(text.plain[at : span.start], ""), (text.plain[span.start : span.end], str(span.style))]
        at = span.end
    return [*line, (text.plain[at:], "")]
