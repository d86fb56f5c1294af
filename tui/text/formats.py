"""How figures are written. Unknown is always a dash."""

from collections.abc import Callable
from datetime import datetime, tzinfo
from decimal import Decimal
from pathlib import Path

from meter_core import Attempt, Cost, Gauge, Index, Limits, Part, Snapshot, Totals, Usage

UNKNOWN = "–"


def full(count: int | None) -> str:
    return UNKNOWN if count is None else f"{count:,}"


def signed(count: int | None) -> str:
    return UNKNOWN if count is None else f"{count:+,}"


def short(count: int | None) -> str:
    """At most three digits and a unit: 645, 4.9k, 371k, 12.4M."""
    if count is None:
        return UNKNOWN
    amount = abs(count)
    if amount < 1000:
        return str(count)
    scale, unit = (10**3, "k") if amount < 999_500 else (10**6, "M") if amount < 999_500_000 else (10**9, "G")
    decimals = 1 if amount < (9.95 if unit == "k" else 99.95) * scale else 0
    return f"{count / scale:.{decimals}f}".removesuffix(".0") + unit


def when(condition: object, text: str) -> str:
    """The text, or nothing."""
    return text if condition else ""


def at_least(figure: str, whole: bool) -> str:
    """Marks a figure that is only a lower bound."""
    return figure if whole or figure == UNKNOWN else "≥" + figure


def about(figure: str, sure: bool) -> str:
    """Marks a figure that is an estimate."""
    return figure if sure or figure == UNKNOWN else "~" + figure


def assumed(figure: str, is_assumed: bool) -> str:
    return figure + "?" if is_assumed and figure != UNKNOWN else figure


def size(part: Part, written: Callable[[int], str] = full) -> str:
    return about(written(part.tokens), part.basis != "estimated")


def occupancy(gauge: Gauge, limits: Limits) -> str:
    """The share of the window. While the overhead is not known, a tiny one says nothing."""
    share = percent(gauge.tokens, limits.window)
    if not gauge.whole and share in ("0%", "<1%"):
        return UNKNOWN
    return assumed(at_least(share, gauge.whole), limits.window_assumed)


def context(gauge: Gauge, written: Callable[[int], str] = full) -> str:
    """The tokens in the window, marked if they are estimated or leave out what is not logged."""
    return (
        about(written(gauge.tokens), gauge.measured)
        if gauge.whole
        else at_least(written(gauge.tokens), False)
    )


def distance(gauge: Gauge, limits: Limits) -> str:
    """The tokens left before the agent compacts."""
    if limits.compact_at is None or not gauge.whole:
        return UNKNOWN
    return assumed(short(max(0, limits.compact_at - gauge.tokens)), limits.mark_assumed)


def roughly(count: int) -> int:
    """To two significant digits, for a figure that is no better than that."""
    return round(count, min(0, 2 - len(str(count))))


def percent(part: float | None, whole: float | None) -> str:
    """Rounded, but never to 0% or 100% unless it is that."""
    if part is None or not whole:
        return UNKNOWN
    rounded = int((200 * part + whole) // (2 * whole))
    return "<1%" if part > 0 == rounded else "99%" if rounded == 100 and part < whole else f"{rounded}%"


def cached(usage: Usage | Totals | None) -> str:
    return percent(usage.cache_read_tokens, usage.prompt) if usage else UNKNOWN


def duration(ms: float | None) -> str:
    if ms is None:
        return UNKNOWN
    if ms < 59_950:
        return f"{ms / 1000:.1f}s"
    minutes, seconds = divmod(round(ms / 1000), 60)
    return f"{minutes}m{seconds:02}s" if minutes < 60 else f"{minutes // 60}h{minutes % 60:02}m"


def age(ms: float) -> str:
    """In its one largest unit."""
    seconds = max(0, int(ms // 1000))
    length, unit = next(
        one for one in ((86400, "d"), (3600, "h"), (60, "m"), (1, "s")) if max(1, seconds) >= one[0]
    )
    return f"{seconds // length}{unit}"


def clock(time: int | None, zone: tzinfo | None, form: str = "%H:%M:%S") -> str:
    return UNKNOWN if time is None else datetime.fromtimestamp(time / 1000, zone).strftime(form)


def dollars(amount: Decimal | float | None, places: int | None = None) -> str:
    """A column gives `places`, so that its figures line up."""
    if amount is None:
        return UNKNOWN
    if places is None or amount >= 99.5:
        places = 4 if amount < 0.0995 else 2
    least = 10**-places
    return f"<${least:.{places}f}" if 0 < amount < least / 2 else f"${amount:,.{places}f}"


def places_for(total: Cost | None) -> int:
    """For a column of its shares."""
    return 2 if total and (total.priced or 0) >= 1 else 4


def billed(total: Totals, in_full: bool) -> str:
    return at_least(short(total.total), in_full) if total.total else UNKNOWN


def cost(total: Cost | None, in_full: bool = True) -> str:
    if total is None or total.priced is None:
        return UNKNOWN
    return at_least(dollars(total.priced), in_full and not total.unpriced)


def own_cost(total: Cost | None, snapshot: Snapshot) -> str:
    return cost(total, snapshot.priced_in_full(total.priced if total else None))


def plural(count: int, noun: str, many: str = "") -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def folder(cwd: str | None) -> str:
    if cwd is None:
        return UNKNOWN
    home = str(Path.home())
    return "~" + cwd[len(home) :] if cwd == home or cwd.startswith((home + "/", home + "\\")) else cwd


def homes(index: Index) -> str:
    return ", ".join(folder(str(root)) for root in index.roots.values())


def step(attempt: Attempt) -> str:
    """`12.4`, and `12.4 ↻2` for its second try."""
    if attempt.kind != "reply":
        return attempt.purpose or attempt.kind
    name = ".".join(UNKNOWN if number is None else str(number) for number in (attempt.turn, attempt.step))
    return f"{name} ↻{attempt.attempt}" if attempt.attempt > 1 and attempt.step is not None else name


def retry(attempt: Attempt) -> str | None:
    return None if attempt.backoff_ms is None else f"retry in {duration(attempt.backoff_ms)}"


def branch(depth: int) -> str:
    """What stands before a child's name in a tree."""
    return "  " * (depth - 1) + when(depth, "└ ")


def bar(tokens: int, limits: Limits, width: int, signs: str = "█░┃") -> str:
    """Whole cells, with at least one for anything above nothing, and the mark."""
    filled = min(width, max(round(tokens / (limits.window or 1) * width), tokens > 0))
    cells, at = signs[0] * filled + signs[1] * (width - filled), mark_cell(limits, width)
    return cells if at is None else cells[:at] + signs[2] + cells[at + 1 :]


def mark_cell(limits: Limits, width: int) -> int | None:
    if not limits.window or not limits.compact_at or limits.compact_at > limits.window:
        return None
    return min(width - 1, limits.compact_at * width // limits.window)


def heat(tokens: int, limit: int | None) -> str:
    """The style for a window this close to where it is compacted."""
    if not limit:
        return "accent"
    return "good" if tokens < 0.75 * limit else "warn" if tokens < 0.9 * limit else "bad"
