"""All that is known of one attempt or one event."""

from collections.abc import Iterator

from meter_core import (
    Attempt,
    Moment,
    cache_ended_at,
    changes_before,
    changes_between,
    compaction_of,
    price_of,
    round_of,
)

from ..text import formats
from ..text.formats import UNKNOWN, full, when
from .attempts import result
from .changes import change_rows, compaction_rows
from .events import describe, kind_of
from .rows import BLANK, Page, Row, count, field, heading, kind, label, part_row
from .scene import Scene

_TRIGGERS = {
    "pressure": "the window reached the compaction mark",
    "overflow": "the provider refused the prompt as too long",
    "manual": "the user asked for it",
    "unknown": "the log does not say",
}
LONGEST_ERROR = 20_000
_DATE = "%Y-%m-%d %H:%M:%S"


def attempt_page(index: int, scene: Scene) -> Page:
    attempt = scene.snapshot.attempts[index]
    rows = [*_outcome(index, scene), BLANK, *_usage(attempt, scene)]
    if attempt.kind == "reply":
        rows += change_rows(changes_before(scene.snapshot, index))
    name = formats.step(attempt)
    return Page(f"Attempt {name}" if attempt.kind == "reply" else f"{name.capitalize()} call", rows)


def _outcome(index: int, scene: Scene) -> Iterator[Row]:
    attempt = scene.snapshot.attempts[index]
    (sign, style), rate = result(attempt, scene), attempt.tokens_per_second
    yield field(
        "result",
        [(sign + when(attempt.outcome == "ok", " ok"), style)],
        when(attempt.inherited, "inherited: billed to the parent"),
        attempt.provider,
        attempt.model,
    )
    yield field("sent", formats.clock(attempt.started, scene.zone, _DATE), f"after seq {attempt.gauge.seq}")
    yield field(
        "took",
        formats.duration(attempt.duration_ms),
        when(attempt.first_token_ms is not None, f"first token {formats.duration(attempt.first_token_ms)}"),
        None if rate is None else f"{round(rate):,} tokens/s",
    )
    if failure := attempt.failure:
        yield field("error", failure.code, str(failure.status or ""), (failure.message or "")[:LONGEST_ERROR])
    if attempt.backoff_ms is not None:
        yield field("back-off", formats.duration(attempt.backoff_ms))
    if miss := attempt.cache_miss:
        yield field("cache miss", [(f"{miss.tokens:,} billed again", "warn")], f"{miss.cause}: {miss.detail}")
        if part := cache_ended_at(scene.snapshot, index):
            yield Row(field("cache ended at", [(f"{kind(part)} ", "dim"), *label(part)]).line, part)
        else:
            yield field("cache ended", "in the system prompt or tools, which are not logged")


def _usage(attempt: Attempt, scene: Scene) -> Iterator[Row]:
    usage = attempt.usage
    yield count(
        "prompt",
        attempt.prompt,
        when(attempt.growth is not None, f"{attempt.growth or 0:+,} since the last request"),
    )
    if usage is None:
        return
    yield count("  uncached", usage.uncached_input_tokens)
    yield count("  cache read", usage.cache_read_tokens, formats.cached(usage).replace(UNKNOWN, ""))
    if usage.cache_write_tokens:
        yield count("  cache write", usage.cache_write_tokens)
    reasoning = when(usage.reasoning_tokens, f"{full(usage.reasoning_tokens)} of it reasoning")
    yield count(
        "output", usage.output_tokens, "logged before the reply ended" if usage.provisional else reasoning
    )
    if scene.till:
        yield field("list price", f"{formats.dollars(price_of(attempt)):>9}")


def moment_page(moment: Moment, scene: Scene, summary: list[Row] | None = None) -> Page:
    """`summary` is the start of its text, once that has been read."""
    snapshot = scene.snapshot
    title = f"{kind_of(moment)[0]} at {scene.step_from(moment.attempt)}"
    rows = [field("when", formats.clock(moment.time, scene.zone, _DATE), f"seq {moment.seq}")]
    if moment.trigger is None:
        rows.append(field("what", describe(moment, snapshot)))
        if moment.kind == "rewind":
            rows += change_rows(changes_between(snapshot, moment.seq - 1, moment.seq))
        elif moment.attempt < len(snapshot.attempts):
            changes = changes_before(snapshot, moment.attempt)
            rows += change_rows(
                [one for one in changes if one.part.kind in ("system", "schema") or one.earlier]
            )
        return Page(title, rows)
    done = compaction_of(moment, snapshot)
    rows += _round(moment, scene)
    if done.summary:
        rows += [
            BLANK,
            heading("The summary"),
            part_row(formats.size(done.summary), done.summary),
            *(summary or ()),
        ]
    return Page(title, [*rows, *compaction_rows(done)])


def _round(moment: Moment, scene: Scene) -> Iterator[Row]:
    snapshot = scene.snapshot
    bought, gauge = (
        round_of(moment, snapshot),
        snapshot.attempts[moment.attempt - 1].gauge if moment.attempt else None,
    )
    mark = snapshot.limits(gauge, catalogue=False).compact_at if moment.trigger == "pressure" else None
    yield field("why", _TRIGGERS[moment.trigger or "manual"] + when(mark, f", {full(mark)}"))
    earlier = [one for one in snapshot.moments if one.trigger and one.seq < moment.seq]
    if earlier and (last := earlier[-1]).kind == "prune" and last.step == moment.step:
        yield field("", f"a prune just before freed only {last.before - last.after:,}")
    after, freed = (formats.about(full(one), moment.measured) for one in (moment.after, bought.freed))
    yield field("freed", f"{freed}, from {moment.before:,} to {after}")
    yield field(
        "billed again",
        full(bought.billed_again) + when(bought.billed_again, ", by the cache miss that followed"),
    )
    yield field(
        "steps gained",
        f"{bought.steps_gained:,}" + (" so far" if bought.ongoing else ", until the next round"),
    )
