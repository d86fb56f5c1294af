"""A table of any length that draws only the rows in sight."""

from collections.abc import Sequence
from typing import Any, ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message

from ..text.lines import Line, fit
from ..text.table import Grid, Table
from .keys import in_order
from .panel import Panel


class Cursor:
    """A place in a table. One that follows stays on the last row until it is moved off it."""

    def __init__(self, follows: bool = False) -> None:
        self.row = 0
        self.top = 0
        self.follows = follows
        self.following = follows

    def move(self, row: int, count: int) -> None:
        self.row = max(0, min(row, count - 1))
        self.following = self.follows and self.row >= count - 1

    def settle(self, count: int, height: int) -> None:
        self.row = max(0, count - 1 if self.following else min(self.row, count - 1))
        self.top = max(0, min(self.top, self.row, count - height), self.row - height + 1)


class TableView(Panel, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = in_order(
        Binding("up,k", "move(-1)", "up", show=False),
        Binding("down,j", "move(1)", "down", show=False),
        Binding("pageup", "page(-1)", "a page up", show=False),
        Binding("pagedown", "page(1)", "a page down", show=False),
        Binding("home,g", "first", "the first row", show=False),
        Binding("end,G", "last", "the last row, and follow new ones", show=False),
    )

    class Moved(Message):
        """The user moved the cursor."""

    class Chosen(Message):
        """The user clicked the row that the cursor was on."""

    def __init__(self) -> None:
        super().__init__()
        self.table: Table[Any] = Table((), ())
        self.cursor = Cursor()
        self.scrolls = False  # There is no cursor, and the keys scroll.
        self._height = 1
        self._rows: dict[int, tuple[object, Line]] = {}
        self._layout: object = None

    @property
    def item(self) -> Any:
        items = self.table.items
        return items[self.cursor.row] if self.cursor.row < len(items) else None

    @property
    def in_sight(self) -> Sequence[Any]:
        return self.table.items[self.cursor.top : self.cursor.top + self._height]

    def present(self, table: Table[Any], cursor: Cursor | None = None) -> None:
        self.table, self.cursor = table, cursor or self.cursor
        self.draw()

    def draw(self) -> None:
        width, height = self.size
        table, cursor, count = self.table, self.cursor, len(self.table.items)
        if width < 3 or not table.columns:
            self.show([])
            return
        grid = table.grid(width - 2)
        heading = [[(" ", ""), *grid.heading()]] if table.headed and height >= 3 else []
        cursor.row = self._selectable(min(cursor.row, count - 1), 1)
        notes = [*grid.footing(), *([table.about(self.item)] if table.about and count else [])]
        footing = [[(" ", ""), *fit(line, width - 2)] for line in notes]
        if height - len(footing) < 6:
            footing = footing[-1:] if height >= 7 else []
        self._height = room = max(1, height - len(heading) - len(footing))
        if self.scrolls:
            cursor.top = cursor.row = max(0, min(cursor.row, count - room))
        else:
            cursor.settle(count, room)
            if table.selectable and cursor.row < room and cursor.row == self._selectable(0, 1):
                cursor.top = 0  # So that what stands above the first stop can be seen.
        rows = self._draw_rows(grid, count, room) or [[(" " + table.empty, "dim")]]
        self.show([*heading, *rows, *[[]] * (room - len(rows)), *footing])

    def _draw_rows(self, grid: Grid[Any], count: int, room: int) -> list[Line]:
        cursor, settled = self.cursor, self.table.settled
        kept = self._rows if grid.layout == self._layout else {}
        self._rows, self._layout = {}, grid.layout
        size = max(1, room * room // count) if count > room else 0
        start = (room - size) * cursor.top // (count - room) if size else 0
        lines = []
        for offset, item in enumerate(self.in_sight):
            index = cursor.top + offset
            old = kept.get(index)
            row = old[1] if old and (old[0] is item or old[0] == item) else grid.row(item)
            if settled and settled(item):
                self._rows[index] = (item, row)
            thumb = ("▐" if start <= offset < start + size else " ", "faint")
            if index == cursor.row and not self.scrolls:
                lines.append(
                    [("▌", "accent on_cursor"), *[(text, f"on_cursor {style}") for text, style in row], thumb]
                )
            else:
                lines.append([(" ", ""), *row, thumb])
        return lines

    def move_to(self, row: int) -> None:
        count = len(self.table.items)
        self.cursor.move(self._selectable(min(row, count - 1), 1 if row >= self.cursor.row else -1), count)
        self.draw()
        self.post_message(self.Moved())

    def _selectable(self, row: int, direction: int) -> int:
        """The nearest row that the cursor may rest on, looking that way first."""
        items, wanted, row = self.table.items, self.table.selectable, max(0, row)
        if wanted is None or not items:
            return row
        ways = (range(row, len(items)), range(row, -1, -1))[::direction]
        return next((at for way in ways for at in way if wanted(items[at])), row)

    def action_move(self, rows: int) -> None:
        self.move_to(self.cursor.row + rows)

    def action_page(self, pages: int) -> None:
        self.action_move(pages * self._height)

    def action_first(self) -> None:
        self.move_to(0)

    def action_last(self) -> None:
        self.move_to(len(self.table.items))

    def on_resize(self) -> None:
        self.draw()
        self.post_message(self.Moved())

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-3)

    def on_mouse_scroll_down(self) -> None:
        self.action_move(3)

    def on_click(self, event: events.Click) -> None:
        offset = event.y - (self.table.headed and self.size.height >= 3)
        if not self.scrolls and 0 <= offset < len(self.in_sight):
            if self.cursor.top + offset == self.cursor.row:
                self.post_message(self.Chosen())
            self.move_to(self.cursor.top + offset)
