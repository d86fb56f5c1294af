"""The Turns tab."""

from collections.abc import Callable

from meter_core import Turn, Usage

from ..text import formats
from ..text.formats import UNKNOWN, at_least, short, when
from ..text.table import Cell, Column, Table
from .scene import Scene

_ENDINGS = {"completed": ("✓ done", "good"), None: ("… running", "accent"), "error": ("✗ error", "bad")}


def turns_table(scene: Scene) -> Table[Turn]:
    def count(read: Callable[[Turn, Usage], int | None]) -> Callable[[Turn], Cell]:
        def cell(turn: Turn) -> Cell:
            tokens = read(turn, turn.usage) if turn.usage else None
            return (UNKNOWN, "faint") if tokens is None else at_least(short(tokens), turn.exact)

        return cell

    def time(turn: Turn) -> Cell:
        if turn.reason is None and turn.started is not None:
            return formats.age(scene.now - turn.started), "accent"
        return formats.duration(turn.duration_ms)

    def cached(turn: Turn) -> Cell:
        return formats.percent(turn.usage and turn.usage.cache_read_tokens, turn.prompt_tokens), "dim"

    def routes(turn: Turn) -> Cell:
        return when(turn.inherited, "inherited · ") + ", ".join(
            model or UNKNOWN for _, model in turn.routes
        ), "dim"

    till, attempts, turns = scene.till, scene.snapshot.attempts, scene.snapshot.turns
    columns: list[Column[Turn]] = [
        Column("turn", 4, lambda turn: str(turn.turn), right=False),
        Column("at", 8, lambda turn: (formats.clock(turn.started, scene.zone), "dim"), 7, right=False),
        Column(
            "ended", 11, lambda turn: _ENDINGS.get(turn.reason, (str(turn.reason), "warn")), 3, right=False
        ),
        Column("time", 6, time, 1),
        Column("steps", 5, lambda turn: str(turn.steps)),
        Column("retries", 7, lambda turn: (str(turn.retries), "warn" if turn.retries else "faint"), 4),
        Column("prompt", 7, count(lambda turn, _: turn.prompt_tokens)),
        Column("cached", 6, cached, 6),
        Column("out", 6, count(lambda _, usage: usage.output_tokens), 2),
        Column("reasoning", 9, count(lambda _, usage: usage.reasoning_tokens), 8),
        *(
            [Column[Turn]("list $", 8, lambda t: formats.cost(till.cost(attempts, t.attempts)), 4)]
            if till
            else []
        ),
        Column("routes", 14, routes, 3, right=False, stretch=True, wish=16),
    ]
    note = "≥ at least: the turn is running, or some usage is missing or inconsistent"
    return Table(
        columns,
        turns,
        "No turn has begun yet.",
        notes=[[(note, "dim")]] if turns else (),
        faint=lambda turn: turn.inherited,
        settled=lambda turn: turn.reason is not None,
    )
