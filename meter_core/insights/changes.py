"""What changed in the window: between two moments, across a compaction, or between two sessions' starts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from operator import attrgetter
from typing import Literal

from msgspec import Struct

from ..fold.history import Moment
from ..fold.nodes import Slot, apart
from ..fold.snapshot import Snapshot
from ..model.items import Part

CACHE_BLOCK = 256  # A cached prefix ends at a whole block, so up to this far before the first change.
_BEFORE_ALL = -2
_SUPERSEDABLE = ("system", "injected")


class Change(Struct, frozen=True):
    change: Literal["added", "removed", "changed"]
    part: Part  # As it is afterwards, unless it was removed.
    tokens: int  # Signed.
    earlier: Part | None = None  # The text that it changes, or supersedes.


class Compaction(Struct, frozen=True):
    """What a prune or summary did. The user's own messages come first, and then the largest."""

    summary: Part | None
    dropped: tuple[Part, ...]
    cut: tuple[Change, ...]
    kept: tuple[Part, ...]


class Start(Struct, frozen=True):
    """A session's first request."""

    prompt: int
    parts: tuple[Part, ...]
    unlogged: int


type Placed = tuple[Hashable, Part]  # With what makes a later part a new form of this one.


def changes_between(snapshot: Snapshot, start: int, end: int) -> list[Change]:
    """From the window after one seq to the window after another."""
    before, after = _slots(snapshot, start), _slots(snapshot, end)
    supersedable = {id(slot) for slot in before for part in slot.node.parts if part.kind in _SUPERSEDABLE}
    before, after = apart(before, after, supersedable)
    return _changes(_placed(snapshot, start, before), _placed(snapshot, end, after))


def changes_before(snapshot: Snapshot, index: int) -> list[Change]:
    """What the attempt at that index was sent, against the last request that was answered before it."""
    attempts = snapshot.attempts
    earlier = (attempts[at] for at in range(index - 1, -1, -1))
    last = next((row for row in earlier if row.kind == "reply" and row.outcome != "error"), None)
    return changes_between(snapshot, last.gauge.seq if last else _BEFORE_ALL, attempts[index].gauge.seq)


def compaction_of(moment: Moment, snapshot: Snapshot) -> Compaction:
    before = _placed(snapshot, moment.seq - 1, _slots(snapshot, moment.seq - 1))
    changes = changes_between(snapshot, moment.seq - 1, moment.ended)
    dropped = [one.part for one in changes if one.change == "removed"]
    cut = [one for one in changes if one.change == "changed"]
    gone = {*dropped, *(one.earlier for one in cut)}
    kept = [part for _, part in before if part not in gone and part.kind not in ("system", "schema")]
    return Compaction(
        summary=next(
            (one.part for one in changes if one.part.kind == "summary" and one.change != "removed"), None
        ),
        dropped=tuple(sorted(dropped, key=_users_first)),
        cut=tuple(sorted(cut, key=attrgetter("tokens"))),
        kept=tuple(sorted(kept, key=_users_first)),
    )


def cache_ended_at(snapshot: Snapshot, index: int) -> Part | None:
    """The part at which an attempt's cached prefix ended. None if that is in what is not logged."""
    row = snapshot.attempts[index]
    if row.usage is None or row.count is None:
        return None
    cached, end = row.usage.cache_read_tokens or 0, row.count.unlogged
    if cached < end:
        return None
    near = []
    for part in snapshot.nodes.at(row.gauge.seq).parts(row.count.seq):
        if end <= cached + CACHE_BLOCK and end + part.tokens > cached:
            near.append(part)
        end += part.tokens
    changed = {one.part.digest for one in changes_before(snapshot, index) if one.change != "removed"}
    return next((part for part in near if part.digest in changed), near[0] if near else None)


def start_of_session(snapshot: Snapshot) -> Start | None:
    """None until a reply has measured it, or if the log's start is missing."""
    row = next((row for row in snapshot.attempts if row.count), None)
    if row is None or row.count is None or snapshot.billed.start_missing:
        return None
    return Start(
        row.prompt or 0, tuple(snapshot.nodes.at(row.gauge.seq).parts(row.count.seq)), row.count.unlogged
    )


def changes_of_start(one: Start, other: Start) -> list[Change]:
    before, after = ([(_name(part), part) for part in start.parts] for start in (one, other))
    return _changes(before, after)


def _slots(snapshot: Snapshot, seq: int) -> list[Slot]:
    return [slot for past in snapshot.nodes.pasts for slot in past.slots(min(seq, past.now))]


def _placed(snapshot: Snapshot, seq: int, slots: list[Slot]) -> list[Placed]:
    """At the sizes that the next count gave, if there has been one."""
    attempts = snapshot.attempts
    later = range(attempts.bisect(seq, attrgetter("gauge.seq")), len(attempts))
    known = next((count.seq for at in later if (count := attempts[at].count)), snapshot.gauge.seq)
    placed: list[Placed] = []
    for slot in slots:
        for size in slot.sizes:
            part = size.part.sized((then := size.at(known)).tokens, then.basis)
            named = part.kind in ("system", "schema", "injected")
            placed.append((_name(part) if named else (slot.order, part.kind, part.position), part))
    return placed


def _name(part: Part) -> Hashable:
    return part.kind, part.origin, part.label if part.kind in ("schema", "injected") else ""


def _changes(before: list[Placed], after: list[Placed]) -> list[Change]:
    """Parts are paired by their record, then by their text, and what is left by what it stands for."""
    superseded = {key: part for key, part in before if part.kind in _SUPERSEDABLE}
    for same in (attrgetter("place", "position", "digest"), attrgetter("kind", "digest", "label")):
        before, after = _without(before, after, same), _without(after, before, same)
    old: dict[Hashable, list[Part]] = defaultdict(list)
    for key, part in reversed(before):
        old[key].append(part)
    changes = []
    for key, part in after:
        if old[key]:
            earlier = old[key].pop()
            changes.append(Change("changed", part, part.tokens - earlier.tokens, earlier))
        else:
            like = superseded.get(key)
            changes.append(
                Change("added", part, part.tokens, like if like and like.digest != part.digest else None)
            )
    removed = [Change("removed", part, -part.tokens) for parts in old.values() for part in parts]
    return sorted([*changes, *removed], key=lambda one: (-abs(one.tokens), one.part.place.seq))


def _without(these: list[Placed], others: list[Placed], key: Callable[[Part], Hashable]) -> list[Placed]:
    spare = Counter(key(part) for _, part in others)
    left = []
    for one in these:
        spare[name := key(one[1])] -= 1
        if spare[name] < 0:
            left.append(one)
    return left


def _users_first(part: Part) -> tuple[bool, int]:
    return part.kind != "user", part.place.seq if part.kind == "user" else -part.tokens
