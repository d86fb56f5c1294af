"""The Events tab: compactions, retries, header changes and cache misses."""

from meter_core import Attempt, Moment, Snapshot, round_of

from ..text import formats
from ..text.formats import about, at_least, short
from ..text.lines import Line, Piece, dotted
from ..text.table import Column, Table
from .scene import Scene

_KINDS: dict[str, Piece] = {
    "summary": ("▼ summary", "summary"),
    "prune": ("▽ prune", "prune"),
    "offload": ("▽ offload", "prune"),
    "rewind": ("↶ rewind", "prune"),
    "failure": ("✗ failure", "bad"),
    "miss": ("! miss", "warn"),
}


def kind_of(moment: Moment) -> Piece:
    return _KINDS.get(moment.kind) or (f"◆ {moment.kind}", "model")


def attempt_of(moment: Moment, snapshot: Snapshot) -> int | None:
    """The index of the attempt that shows the window as it was when this came about."""
    index = moment.attempt - (moment.trigger is not None or moment.attempt >= len(snapshot.attempts))
    return index if index >= 0 else None


def describe(moment: Moment, snapshot: Snapshot) -> Line:
    if moment.trigger is not None:
        bought = round_of(moment, snapshot)
        steps = at_least(formats.plural(bought.steps_gained, "step"), not bought.ongoing)
        return dotted(
            [("freed ", "dim"), (about(short(bought.freed), moment.measured), "")],
            [("rebilled ", "dim"), (short(bought.billed_again), "")],
            [("gained ", "dim"), (steps, "")],
            [(f"{moment.trigger} at {short(moment.gauge)}", "dim")],
        )
    attempt: Attempt | None = (
        snapshot.attempts[moment.attempt] if moment.kind in ("miss", "failure") else None
    )
    if attempt and attempt.cache_miss and moment.kind == "miss":
        miss = attempt.cache_miss
        return dotted(
            [(short(miss.tokens), ""), (" rebilled", "dim")],
            [(f"{miss.cause}: ", ""), (miss.detail, "dim")],
        )
    if attempt and attempt.failure:
        code = " ".join(str(part) for part in (attempt.failure.status, attempt.failure.code) if part)
        retry = formats.retry(attempt)
        parts = [(code, ""), (retry, "warn"), (moment.detail, "dim")]
        return dotted(*([(text, style)] for text, style in parts if text))
    return [(moment.detail, "")]


def events_table(scene: Scene, wanted: str = "") -> Table[Moment]:
    snapshot = scene.snapshot

    def step(moment: Moment) -> str:
        """The step that it belongs to, or came before."""
        own = moment.kind in ("miss", "failure")
        return formats.step(snapshot.attempts[moment.attempt]) if own else scene.step_from(moment.attempt)

    columns: list[Column[Moment]] = [
        Column("at", 8, lambda moment: (formats.clock(moment.time, scene.zone), "dim"), 2, right=False),
        Column("step", 7, step, 1, right=False),
        Column("event", 9, kind_of, right=False),
        Column(
            "what happened", 24, lambda moment: describe(moment, snapshot), right=False, stretch=True, wish=70
        ),
    ]
    # A round's own row says what it billed again.
    moments = [one for one in snapshot.moments if one.cause not in ("prune", "summary")]
    if not wanted:
        return Table(columns, moments, "No compaction, retry, change or cache miss yet.", faint=_inherited)
    wanted = wanted.casefold()
    # A kind's name picks that kind alone, although misses name it too.
    found = [one for one in moments if wanted in one.kind]
    found = found or [one for one in moments if wanted in _words(one, snapshot).casefold()]
    return Table(columns, found, f"Nothing matches “{wanted}”.", faint=_inherited)


def _words(moment: Moment, snapshot: Snapshot) -> str:
    """What a filter looks in. Describing every row in full would be too slow for each write."""
    if moment.kind not in ("miss", "failure"):
        return f"{moment.trigger or ''} {moment.detail}"
    attempt = snapshot.attempts[moment.attempt]
    failure, miss = attempt.failure, attempt.cache_miss
    cause = f"{failure.status or ''} {failure.code or ''}" if failure else miss.cause if miss else ""
    return f"{cause} {moment.detail}"


def _inherited(moment: Moment) -> bool:
    return moment.inherited
