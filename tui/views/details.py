"""All that is known of one attempt or one event."""

from meter_core import Attempt, Moment, price_of, round_of

from ..text import formats
from ..text.formats import UNKNOWN, full, when
from ..text.lines import Line, dotted
from .attempts import added_parts, result
from .events import describe
from .scene import Scene

_TRIGGERS = {
    "pressure": "the window reached the compaction mark",
    "overflow": "the provider refused the prompt as too long",
    "manual": "the user asked for it",
    "unknown": "the log does not say",
}
MOST_ADDED = 500
LONGEST_ERROR = 20_000


def _field(name: str, *value: Line | str | None) -> Line:
    parts: list[Line] = [[(one, "")] if isinstance(one, str) else one for one in value if one]
    return [(f"{name:<14}", "dim"), *(dotted(*parts) or [(UNKNOWN, "faint")])]


def _count(name: str, tokens: int | None, note: str = "") -> Line:
    return _field(
        name, [(f"{full(tokens):>9}", when(tokens is None, "faint")), (when(note, f"  {note}"), "dim")]
    )


def attempt_details(attempt: Attempt, scene: Scene) -> list[Line]:
    usage, failure, miss, rate = attempt.usage, attempt.failure, attempt.cache_miss, attempt.tokens_per_second
    sign, style = result(attempt)
    lines = [
        _field(
            "result",
            [(sign + when(attempt.outcome == "ok", " ok"), style)],
            when(attempt.inherited, "inherited: billed to the parent"),
        ),
        _field("route", attempt.provider, attempt.model),
        _field(
            "sent",
            formats.clock(attempt.started, scene.zone, "%Y-%m-%d %H:%M:%S"),
            f"after seq {attempt.gauge.seq}",
        ),
        _field(
            "took",
            formats.duration(attempt.duration_ms),
            f"first token {formats.duration(attempt.first_token_ms)}",
            f"{UNKNOWN if rate is None else full(round(rate))} tokens/s",
        ),
    ]
    if failure:
        lines.append(
            _field("error", failure.code, str(failure.status or ""), (failure.message or "")[:LONGEST_ERROR])
        )
    if attempt.backoff_ms is not None:
        lines.append(_field("back-off", formats.duration(attempt.backoff_ms)))
    if miss:
        lines.append(
            _field("cache miss", [(f"{miss.tokens:,} billed again", "warn")], f"{miss.cause}: {miss.detail}")
        )
    growth = "" if attempt.growth is None else f"{attempt.growth:+,} since the last request"
    lines += [
        [],
        _count("prompt", attempt.prompt, growth),
        _count("  uncached", usage and usage.uncached_input_tokens),
        _count("  cache read", usage and usage.cache_read_tokens, formats.cached(usage).replace(UNKNOWN, "")),
        _count("  cache write", usage and usage.cache_write_tokens),
        _count(
            "output",
            usage and usage.output_tokens,
            when(usage and usage.provisional, "logged before the reply ended"),
        ),
        _count("  reasoning", usage and usage.reasoning_tokens),
    ]
    if scene.till:
        lines.append(_field("list price", f"{formats.dollars(price_of(attempt)):>9}"))
    return lines


def added_lines(attempt: Attempt) -> list[Line]:
    lines: list[Line] = []
    if parts := added_parts(attempt):
        lines += [[], [("Added since the last request", "bold")]]
        lines += [
            [(f"{'~' + full(part.tokens):>9}  ", ""), (f"{part.kind:<11}", "dim"), (part.title, "")]
            for part in parts[:MOST_ADDED]
        ]
        lines += [[(f"and {len(parts) - MOST_ADDED:,} smaller", "dim")]] if len(parts) > MOST_ADDED else []
    return lines


def moment_details(moment: Moment, scene: Scene) -> list[Line]:
    time = _field("when", formats.clock(moment.time, scene.zone, "%Y-%m-%d %H:%M:%S"), f"seq {moment.seq}")
    if moment.trigger is None:
        return [time, _field("what", describe(moment, scene.snapshot))]
    snapshot = scene.snapshot
    bought = round_of(moment, snapshot)
    lines = [time, _field("why", _TRIGGERS[moment.trigger])]
    earlier = [one for one in snapshot.moments if one.trigger and one.seq < moment.seq]
    if earlier and earlier[-1].kind == "prune" and earlier[-1].step == moment.step:
        lines.append(_field("", f"a prune just before freed only {earlier[-1].before - earlier[-1].after:,}"))
    elif moment.kind == "summary" and earlier and earlier[-1].kind == "prune":
        ago = formats.plural(moment.step - earlier[-1].step, "step")
        lines.append(
            _field(
                "",
                f"nothing more was pruned; the last prune was {ago} before",
            )
        )
    mark = (
        snapshot.limits(snapshot.attempts[moment.attempt - 1].gauge, catalogue=False).compact_at
        if moment.attempt
        else None
    )
    return [
        *lines,
        [],
        _count("mark", mark),
        _count("before", moment.before),
        _count("after", moment.after),
        _count(
            "freed",
            bought.freed,
            when(moment.kind == "prune", f"from {formats.plural(moment.count, 'tool result')}"),
        ),
        _count("billed again", bought.billed_again, "by the cache miss that followed"),
        _count(
            "steps gained",
            bought.steps_gained,
            "so far" if bought.ongoing else "until the next prune or summary",
        ),
        [],
        [("To see what filled the window: esc, then t on this event.", "dim")],
    ]
