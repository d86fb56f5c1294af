"""The Attempts tab: a row for every request."""

from collections.abc import Sequence

from msgspec.structs import replace

from meter_core import Attempt, Part, price_of

from ..text import formats
from ..text.formats import UNKNOWN, at_least, full, short, when
from ..text.lines import Line, Piece, dotted
from ..text.table import Cell, Column, Table, known
from .rows import label
from .scene import Scene

_RESULTS: dict[str, Piece] = {
    "ok": ("✓", "good"),
    "running": ("… running", "accent"),
    "max-tokens": ("✓ max out", "warn"),
    "aborted": ("⊘ aborted", "warn"),
    "interrupted": ("✗ cut off", "bad"),
}
_OWN_WORDS = ("reply", "reasoning", "call")


def result(attempt: Attempt, scene: Scene) -> Piece:
    if attempt.outcome == "running" and scene.silent:
        return "◌ no reply", "dim"
    if attempt.outcome != "error":
        return _RESULTS[attempt.outcome]
    failure = attempt.failure
    return f"✗ {(failure and (failure.status or (failure.code or '').lower())) or 'failed'}", "bad"


def added_parts(attempt: Attempt) -> list[Part]:
    """Largest first."""
    return sorted([part for node in attempt.added for part in node.parts], key=lambda part: -part.tokens)


def _added(attempt: Attempt) -> Line:
    if attempt.outcome == "error":
        failure, retry = attempt.failure, formats.retry(attempt)
        why = failure and (failure.message or failure.code or str(failure.status or ""))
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
        line = label(parts[0])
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


def words(attempt: Attempt) -> str:
    """What a filter looks in."""
    failure, miss = attempt.failure, attempt.cache_miss
    said = [
        formats.step(attempt),
        attempt.outcome,
        attempt.model,
        f"failed {failure.status} {failure.code} {failure.message}" if failure else None,
        f"miss: {miss.cause}" if miss else None,
        *(part.label for node in attempt.added for part in node.parts),
    ]
    return " ".join(filter(None, said))


def attempts_table(
    scene: Scene, width: int = 100, picked: Sequence[Attempt] | None = None, ranked_by: str = ""
) -> Table[Attempt]:
    """`ranked_by` is the title of a column that must be shown."""

    def outcome(attempt: Attempt) -> Cell:
        text, style = result(attempt, scene)
        return text if len(text) <= room else text[0], style

    def time(attempt: Attempt) -> Cell:
        if attempt.outcome == "running" and attempt.started is not None and not scene.silent:
            return formats.age(scene.now - attempt.started), "accent"
        return formats.duration(attempt.duration_ms), "dim"

    def speed(attempt: Attempt) -> Cell:
        rate = attempt.tokens_per_second
        return UNKNOWN if rate is None else short(round(rate)), "dim"

    attempts, room = scene.snapshot.attempts, 1 if width < 70 else 6 if width < 110 else 10
    recent = attempts[-64:]
    names = max([len(formats.step(attempt)) for attempt in recent], default=0)
    columns: list[Column[Attempt]] = [
        Column("step", max(4 if width < 70 and not ranked_by else 6, names), formats.step, right=False),
        Column("at", 8, lambda a: (formats.clock(a.started, scene.zone), "dim"), 7, right=False),
        Column(when(room > 1, "result"), room, outcome, right=False),
        Column("prompt", 7, _prompt, 2 if width >= 46 else 9),
        Column("growth", 7, _growth, 1),
        Column("uncached", 8, _uncached, 9),
        Column("cached", 6, lambda a: (formats.cached(a.usage), "warn" if a.cache_miss else "dim"), 3),
        Column("out", 5, _output, 8),
        Column("time", 6, time, 6),
        Column("first", 6, lambda a: (formats.duration(a.first_token_ms), "dim"), 10),
        Column("tok/s", 5, speed, 11),
        Column("list $", 8, lambda a: known(formats.dollars(price_of(a), 4)), 4),
        Column("model", 18, lambda a: (a.model or UNKNOWN, "dim"), 12, right=False),
        Column("added since last", 16 if width < 46 else 22, _added, right=False, stretch=True, wish=30),
    ]
    says_nothing = {
        "list $": not scene.priced,
        "model": not any(moment.kind == "model" for moment in scene.snapshot.moments),
        "first": not any(attempt.first_token for attempt in recent),
        "tok/s": not any(attempt.first_token for attempt in recent),
    }
    return Table(
        [
            replace(one, rank=0) if one.title == ranked_by != "" else one
            for one in columns
            if not says_nothing.get(one.title)
        ],
        attempts if picked is None else picked,
        "No request has been made yet." if not attempts else "Nothing matches.",
        _totals(scene) if attempts and (picked is None or len(picked) == len(attempts)) else None,
        faint=lambda attempt: attempt.inherited,
        settled=lambda attempt: attempt.outcome != "running",
    )


def _uncached(attempt: Attempt) -> Cell:
    usage = attempt.usage
    return known(short(usage and usage.prompt - (usage.cache_read_tokens or 0)))


def _output(attempt: Attempt) -> Cell:
    if (usage := attempt.usage) is None:
        return UNKNOWN, "faint"
    return at_least(
        (full if usage.output_tokens < 10**4 else short)(usage.output_tokens), not usage.provisional
    )


def _totals(scene: Scene) -> dict[str, Cell]:
    billed, in_full = scene.snapshot.billed, scene.snapshot.billed_in_full
    own = billed.own if billed.own.total else None
    requests = formats.plural(len(scene.snapshot.attempts), "request")
    return {
        "step": ("all", "dim"),
        "prompt": at_least(short(own and own.prompt), in_full),
        "uncached": at_least(short(own and own.prompt - own.cache_read_tokens), in_full),
        "cached": formats.cached(own if billed.cache_reported else None),
        "out": at_least(short(own and own.output_tokens), in_full),
        "list $": formats.own_cost(scene.cost, scene.snapshot),
        "added since last": (requests + when(billed.inherited.total, ", less inherited"), "dim"),
    }
