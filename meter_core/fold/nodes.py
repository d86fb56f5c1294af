"""The surface as a snapshot sees it, now or at any earlier seq, without a copy.

Each node is kept in a slot that says when it came and went. A view holds the journal of slots that were
there lately, which only grows, and the slots that have gone, in the order that they went.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from heapq import heappop, heappush, merge
from operator import attrgetter
from sys import maxsize
from typing import Literal, overload

from msgspec import Struct

from ..model.items import Node, Part
from ..model.rows import Chunk, Rows, RowsBuilder
from .sizes import Size

# What took a node out. It is `replaced` by a later form of itself, or by a header without it.
type Exit = Literal["summary", "prune", "rewind", "reasoning", "replaced"]


class Slot(Struct, gc=False):
    node: Node
    order: int  # The seq of the append that made this position. Ascends along the surface.
    came: int
    sizes: tuple[Size, ...]  # One for each part.
    went: int = maxsize
    left_by: Exit | None = None


class Past(Struct, frozen=True):
    """All that had been on the surface by `now`."""

    now: int
    journal: list[Slot]
    length: int  # The journal's, then.
    gone: Rows[Slot]
    cuts: int  # How often anything but an append had happened.

    def came_after(self, seq: int) -> Iterator[Slot]:
        """In the order that they came."""
        return merge(self.lately(seq), self._came_and_went(seq), key=by_came)

    def lately(self, seq: int) -> list[Slot]:
        """Those of them that are still there."""
        first = bisect_right(self.journal, seq, hi=self.length, key=by_came)
        return [slot for slot in self.journal[first : self.length] if slot.went > self.now]

    def went_after(self, seq: int) -> Iterator[Slot]:
        """In the order that they went."""
        return (slot for run in self._runs_after(seq) for slot in run.passing() if slot.went > seq)

    def slots(self, seq: int) -> list[Slot]:
        """Those that were there after `seq`, in order."""
        stayed = [slot for slot in self.journal[: self.length] if slot.came <= seq and slot.went > self.now]
        for run in self._runs_after(seq) if seq < self.now else ():
            if _oldest(run) <= seq:
                stayed += [slot for slot in run.rows if slot.came <= seq < slot.went]
        return sorted(stayed, key=by_order)

    def _runs_after(self, seq: int) -> Sequence[Chunk[Slot]]:
        return self.gone.chunks[self.gone.chunk_with(seq + 1, attrgetter("went")) :]

    def _came_and_went(self, seq: int) -> Iterator[Slot]:
        """A run is unpacked only when the oldest in it is due."""
        runs = sorted((_oldest(run), number, run) for number, run in enumerate(self._runs_after(seq)))
        waiting: list[tuple[int, int, int, Slot]] = []
        for oldest, number, run in runs:
            while waiting and waiting[0][0] < oldest:
                yield heappop(waiting)[-1]
            for at, slot in enumerate(run.passing()):
                if slot.came > seq:
                    heappush(waiting, (slot.came, number, at, slot))
        yield from (slot for *_, slot in sorted(waiting))


class Gone(RowsBuilder[Slot]):
    """Each chunk's oldest slot tells whether the chunk matters to a moment."""

    __slots__ = ()

    def kept_at_hand(self, rows: Sequence[Slot]) -> Iterable[int]:
        came = list(map(by_came, rows))
        return [came.index(min(came))]


def _oldest(run: Chunk[Slot]) -> int:
    return min(map(by_came, run.at_hand.values()), default=maxsize)


FEW = 256
by_came = attrgetter("came")
by_order = attrgetter("order")


class Nodes(Sequence[Node]):
    """The surface after one seq. Immutable; the nodes are gathered on first use."""

    __slots__ = ("_head", "_nodes", "_past", "_relabel", "_revisions", "_seq", "_settled_until")

    def __init__(self, past: Past, head: Past, seq: int, settled_until: int, revisions: int) -> None:
        self._past = past
        self._head = head  # The header's parts.
        self._seq = seq
        self._settled_until = settled_until
        self._revisions = revisions
        self._nodes: tuple[Node, ...] | None = None
        self._relabel: Callable[[Part], Part] | None = None

    @property
    def pasts(self) -> tuple[Past, Past]:
        """For the insights: the history of the header's parts, and that of the messages."""
        return self._head, self._past

    def at(self, seq: int) -> Nodes:
        """The surface as it was after an earlier seq."""
        return Nodes(self._past, self._head, min(seq, self._seq), self._settled_until, self._revisions)

    def parts(self, known_at: int | None = None) -> list[Part]:
        """All that is sent, the header's parts first, at their sizes as known then, or at a later seq."""
        seq = self._seq if known_at is None else min(known_at, self._past.now)
        return self._sized((*self._head.slots(self._seq), *self._past.slots(self._seq)), seq)

    def relabelled(self, relabel: Callable[[Part], Part]) -> Nodes:
        """A view whose `parts` have been through this."""
        view = self.at(self._seq)
        view._relabel = relabel
        return view

    def changes_since(self, earlier: Nodes) -> tuple[list[Part], list[Part]] | None:
        """The parts to take from another view's, and to add, to get these. None if that is not few."""
        before, after = self._newest(earlier) or self._unlike(earlier)
        if len(before) > FEW or any(slot.order < 0 for slot in (*before, *after)):  # The header's.
            return None
        return earlier._sized(before, earlier._seq), self._sized(after, self._seq)

    def _newest(self, earlier: Nodes) -> tuple[list[Slot], list[Slot]] | None:
        """If the log has only grown since, nothing but the end of each view can differ."""
        old, new, settled = earlier._past, self._past, earlier._settled_until
        if (earlier._seq, self._seq) != (old.now, new.now) or old.journal is not new.journal:
            return None
        if (old.cuts, earlier._head.cuts, earlier._revisions) != (new.cuts, self._head.cuts, self._revisions):
            return None
        if old.now > new.now or self._head.lately(settled):
            return None
        return old.lately(settled), new.lately(settled)

    def _unlike(self, other: Nodes) -> tuple[list[Slot], list[Slot]]:
        theirs, mine = ([*one._head.slots(one._seq), *one._past.slots(one._seq)] for one in (other, self))
        first, last = sorted((other._seq, self._seq))
        resized = {
            id(slot)
            for slot in mine
            for size in slot.sizes
            if size.since > first and size.at(first) is not size.at(last)
        }
        return apart(theirs, mine, resized)

    def _sized(self, slots: Iterable[Slot], seq: int) -> list[Part]:
        then = [size if size.since <= seq else size.at(seq) for slot in slots for size in slot.sizes]
        parts = [size.part.sized(size.tokens, size.basis) for size in then]
        return list(map(self._relabel, parts)) if self._relabel else parts

    def _all(self) -> tuple[Node, ...]:
        if self._nodes is None:
            self._nodes = tuple([slot.node for slot in self._past.slots(self._seq)])
        return self._nodes

    def __len__(self) -> int:
        return len(self._all())

    @overload
    def __getitem__(self, index: int) -> Node: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Node, ...]: ...
    def __getitem__(self, index: int | slice) -> Node | tuple[Node, ...]:
        return self._all()[index]

    def __iter__(self) -> Iterator[Node]:
        return iter(self._all())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Nodes) and (self._all(), self.parts()) == (other._all(), other.parts())

    def __repr__(self) -> str:
        return f"Nodes({list(self)!r})"


def apart(these: list[Slot], those: list[Slot], kept: Set[int]) -> tuple[list[Slot], list[Slot]]:
    """Each without the slots that both have, but for those whose `id` is `kept`. It only saves work."""
    shared = set(map(id, these)).intersection(map(id, those)) - kept
    return [one for one in these if id(one) not in shared], [one for one in those if id(one) not in shared]
