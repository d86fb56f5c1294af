"""The rows that pages are made of."""

from collections.abc import Sequence

from msgspec import Struct

from meter_core import Part

from ..text.formats import UNKNOWN, full, when
from ..text.lines import Line, dotted


class Row(Struct, frozen=True):
    line: Line
    opens: object = None  # What Enter opens. A row that opens nothing is wrapped, and any other is cut.
    about: Line = []


class Page(Struct, frozen=True):
    title: str
    rows: Sequence[Row]


BLANK = Row([])
_KINDS = {"user": "you", "injected": "added", "schema": "tool", "attachment": "attached"}


def heading(title: str, note: str = "") -> Row:
    return Row([(title, "bold"), (when(note, f"  {note}"), "dim")])


def field(name: str, *value: Line | str | None) -> Row:
    parts: list[Line] = [[(one, "")] if isinstance(one, str) else one for one in value if one]
    return Row([(f"{name:<15}", "dim"), *(dotted(*parts) or [(UNKNOWN, "faint")])])


def count(name: str, tokens: int | None, note: str = "") -> Row:
    return field(
        name, [(f"{full(tokens):>9}", when(tokens is None, "faint")), (when(note, f"  {note}"), "dim")]
    )


def label(part: Part, style: str = "") -> Line:
    if part.kind == "user":
        return [("› " + part.title, "user")]
    return [(part.title or "(empty)", style + when(part.origin, " middle"))]


def kind(part: Part) -> str:
    return part.origin.kind if part.origin and part.kind == "injected" else _KINDS.get(part.kind, part.kind)


def part_row(figure: str, part: Part, opens: object = None, note: str = "") -> Row:
    line = [
        (f"{figure:>9}  ", ""),
        (f"{kind(part):<10}", "dim"),
        *label(part),
        (when(note, f"  {note}"), "dim"),
    ]
    return Row(line, opens or part)
