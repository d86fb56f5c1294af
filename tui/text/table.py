"""Tables that take as many of their columns as the width allows."""

from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct

from .formats import UNKNOWN
from .lines import Line, Piece, fit

type Cell = str | Piece | Line
ROOMY = 96
EXTRA = 6  # The first rank of the columns that only wide screens get.


class Column[T](Struct, frozen=True):
    title: str
    width: int  # The least, for the column that stretches.
    cell: Callable[[T], Cell]
    rank: int = 0  # Higher ranks are dropped first.
    right: bool = True
    stretch: bool = False
    wish: int = 0  # What a stretching column gets before any extra column is added.


class Table[T](Struct, frozen=True):
    columns: Sequence[Column[T]]
    items: Sequence[T]
    empty: str = ""
    totals: Mapping[str, Cell] | None = None
    notes: Sequence[Line] = ()
    faint: Callable[[T], bool] | None = None
    settled: Callable[[T], bool] | None = None  # Whether an item will always be drawn the same.

    selectable: Callable[[T], object] | None = None  # Whether the cursor may rest on an item.
    about: Callable[[T], Line] | None = None  # A line on the item under the cursor.

    @property
    def headed(self) -> bool:
        return any(column.title for column in self.columns)

    def grid(self, width: int) -> Grid[T]:
        return Grid(self, width)


class Grid[T]:
    """A table laid out at one width."""

    def __init__(self, table: Table[T], width: int) -> None:
        self._table = table
        gap = 2 if width >= ROOMY else 1
        spare, kept = width + gap, set[int]()
        wished = sum([max(0, column.wish - column.width) for column in table.columns])
        for index, column in sorted(enumerate(table.columns), key=lambda one: one[1].rank):
            # Text that follows a figure needs more air than one figure after another.
            needs = column.width + (gap if column.right or not index else 2)
            if needs <= spare - wished * (column.rank >= EXTRA) or not kept:
                kept.add(index)
                spare -= needs
            elif column.rank >= EXTRA:
                break  # The extras come in order, so that they do not swap as the width changes.
        self._gaps = {True: (" " * gap, ""), False: ("  ", "")}
        spare += 2 - gap if min(kept, default=0) and not table.columns[min(kept)].right else 0
        widened = next((index for index in kept if table.columns[index].stretch), 0)
        self._columns = [
            (column, max(1, column.width + spare * (index == widened)))
            for index, column in enumerate(table.columns)
            if index in kept
        ]
        self.layout = tuple((column.title, size) for column, size in self._columns)

    def heading(self) -> Line:
        return self._join([(column.title, "dim") for column, _ in self._columns])

    def row(self, item: T) -> Line:
        line = self._join([column.cell(item) for column, _ in self._columns])
        return [(text, "dim") for text, _ in line] if self._table.faint and self._table.faint(item) else line

    def footing(self) -> list[Line]:
        totals = self._table.totals
        summed = [self._join([totals.get(column.title, "") for column, _ in self._columns])] if totals else []
        return [*([(text, style or "bold") for text, style in line] for line in summed), *self._table.notes]

    def _join(self, cells: list[Cell]) -> Line:
        line: Line = []
        for cell, (column, size) in zip(cells, self._columns, strict=True):
            if line:
                line.append(self._gaps[column.right])
            pieces = [(cell, "")] if isinstance(cell, str) else [cell] if isinstance(cell, tuple) else cell
            line += fit(pieces, size, column.right)
        return line


def known(text: str) -> Cell:
    return (text, "faint") if text == UNKNOWN else text


def one_column[T](cell: Callable[[T], Line]) -> list[Column[T]]:
    return [Column("", 1, cell, right=False, stretch=True)]
