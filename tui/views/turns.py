"""The Turns tab: the session's table of contents."""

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
        if turn.reason is None and turn.started is not None and not scene.silent:
            return formats.age(scene.now - turn.started), "accent"
        return formats.duration(turn.duration_ms)

    def cached(turn: Turn) -> Cell:
        return formats.percent(turn.usage and turn.usage.cache_read_tokens, turn.prompt_tokens), "dim"

    def asked(turn: Turn) -> Cell:
        copied = (when(turn.inherited, "inherited · "), "dim")
        return [copied, (turn.asked.title, "") if turn.asked else ("(no message)", "faint")]

    def ended(turn: Turn) -> Cell:
        if turn.reason is None and scene.silent:
            return "◌ no end", "dim"
        text, style = _ENDINGS.get(turn.reason, (f"⊘ {turn.reason}", "warn"))
        return text + when(turn.retries, f" ↻{turn.retries}"), style

    def models(turn: Turn) -> Cell:
        return ", ".join(model or UNKNOWN for _, model in turn.routes), "dim"

    till, attempts, turns = scene.till, scene.snapshot.attempts, scene.snapshot.turns
    columns: list[Column[Turn]] = [
        Column("turn", 4, lambda turn: (str(turn.turn), "dim"), right=False),
        Column("asked", 22, asked, right=False, stretch=True, wish=40),
        Column("at", 8, lambda turn: (formats.clock(turn.started, scene.zone), "dim"), 7, right=False),
        Column("ended", 10, ended, 4, right=False),
        Column("time", 6, time, 5),
        Column("steps", 5, lambda turn: str(turn.steps), 1),
        Column("prompt", 7, count(lambda turn, _: turn.prompt_tokens), 6 if scene.priced else 2),
        Column("cached", 6, cached, 8),
        Column("out", 6, count(lambda _, usage: usage.output_tokens), 7),
        Column("reasoning", 9, count(lambda _, usage: usage.reasoning_tokens), 10),
    ]
    if till and scene.priced:
        columns.append(Column("list $", 8, lambda turn: formats.cost(till.cost(attempts, turn.attempts)), 2))
    if any(moment.kind == "model" for moment in scene.snapshot.moments):
        columns.append(Column("models", 18, models, 9, right=False))
    return Table(
        columns,
        turns,
        "No turn has begun yet.",
        faint=lambda turn: turn.inherited,
        settled=lambda turn: turn.reason is not None,
    )
