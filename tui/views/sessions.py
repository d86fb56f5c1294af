"""The list of sessions."""

from collections.abc import Sequence

from .. import formats
from ..formats import UNKNOWN, short
from ..live.roster import ABANDONED_MS, Member
from .bars import small_gauge
from .lines import Line
from .sheet import Cell, Column, Sheet


def matching(members: Sequence[Member], wanted: str) -> Sequence[Member]:
    def words(member: Member) -> str:
        model = member.figures.model if member.figures else None
        cwd = member.identity.cwd if member.identity else None
        return " ".join(
            filter(None, (member.title, cwd, model, member.listing.agent, member.listing.id))
        ).casefold()

    terms = wanted.casefold().split()
    return [one for one in members if all(map(words(one).__contains__, terms))] if terms else members


def sessions_sheet(members: Sequence[Member], now: int, with_id: bool = False) -> Sheet[Member]:
    def title(member: Member) -> Line:
        indent = (formats.branch(member.depth), "faint")
        if member.error:
            return [indent, (f"⚠ {member.error}", "warn")]
        warning = ("⚠ " * bool(member.figures and member.figures.problems), "warn")
        return [indent, warning, (member.title, "") if member.title else (member.listing.id, "dim")]

    def active(member: Member) -> Cell:
        ago = now - member.listing.modified
        busy = member.figures and member.figures.state != "idle" and ago < ABANDONED_MS
        return (f"● {formats.age(ago)}", "good") if busy else (formats.age(ago), "dim")

    def bar(member: Member) -> Cell:
        return small_gauge(member.figures.tokens, member.figures.limits, 8) if member.figures else ""

    def share(member: Member) -> Cell:
        figures = member.figures
        if figures is None:
            return UNKNOWN, "faint"
        window = figures.limits.window
        return formats.percent(figures.tokens, window) if window else short(figures.tokens)

    def billed(member: Member) -> Cell:
        figures = member.figures
        if figures is None or not figures.billed.total:
            return UNKNOWN, "faint"
        return "≥" * (not figures.billed_in_full) + short(figures.billed.total)

    def folder(member: Member) -> Cell:
        name = formats.folder(member.identity and member.identity.cwd)
        return name if len(name) <= 14 else "…" + name[-13:], "dim"

    columns: list[Column[Member]] = [
        *(
            [Column[Member]("id", 13, lambda m: m.listing.id.removeprefix("session-")[:13], right=False)]
            * with_id
        ),
        Column("session", 16, title, right=False, stretch=True, wish=24),
        Column("agent", 11, lambda member: (member.listing.agent, "dim"), 6, right=False),
        Column("folder", 14, folder, 3, right=False),
        Column("model", 15, lambda m: ((m.figures and m.figures.model) or UNKNOWN, "dim"), 5, right=False),
        Column("context", 8, bar, 2, right=False),
        Column("", 4, share),
        Column("billed", 6, billed, 4),
        Column("last", 5, active, 1),
    ]
    return Sheet(columns, members, "No session matches.")
