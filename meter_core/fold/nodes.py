"""The surface as a snapshot sees it, now or at any earlier seq, without a copy.

Each node is kept in a slot that says when it came and went. A view holds the journal of slots that were
there lately, which only grows, and the slots that have gone, in the order that they went.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from operator import attrgetter
from sys import maxsize
from typing import overload

from msgspec import Struct

from ..model.items import Node
from ..model.rows import Rows


class Slot(Struct, gc=False):
    node: Node
    order: int  # The seq of the append that made this position. Ascends along the surface.
    came: int
    went: int = maxsize


class Past(Struct, frozen=True):
    """All that had been on the surface by `now`."""

    now: int
    journal: list[Slot]
    length: int  # The journal's, then.
    gone: Rows[Slot]
    cuts: int  # How often anything but an append had happened.


by_order = attrgetter("order")


class Nodes(Sequence[Node]):
    """The surface after one seq. Immutable; the nodes are gathered on first use."""

    __slots__ = ("_nodes", "_past", "_seq")

    def __init__(self, past: Past, seq: int) -> None:
        self._past = past
        self._seq = seq
        self._nodes: tuple[Node, ...] | None = None

    def at(self, seq: int) -> "Nodes":
        """The surface as it was after an earlier seq."""
        return Nodes(self._past, min(seq, self._seq))

    def added_since(self, earlier: "Nodes") -> list[Node] | None:
        """The nodes appended since an earlier view, or None if anything else happened."""
        old, new = earlier._past, self._past
        if (earlier._seq, self._seq) != (old.now, new.now) or old.cuts != new.cuts:
            return None
        if old.journal is not new.journal or old.length > new.length:
            return None
        return [slot.node for slot in new.journal[old.length : new.length]]

    def slots(self) -> list[Slot]:
        past, seq = self._past, self._seq
        stayed = [slot for slot in past.journal[: past.length] if slot.came <= seq and slot.went > past.now]
        if seq < past.now:
            left = past.gone[bisect_right(past.gone, seq, key=attrgetter("went")) :]
            stayed += [slot for slot in left if slot.came <= seq]
        return sorted(stayed, key=by_order)

    def _all(self) -> tuple[Node, ...]:
        if self._nodes is None:
            self._nodes = tuple([slot.node for slot in self.slots()])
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
        return isinstance(other, Nodes) and self._all() == other._all()

    def __repr__(self) -> str:
        return f"Nodes({list(self)!r})"
