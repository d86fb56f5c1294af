"""The list of sessions."""

from collections.abc import Callable, Sequence

from ..live.figures import Figures
from ..live.session_list import Listed
from ..text import formats
from ..text.formats import UNKNOWN, short, when
from ..text.lines import Line
from ..text.table import Cell, Column, Table, known
from .activity import doing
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


def sessions_table(members: Sequence[Listed], now: int, width: int, with_id: bool = False) -> Table[Listed]:
    def title(member: Listed) -> Line:
        indent = (formats.branch(member.depth), "faint")
        if member.error:
            return [indent, (f"⚠ {member.error}", "warn")]
        warning = (when(member.figures and member.figures.problems, "⚠ "), "warn")
        return [indent, warning, (member.title, "") if member.title else (member.listing.id, "dim")]

    def known_of(cell: Callable[[Figures], Cell]) -> Callable[[Listed], Cell]:
        return lambda member: cell(member.figures) if member.figures else ""

    def state(member: Listed) -> Cell:
        if member.figures and member.figures.activity.since is not None:
            return doing(member.figures.activity, now, brief=width < 130)
        return f"  {formats.age(now - member.last)} ago", "dim"

    def folder(member: Listed) -> Cell:
        name = "" if member.depth else formats.folder(member.identity and member.identity.cwd)
        return name if len(name) <= 14 else "…" + name[-13:], "dim"

    ids = [Column[Listed]("id", 13, lambda one: one.listing.id.removeprefix("session-")[:13], right=False)]
    columns: list[Column[Listed]] = [
        *(ids if with_id else ()),
        Column("session", 12 if width < 60 else 16, title, right=False, stretch=True, wish=22),
        Column("agent", 8, lambda member: (member.listing.agent.partition("-")[0], "dim"), 3, right=False),
        Column("folder", 14, folder, 6, right=False),
        Column("model", 15, known_of(lambda figures: (figures.model or UNKNOWN, "dim")), 9, right=False),
        Column("state", 13 if width < 60 else 15 if width < 130 else 24, state, 1, right=False),
        Column(
            "context", 8, known_of(lambda one: small_gauge(one.gauge.tokens, one.limits, 8)), 4, right=False
        ),
        Column("", 5, known_of(_share), 3 if with_id else 6),
        Column("to mark", 7, known_of(_distance)),
        Column(
            "billed",
            6,
            known_of(lambda one: known(formats.billed(one.billed, one.billed_in_full))),
            2 if with_id else 8,
        ),
    ]
    if not with_id:
        columns.append(
            Column("list $", 8, known_of(lambda one: known(formats.cost(one.cost, one.priced_in_full))), 2)
        )
    return Table(columns, members, "No session matches.")


def _share(figures: Figures) -> str:
    return (
        formats.occupancy(figures.gauge, figures.limits)
        if figures.limits.window
        else short(figures.gauge.tokens)
    )


def _distance(figures: Figures) -> Cell:
    left = formats.distance(figures.gauge, figures.limits)
    heat = formats.heat(figures.gauge.tokens, figures.limits.compact_at)
    return known(left) if left == UNKNOWN else (when(heat != "good", "▲") + left, heat)
