"""What to change, ranked by what it would save."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ..fold.history import Attempt, MissCause
from ..fold.snapshot import Snapshot
from .carrying import Carrying, Item
from .cost import Cost
from .forecast import forecast
from .outlook import CompactNow
from .sources import SourceKey, source_of
from .uses import Uses

type FindingKind = Literal["unused-tools", "repeat", "large", "cache", "compact-now"]
type _Suspect = tuple[FindingKind, str]
MOST, MOST_ALIKE = 5, 3
LEAST_SHARE, LEAST_TOKENS = 0.02, 20_000  # A finding saves this much of the bill, and this many tokens.
LONG = 10  # Requests. Before that, "never" and "long" mean little.
LARGE = 5000
FILLED = 100_000
HORIZON = 30  # The steps that a session is taken to go on for.

_MISSES: dict[MissCause, tuple[str, str]] = {
    "idle": ("after a pause", "Answer before the cache expires, or compact before a long pause."),
    "model": (
        "after a change of model",
        "Change models at the start of a session, or just after a compaction.",
    ),
    "tools": ("after the tools changed", "Connect servers and load tools before the work starts."),
    "system": ("after the system prompt changed", "Leave it as it is during a session."),
    "config": ("after a setting changed", "Set the effort and the like at the start of a session."),
}
_NARROWER = {
    "file": "Have the agent read only the lines that it needs, or search the file.",
    "command": "Quieten the command, or send its output to a file and search that.",
}
_REPEATS = {
    "user": "Refer to it, rather than send it again.",
    "injected": "Find the hook or setting that makes the client add it again.",
}
_ASKED_AGAIN = "Tell the agent that it still has this, or find what makes it ask again."
_LESS = "Ask for less at a time, or hand this work to a subagent."


class Finding(Struct, frozen=True):
    kind: FindingKind
    tokens: int  # That would not have been billed; for a cache miss, not at the full price.
    usd: float | None
    wording: str  # With {} for the subject.
    subject: str  # The only log text in it.
    advice: str
    items: tuple[Item, ...] = ()  # The evidence.
    attempts: tuple[Attempt, ...] = ()

    @property
    def text(self) -> str:
        return self.wording.replace("{}", self.subject)


class Waste:
    """Keeps the items that a finding could rest on."""

    def __init__(self) -> None:
        self._offered: list[Item] = []
        self._suspects: dict[_Suspect, list[Item]] = defaultdict(list)

    def add(self, items: Sequence[Item]) -> None:
        self._offered += filter(_is_offered, items)
        for item in items:
            if key := _suspect(item):
                self._suspects[key].append(item)

    def findings(self, rest: Waste, carrying: Carrying, uses: Uses) -> Iterator[Finding]:
        yield from _unused([*self._offered, *rest._offered], uses, carrying.requests)
        suspects = self._suspects | {
            key: self._suspects.get(key, []) + more for key, more in rest._suspects.items()
        }
        for kind, describe in (("repeat", _repeated), ("large", _large)):
            groups = [group for key, group in suspects.items() if key[0] == kind]
            yield from map(describe, nlargest(MOST_ALIKE, groups, key=lambda group: sum(map(_worth, group))))
        for cause, (why, advice) in _MISSES.items():
            if missed := carrying.missed.get(cause):
                tokens = sum(row.cache_miss.tokens for row, _ in missed if row.cache_miss)
                times = f", in {len(missed)} misses" if len(missed) > 1 else ""
                wording, rows = (
                    f"{tokens:,} tokens were billed again {why}{times}",
                    tuple(row for row, _ in missed),
                )
                yield Finding(
                    "cache", tokens, sum(usd for _, usd in missed), wording, "", advice, attempts=rows
                )


def ranked(findings: Iterable[Finding], carried: int, cost: Cost) -> tuple[Finding, ...]:
    large = [one for one in findings if one.tokens >= LEAST_TOKENS]
    if cost.priced is None:
        large = [replace(one, usd=None) for one in large if one.tokens >= LEAST_SHARE * carried]
    else:
        large = [one for one in large if (one.usd or 0) >= LEAST_SHARE * float(cost.priced)]
    return tuple(nlargest(MOST, large, key=lambda one: (one.usd or 0, one.tokens)))


def _worth(item: Item) -> float:
    return item.usd or item.carried_tokens / 10**12


def _is_offered(item: Item) -> bool:
    """Whether it is there only so that something can be called."""
    origin = item.part.origin
    return (
        item.part.kind in ("schema", "injected")
        and origin is not None
        and origin.kind in ("tool", "mcp", "skill")
    )


def _suspect(item: Item) -> _Suspect | None:
    """The large reads of one file make one finding."""
    part = item.part
    if item.repeat:
        return "repeat", part.label
    if part.kind != "result" or part.tokens < LARGE or item.requests < LONG:
        return None
    kind, name = source_of(part)
    return "large", name if kind == "file" else part.label


def _repeated(copies: list[Item]) -> Finding:
    times = "once more" if len(copies) == 1 else f"{len(copies)} more times"
    advice = _REPEATS.get(copies[0].part.kind, _ASKED_AGAIN)
    return _of_items("repeat", copies, f"{{}} came {times} with the same text", copies[0].part.title, advice)


def _large(items: list[Item]) -> Finding:
    part, tokens = items[0].part, sum([item.part.tokens for item in items])
    if len(items) == 1:
        wording = f"{{}} put {tokens:,} tokens on {items[0].requests:,} requests"
    else:
        wording = f"{{}} came in {len(items)} results: {tokens:,} tokens in all"
    kind, name = source_of(part)
    return _of_items(
        "large", items, wording, name if kind == "file" else part.title, _NARROWER.get(kind, _LESS)
    )


def _of_items(kind: FindingKind, items: list[Item], wording: str, subject: str, advice: str) -> Finding:
    tokens, usd = sum([item.carried_tokens for item in items]), sum([item.usd for item in items])
    return Finding(
        kind, tokens, usd, wording, subject, advice, tuple(sorted(items, key=_worth, reverse=True))
    )


def _unused(offered: list[Item], uses: Uses, requests: int) -> Iterator[Finding]:
    stays: dict[SourceKey, list[Item]] = defaultdict(list)
    for item in offered:
        if not uses[key := source_of(item.part)]:
            stays[key].append(item)
    groups: dict[SourceKey, list[Item]] = defaultdict(list)
    for key, items in stays.items():
        turned_off = not any(item.in_window for item in items) and items[0].part.kind == "schema"
        if _requests(items) >= LONG and not turned_off:
            groups[key if key[0] == "mcp" else (key[0], "")] += items
    for (kind, server), items in groups.items():
        sizes = {(item.part.kind, item.part.label): item.part.tokens for item in items}
        carried_by = "every request" if (count := _requests(items)) == requests else f"{count:,} requests"
        if kind == "mcp":
            wording, advice = "The MCP server {} was never called", "Turn it off for this project"
        else:
            verb = "called" if kind == "tool" else "used"
            wording = (
                f"1 {kind} was never {verb}" if len(sizes) == 1 else f"{len(sizes)} {kind}s were never {verb}"
            )
            advice = f"Turn off the {kind}s that this project does not need"
        wording += f": {sum(sizes.values()):,} tokens on {carried_by}"
        advice += "." if uses.whole else ". Some subagents' calls are unknown."
        yield _of_items("unused-tools", items, wording, server, advice)


def _requests(items: list[Item]) -> int:
    """The most that carried any one of these parts, over all its stays."""
    counts = Counter[tuple[str, str]]()
    for item in items:
        counts[item.part.kind, item.part.label] += item.requests
    return max(counts.values())


def worth_compacting(snapshot: Snapshot, ahead: CompactNow | None) -> Iterator[Finding]:
    """A summary loses detail, so it is advised only for a long session whose window is well filled."""
    limits = snapshot.limits()
    if (
        ahead is None
        or snapshot.steps < HORIZON
        or ahead.tokens < min(FILLED, (limits.ceiling or FILLED) / 2)
    ):
        return
    due = forecast(snapshot.attempts, snapshot.gauge.tokens, limits.compact_at)
    steps = min(HORIZON, due.steps) if due else HORIZON
    saved = steps * (ahead.step_usd - ahead.step_usd_after) - ahead.once_usd
    wording = f"A summary now would pay for itself in {ahead.steps_to_pay:,} steps"
    advice = f"Compact at the next break in the work. The saving is for {steps} more steps."
    yield Finding("compact-now", steps * (ahead.tokens - ahead.tokens_after), saved, wording, "", advice)
