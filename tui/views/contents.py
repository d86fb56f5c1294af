"""The Contents tab: what is in the window, in groups."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from heapq import nsmallest
from itertools import accumulate
from typing import Literal, overload

from msgspec import Struct

from meter_core import Carried, Contents, Group, Part

from ..text import formats
from ..text.formats import about, when
from ..text.lines import Line
from ..text.table import Cell, Column, Table
from .scene import Scene

Order = Literal["size", "age", "name"]
ORDERS: dict[Order, str] = {"size": "largest first", "age": "longest carried first", "name": "by name"}
_KEYS: dict[Order, Callable[[Part], int | str]] = {
    "age": lambda part: part.place.seq,
    "name": lambda part: part.label.casefold(),
}


class ContentsView(Struct, frozen=True):
    """What the user has chosen."""

    order: Order = "size"
    filter: str = ""
    opened: frozenset[str] = frozenset()
    preview: int = 3  # Items shown of a group that is not open.


class Heading(Struct, frozen=True):
    group: Group
    count: int
    tokens: int
    shown: int


Entry = Heading | Part


class Entries(Sequence[Entry]):
    """Each heading followed by its items, without copying a group of thousands into one list."""

    def __init__(self, blocks: list[tuple[Heading, Sequence[Part]]]) -> None:
        self._blocks = blocks
        self._starts = [0, *accumulate(1 + heading.shown for heading, _ in blocks)]

    def __len__(self) -> int:
        return self._starts[-1]

    @overload
    def __getitem__(self, index: int) -> Entry: ...
    @overload
    def __getitem__(self, index: slice) -> list[Entry]: ...
    def __getitem__(self, index: int | slice) -> Entry | list[Entry]:
        if isinstance(index, slice):
            return [self[at] for at in range(len(self))[index]]
        block = bisect_right(self._starts, index) - 1
        heading, parts = self._blocks[block]
        within = index - self._starts[block]
        return parts[within - 1] if within else heading


def _block(group: Group, view: ContentsView) -> tuple[Heading, Sequence[Part]]:
    parts, tokens, wanted = group.parts, group.tokens, view.filter.casefold()
    if wanted and wanted not in group.name.casefold():
        parts = [part for part in parts if wanted in part.label.casefold()]
        tokens = sum([part.tokens for part in parts])
    count = len(parts)
    shown = count if wanted or group.name in view.opened else min(count, view.preview)
    if view.order != "size":
        parts = nsmallest(shown, parts, key=_KEYS[view.order])
    return Heading(group, count, tokens, shown), parts


def contents_table(scene: Scene, contents: Contents, view: ContentsView) -> Table[Entry]:
    gauge, snapshot = scene.gauge, scene.snapshot
    contents.show(snapshot.nodes if scene.then is None else snapshot.nodes.at(gauge.seq), gauge)
    blocks = [block for block in (_block(group, view) for group in contents.groups) if block[0].tokens]
    blocks.sort(key=lambda block: block[0].group.name if view.order == "name" else -block[0].tokens)
    carried = Carried(snapshot.attempts, gauge.seq)
    largest = max([heading.tokens for heading, _ in blocks], default=1)

    def name(entry: Entry) -> Line:
        if isinstance(entry, Part):
            copies = contents.copies(entry)
            return [
                ("    ", ""),
                (when(copies > 1, f"{copies}× "), "bold warn"),
                (entry.title or "(empty)", ""),
            ]
        sign = "▾ " if entry.shown == entry.count else "▸ "
        return [
            (sign if entry.count else "  ", "dim"),
            (entry.group.name, "bold"),
            (when(entry.count > 1, f" {entry.count:,}"), "dim"),
        ]

    def size(entry: Entry) -> Cell:
        if isinstance(entry, Part):
            return formats.size(entry)
        return about(formats.full(entry.tokens), entry.group.estimated * 10 < entry.group.tokens), "bold"

    def bar(entry: Entry) -> Cell:
        kind = entry.kind if isinstance(entry, Part) else entry.group.kind
        style = {"system": "system", "schema": "tools", None: "unlogged"}.get(kind, "messages")
        cells = max(1, round(24 * entry.tokens / largest))
        return ("━" * (cells // 2) + "╸" * (cells % 2), "faint" if isinstance(entry, Part) else style)

    columns: list[Column[Entry]] = [
        Column(ORDERS[view.order], 18, name, right=False, stretch=True, wish=40),
        Column("tokens", 10, size),
        Column("share", 5, lambda entry: (formats.percent(entry.tokens, contents.tokens), "dim"), 1),
        Column("", 12, bar, 3, right=False),
        Column("requests", 8, lambda e: (f"{carried(e):,}" if isinstance(e, Part) else "", "dim"), 2),
        Column("seq", 7, lambda e: (str(e.place.seq) if isinstance(e, Part) else "", "dim"), 6),
    ]
    notes: list[Line] = []
    if repeats := contents.repeats():
        listed = ", ".join(
            f"{count}× {label} ({formats.short(tokens)})" for label, count, tokens in repeats[:4]
        )
        notes.append([("repeated: ", "warn"), (listed, "dim")])
    empty = f"Nothing matches “{view.filter}”." if view.filter else "The window is empty."
    return Table(columns, Entries(blocks), empty, notes=notes)
