"""What changed in the window, and in a text."""

from collections.abc import Iterator, Sequence
from difflib import unified_diff

from meter_core import Change, Compaction, Part

from ..text import formats
from ..text.formats import about, plural, signed, when
from ..text.lines import Line
from .rows import BLANK, Row, heading, part_row

MOST_DIFFED = 5000  # Lines. Comparing takes time that grows with their square.


def change_rows(changes: Sequence[Change]) -> Iterator[Row]:
    for name in ("changed", "removed", "added"):
        if alike := [one for one in changes if one.change == name]:
            yield from (
                BLANK,
                heading(name.capitalize(), f"{signed(sum(one.tokens for one in alike))} tokens"),
            )
            yield from map(_change_row, alike)


def _change_row(change: Change) -> Row:
    figure = signed(change.tokens)[0] + about(f"{abs(change.tokens):,}", change.part.basis != "estimated")
    note = when(change.earlier and change.change == "added", "supersedes an earlier one")
    return part_row(figure, change.part, change if change.earlier else None, note)


def compaction_rows(done: Compaction) -> Iterator[Row]:
    yield from _parts("Dropped", done.dropped)
    if done.cut:
        yield from (BLANK, heading("Cut", plural(len(done.cut), "item")), *map(_change_row, done.cut))
    yield from _parts("Kept", done.kept)


def _parts(title: str, parts: Sequence[Part]) -> Iterator[Row]:
    if parts:
        tokens = formats.full(sum([part.tokens for part in parts]))
        yield from (BLANK, heading(title, f"{plural(len(parts), 'item')}, {tokens} tokens"))
        yield from (part_row(formats.size(part), part) for part in parts)


def diff_lines(old: str, new: str, style: str = "") -> list[Line]:
    before, after = (text.expandtabs(4).splitlines() for text in (old, new))
    if max(len(before), len(after)) > MOST_DIFFED:
        return [[(f"These texts are too long to compare: over {MOST_DIFFED:,} lines.", "warn")]]
    colors = {"+": "good", "-": "bad", "@": "faint", " ": "dim"}
    lines = list(unified_diff(before, after, lineterm="", n=2))[2:]
    return [[(line, f"{colors[line[0]]} {style}")] for line in lines] or [[("The text is the same.", "dim")]]
