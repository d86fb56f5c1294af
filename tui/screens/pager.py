"""A page over the screen: details, an item's text, the help."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen

from ..text.lines import fit, plain
from ..text.table import Table, one_column
from ..text.wrap import wrapped
from ..views.rows import Page, Row
from ..widgets.keys import in_order, key_line
from ..widgets.panel import Panel
from ..widgets.table_view import TableView

MATCH = "badge on_warn verbatim"
CONTEXT = 3  # Rows kept above a match.
MARGINS = 3  # The lines of the heading and the keys.


def _stops(rows: list[Row], height: int) -> Iterator[int]:
    """Where the cursor rests: on each row that opens, and on enough others to bring all in sight."""
    opening = [at for at, row in enumerate(rows) if row.opens]
    ends = {0} if opening and opening[0] >= height else set()
    ends |= {len(rows) - 1} if len(rows) > height else set()
    stops = sorted({*opening, *ends})
    for start, end in pairwise([*stops, len(rows)]):
        yield from range(start, end, height)


class Pager(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = in_order(
        Binding("escape,q,question_mark", "close", "close", key_display="esc"),
        Binding("enter", "open", "open", tooltip="open the row; on a page with none, close it"),
        Binding("n", "match(1)", "next match", tooltip="the next match; N goes back"),
        Binding("N", "match(-1)", show=False),
        Binding("y", "copy", "copy", tooltip="copy the page, through the terminal"),
    )

    def __init__(self, page: Page, opener: Callable[[object], object] | None = None) -> None:
        super().__init__()
        self.text: str | None = None  # What `y` copies, if not the rows.
        self._page = page
        self._opener = opener
        self._matches: list[int] = []
        self._heading, self._view, self._keys = Panel(), TableView(), Panel()

    def compose(self) -> ComposeResult:
        yield from (self._heading, self._view, self._keys)

    def show(self, page: Page, first: int = 0) -> None:
        """Starts at the first match from the row at that index on."""
        self._page = page
        starts = self._lay_out()
        if row := next((row for row in self._matches if row >= starts[first]), None):
            self._view.move_to(row - CONTEXT)

    def on_resize(self) -> None:
        self._lay_out()

    def _lay_out(self) -> list[int]:
        """Returns where each of the page's rows starts, once they are wrapped."""
        width, rows, starts = self.app.size.width, list[Row](), []
        title = fit([(" ", ""), (self._page.title, "bold middle")], width)
        self._heading.show_all([[(text, f"{style} on_panel") for text, style in title], []])
        for row in self._page.rows:
            starts.append(len(rows))
            rows += [row] if row.opens else map(Row, wrapped(row.line, max(8, width - 2)))
        self._matches = [at for at, row in enumerate(rows) if any(style == MATCH for _, style in row.line)]
        self._view.scrolls = not any(row.opens for row in rows)
        stops = {id(rows[at]) for at in _stops(rows, max(1, self.app.size.height - MARGINS))}
        opens = None if self._view.scrolls else lambda row: id(row) in stops
        self._view.present(Table(one_column(lambda row: row.line), rows, selectable=opens))
        self._keys.show_all([key_line(self, width, {"open": "" if self._view.scrolls else "open"})])
        return starts

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "match" or len(self._matches) > 1

    def action_close(self) -> None:
        if self.is_active:
            self.dismiss()

    def action_open(self) -> None:
        if self._view.scrolls or self._opener is None:
            self.action_close()
        elif self.is_active and self._view.item.opens:
            self._opener(self._view.item.opens)

    on_table_view_chosen = action_open

    def action_match(self, by: int) -> None:
        here, ordered = self._view.cursor.row + CONTEXT, self._matches[::by]
        self._view.move_to(next((row for row in ordered if (row - here) * by > 0), ordered[0]) - CONTEXT)

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self.text or "\n".join(plain(row.line) for row in self._page.rows))
        words = {"copy": "copied", "open": "" if self._view.scrolls else "open"}
        self._keys.show_all([key_line(self, self.app.size.width, words)])
