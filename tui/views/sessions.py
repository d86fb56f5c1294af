"""The list of sessions."""

from collections.abc import Sequence

from ..live.session_list import ABANDONED_MS, Listed
from ..text import formats
from ..text.formats import UNKNOWN, short, when
from ..text.lines import Line
from ..text.table import Cell, Column, Table, known
from .bars import small_gauge


def matching(members: Sequence[Listed], wanted: str) -> Sequence[Listed]:
    def words(member: Listed) -> str:
        model = member.figures.model if member.figures else None
        cwd = member.identity.cwd if member.identity else None
        return " ".join(
            filter(None, (member.title, cwd, model, member.listing.agent, member.listing.id))
        ).casefold()

    terms = wanted.casefold().split()
    return [one for one in members if all(map(words(one).__contains__, terms))] if terms else members


def sessions_table(members: Sequence[Listed], now: int, with_id: bool = False) -> Table[Listed]:
    def title(member: Listed) -> Line:
        indent = (formats.branch(member.depth), "faint")
        if member.error:
            return [indent, (f"⚠ {member.error}", "warn")]
        warning = (when(member.figures and member.figures.problems, "⚠ "), "warn")
        return [indent, warning, (member.title, "") if member.title else (member.listing.id, "dim")]

    def active(member: Listed) -> Cell:
        ago = now - member.listing.modified
        busy = member.figures and member.figures.state != "idle" and ago < ABANDONED_MS
        return (f"● {formats.age(ago)}", "good") if busy else (formats.age(ago), "dim")

    def bar(member: Listed) -> Cell:
        return small_gauge(member.figures.gauge.tokens, member.figures.limits, 8) if member.figures else ""

    def share(member: Listed) -> Cell:
        figures = member.figures
        if figures is None:
            return UNKNOWN, "faint"
        return (
            formats.occupancy(figures.gauge, figures.limits)
            if figures.limits.window
            else short(figures.gauge.tokens)
        )

    def billed(member: Listed) -> Cell:
        figures = member.figures
        return known(formats.billed(figures.billed, figures.billed_in_full) if figures else UNKNOWN)

    def folder(member: Listed) -> Cell:
        name = formats.folder(member.identity and member.identity.cwd)
        return name if len(name) <= 14 else "…" + name[-13:], "dim"

    columns: list[Column[Listed]] = [
        *(
            [Column[Listed]("id", 13, lambda m: m.listing.id.removeprefix("session-")[:13], right=False)]
            if with_id
            else []
        ),
        Column("session", 16, title, right=False, stretch=True, wish=24),
        Column("agent", 11, lambda member: (member.listing.agent, "dim"), 6, right=False),
        Column("folder", 14, folder, 3, right=False),
        Column("model", 15, lambda m: ((m.figures and m.figures.model) or UNKNOWN, "dim"), 5, right=False),
        Column("context", 8, bar, 2, right=False),
        Column("", 5, share),
        Column("billed", 6, billed, 4),
        Column("last", 5, active, 1),
    ]
    return Table(columns, members, "No session matches.")
