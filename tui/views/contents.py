"""The Contents tab: what is in the window, in groups."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from heapq import nsmallest
from itertools import accumulate
from typing import Literal, overload

from msgspec import Struct

from meter_core import Carried, Contents, Group, Part

from ..text import formats
from ..text.formats import about, when
from ..text.lines import Line
from ..text.table import Cell, Column, Table
from .rows import label
from .scene import Scene

type Order = Literal["size", "age", "name"]
ORDERS: dict[Order, str] = {"size": "largest first", "age": "longest carried first", "name": "by name"}
_KEYS: dict[Order, Callable[[Part], int | str]] = {
    "age": lambda part: part.place.seq,
    "name": lambda part: part.label.casefold(),
}
_STYLES = {"system": "system", "schema": "tools", None: "unlogged", "result": "results"} | dict.fromkeys(
    ("reply", "reasoning", "call"), "replies"
)


class ContentsView(Struct, frozen=True):
    """What the user has chosen."""

    order: Order = "size"
    filter: str = ""
    opened: Mapping[str, bool] = {}  # Groups that were opened or closed.
    preview: int = 3  # Items shown of any other that is large.


class Heading(Struct, frozen=True):
    group: Group
    count: int
    tokens: int
    shown: int

    @property
    def is_open(self) -> bool:
        return self.shown == self.count

    @property
    def only(self) -> Part | None:
        """A group of one is a single row."""
        return self.group.parts[0] if len(self.group.parts) == 1 else None


class More(Struct, frozen=True):
    """Stands for the rest of a group that shows only its first items."""

    heading: Heading


type Entry = Heading | Part | More
PREVIEWED = 0.05  # The share of the window from which a group shows its first items.


class Entries(Sequence[Entry]):
    """Each heading followed by its items, without copying a group of thousands into one list."""

    def __init__(self, blocks: list[tuple[Heading, Sequence[Part]]]) -> None:
        self._blocks = blocks
        self._starts = [0, *accumulate(_rows(heading) for heading, _ in blocks)]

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
        return More(heading) if within > heading.shown else parts[within - 1] if within else heading


def _rows(heading: Heading) -> int:
    return 1 if heading.only else 1 + heading.shown + (0 < heading.shown < heading.count)


def _block(group: Group, view: ContentsView, total: int) -> tuple[Heading, Sequence[Part]]:
    parts, tokens, wanted = group.parts, group.tokens, view.filter.casefold()
    if wanted and wanted not in group.name.casefold():
        parts = [part for part in parts if wanted in part.label.casefold()]
        tokens = sum([part.tokens for part in parts])
    count = len(parts)
    preview = (count if count <= view.preview + 1 else view.preview) * (tokens >= PREVIEWED * total)
    shown = count if wanted else {True: count, False: 0, None: preview}[view.opened.get(group.name)]
    if view.order != "size":
        parts = nsmallest(shown, parts, key=_KEYS[view.order])
    return Heading(group, count, tokens, shown), parts


def contents_table(scene: Scene, contents: Contents, view: ContentsView) -> Table[Entry]:
    gauge, snapshot = scene.gauge, scene.snapshot
    contents.show(snapshot.nodes if scene.then is None else snapshot.nodes.at(gauge.seq), gauge)
    blocks = [
        block
        for block in (_block(group, view, contents.tokens) for group in contents.groups)
        if block[0].tokens
    ]
    blocks.sort(key=lambda block: block[0].group.name if view.order == "name" else -block[0].tokens)
    carried = Carried(snapshot.attempts, gauge.seq)
    largest = max([heading.tokens for heading, _ in blocks], default=1)

    def name(entry: Entry) -> Line:
        if isinstance(entry, Part):
            return [("    ", ""), *label(entry)]
        if isinstance(entry, More):
            return [(f"    … {entry.heading.count - entry.heading.shown:,} more", "faint")]
        if (only := entry.only) and only.origin:
            return [("  ", ""), *label(only, "bold")]
        sign = "  " if only or not entry.count else "▾ " if entry.is_open else "▸ "
        return [
            (sign, "dim"),
            (entry.group.name, "bold"),
            (when(entry.count > 1, f" {entry.count:,}"), "dim"),
        ]

    def size(entry: Heading | Part) -> Cell:
        if isinstance(entry, Part):
            return formats.size(entry)
        return about(formats.full(entry.tokens), entry.group.estimated * 10 < entry.group.tokens), "bold"

    def bar(entry: Heading | Part) -> Cell:
        cells = max(1, round(24 * entry.tokens / largest))
        style = "faint" if isinstance(entry, Part) else _STYLES.get(entry.group.kind, "prompts")
        return "━" * (cells // 2) + "╸" * (cells % 2), style

    def requests(entry: Heading | Part) -> Cell:
        part = entry if isinstance(entry, Part) else entry.only
        return f"{carried(part):,}" if part else "", "dim"

    def figure(cell: Callable[[Heading | Part], Cell]) -> Callable[[Entry], Cell]:
        return lambda entry: "" if isinstance(entry, More) else cell(entry)

    columns: list[Column[Entry]] = [
        Column(ORDERS[view.order], 24, name, right=False, stretch=True, wish=44),
        Column("tokens", 8 + 2 * (largest >= 10**6), figure(size)),
        Column("share", 5, figure(lambda entry: (formats.percent(entry.tokens, contents.tokens), "dim")), 1),
        Column("", 12, figure(bar), 6, right=False),
        Column("requests", 8, figure(requests), 2),
    ]
    notes: list[Line] = []
    if repeats := contents.repeats():
        listed = ", ".join(
            f"{count}× {name} ({formats.short(tokens)})" for name, count, tokens in repeats[:4]
        )
        notes.append([("repeated: ", "warn"), (listed, "dim")])
    empty = f"Nothing matches “{view.filter}”." if view.filter else "The window is empty."
    return Table(columns, Entries(blocks), empty, notes=notes)
