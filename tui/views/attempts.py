"""The Attempts tab: a row for every request."""

from meter_core import Attempt, Part, price_of

from ..text import formats
from ..text.formats import UNKNOWN, at_least, full, short, when
from ..text.lines import Line, Piece, dotted
from ..text.table import Cell, Column, Table, known
from .scene import Scene

_RESULTS: dict[str, Piece] = {
    "ok": ("✓", "good"),
    "running": ("… running", "accent"),
    "max-tokens": ("✓ max out", "warn"),
    "aborted": ("⊘ aborted", "warn"),
    "interrupted": ("✗ cut off", "bad"),
}
_OWN_WORDS = ("reply", "reasoning", "call")


def result(attempt: Attempt) -> Piece:
    if attempt.outcome != "error":
        return _RESULTS[attempt.outcome]
    failure = attempt.failure
    return f"✗ {(failure and (failure.status or (failure.code or '').lower())) or 'failed'}", "bad"


def _brief_result(attempt: Attempt) -> Piece:
    text, style = result(attempt)
    return text if len(text) <= 6 else text[0], style


def added_parts(attempt: Attempt) -> list[Part]:
    """Largest first."""
    return sorted([part for node in attempt.added for part in node.parts], key=lambda part: -part.tokens)


def _added(attempt: Attempt) -> Line:
    if attempt.outcome == "error":
        failure = attempt.failure
        retry = formats.retry(attempt)
        why = failure and (failure.message or failure.code)
        return dotted([(retry, "warn")] if retry else None, [(why, "dim")] if why else None)
    if attempt.kind == "summary":
        return [("▼ summarising the history", "summary")]
    if attempt.kind == "side":
        return [(f"a call to {attempt.model}, outside this window", "dim")]
    parts = added_parts(attempt)
    # The model's own last reply is always among them, so it is named only when nothing else is.
    parts = [part for part in parts if part.kind not in _OWN_WORDS] or parts[:1]
    parts.sort(key=lambda part: part.kind != "user")
    line: Line = []
    if parts:
        first = parts[0]
        line = [(when(first.kind == "user", "› ") + first.title, "user" if first.kind == "user" else "")]
        line += [(f" +{len(parts) - 1}", "dim")] if len(parts) > 1 else []
    miss = attempt.cache_miss
    copied: Line = [("inherited", "dim")] if attempt.inherited else []
    return dotted(copied, [(f"miss: {miss.cause}", "warn")] if miss else None, line)


def _prompt(attempt: Attempt) -> Cell:
    prompt = attempt.prompt
    return known(full(prompt) if (prompt or 0) < 10**6 else f"{(prompt or 0) / 10**6:.3f}M")


def _growth(attempt: Attempt) -> Cell:
    growth = attempt.growth
    if growth is None:
        return UNKNOWN, "faint"
    text = formats.signed(growth) if abs(growth) < 10**5 else when(growth > 0, "+") + short(growth)
    return text, "summary" if growth < 0 else "bold" if growth >= 10_000 else ""


def attempts_table(scene: Scene, narrow: bool = False) -> Table[Attempt]:
    def time(attempt: Attempt) -> Cell:
        if attempt.outcome == "running" and attempt.started is not None:
            return formats.age(scene.now - attempt.started), "accent"
        return formats.duration(attempt.duration_ms), "dim"

    def output(attempt: Attempt) -> Cell:
        usage = attempt.usage
        if usage is None:
            return UNKNOWN, "faint"
        return at_least(
            (full if usage.output_tokens < 10**4 else short)(usage.output_tokens), not usage.provisional
        )

    def speed(attempt: Attempt) -> Cell:
        rate = attempt.tokens_per_second
        return UNKNOWN if rate is None else short(round(rate)), "dim"

    attempts, billed = scene.snapshot.attempts, scene.snapshot.billed
    names = max([len(formats.step(attempt)) for attempt in attempts[-64:]], default=0)
    columns: list[Column[Attempt]] = [
        Column("step", max(6, names), formats.step, right=False),
        Column("at", 8, lambda a: (formats.clock(a.started, scene.zone), "dim"), 7, right=False),
        Column("result", 6 if narrow else 9, _brief_result if narrow else result, 1, right=False),
        Column("prompt", 7, _prompt),
        Column("growth", 7, _growth, 2),
        Column(
            "uncached",
            8,
            lambda a: known(short(a.usage and a.usage.prompt - (a.usage.cache_read_tokens or 0))),
            8,
        ),
        Column("cached", 6, lambda a: (formats.cached(a.usage), "warn" if a.cache_miss else "dim"), 3),
        Column("out", 5, output, 4),
        Column("time", 6, time, 5),
        Column("first", 6, lambda a: (formats.duration(a.first_token_ms), "dim"), 10),
        Column("tok/s", 5, speed, 11),
        *(
            [Column[Attempt]("list $", 8, lambda a: known(formats.dollars(price_of(a))), 6)]
            if scene.till
            else []
        ),
        Column("model", 18, lambda a: (a.model or UNKNOWN, "dim"), 12, right=False),
        Column("added since last", 14, _added, 4, right=False, stretch=True, wish=34),
    ]
    own = billed.own if billed.own.total else None
    in_full = scene.snapshot.billed_in_full
    totals: dict[str, Cell] = {
        "step": ("total", "dim"),
        "result": (f"{len(attempts):,}", "dim"),
        "prompt": at_least(short(own and own.prompt), in_full),
        "uncached": at_least(short(own and own.prompt - own.cache_read_tokens), in_full),
        "cached": formats.cached(own if billed.cache_reported else None),
        "out": at_least(short(own and own.output_tokens), in_full),
        "list $": formats.cost(scene.cost, in_full),
        "added since last": (when(billed.inherited.total, "less inherited"), "dim"),
    }
    return Table(
        columns,
        attempts,
        "No request has been made yet.",
        totals if attempts else None,
        faint=lambda attempt: attempt.inherited,
        settled=lambda attempt: attempt.outcome != "running",
    )
