"""The surface: the nodes that the model sees, in order.

Each node is kept in a slot that says when it came and went, so the surface at any seq can be had
without a copy. Slots go into a journal that only grows; once most of it is dead a new one begins,
which keeps a view as cheap as the nodes it shows.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from sys import maxsize
from typing import overload

from msgspec import Struct

from ..rows import Rows, RowsBuilder
from ..values import Node


class Slot(Struct, gc=False):
    node: Node
    order: int  # The seq of the append that made this position. Ascends along the surface.
    came: int
    went: int = maxsize


_order = attrgetter("order")
Journal = tuple[int, list[Slot]]  # The seq from which it applies, and its slots.


class Nodes(Sequence[Node]):
    """The surface after one seq. Immutable; the nodes are gathered on first use."""

    __slots__ = ("_cuts", "_journals", "_length", "_nodes", "_seq", "_slots")

    def __init__(self, journals: Rows[Journal], seq: int, cuts: int | None = None) -> None:
        self._journals = journals
        self._seq = seq
        self._cuts = cuts
        self._slots = journals[max(0, bisect_right(journals, seq, key=lambda journal: journal[0]) - 1)][1]
        self._length = len(self._slots)
        self._nodes: tuple[Node, ...] | None = None

    def at(self, seq: int) -> "Nodes":
        """The surface as it was after an earlier seq."""
        return Nodes(self._journals, min(seq, self._seq))

    def added_since(self, earlier: "Nodes") -> list[Node] | None:
        """The nodes appended since an earlier view, or None if anything else happened."""
        if self._cuts is None or self._cuts != earlier._cuts or self._slots is not earlier._slots:
            return None
        if self._length < earlier._length:
            return None
        return [slot.node for slot in self._slots[earlier._length : self._length]]

    def _live(self) -> list[Slot]:
        seq = self._seq
        return sorted(
            [slot for slot in self._slots[: self._length] if slot.came <= seq < slot.went], key=_order
        )

    def _all(self) -> tuple[Node, ...]:
        if self._nodes is None:
            self._nodes = tuple([slot.node for slot in self._live()])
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


class Surface:
    """`now` is the fold's clock, which ascends. It is the record's seq unless the log is damaged."""

    def __init__(self) -> None:
        self.tokens = 0
        self.heuristic_tokens = 0
        self.system: Node | None = None  # The last system prompt that is not empty.
        self._live: list[Slot] = []
        self._by_seq: dict[int, Slot] = {}
        self._systems: list[Slot] = []
        self._attached: set[int] = set()
        self._journal: list[Slot] = []
        self._journals = RowsBuilder[Journal]()
        self._journals.append((-1, self._journal))
        self._cuts = 0

    def view(self, now: int) -> Nodes:
        return Nodes(self._journals.view(), now, self._cuts)

    def get(self, seq: int) -> Node | None:
        slot = self._by_seq.get(seq)
        return slot.node if slot else None

    def first_message(self, default: int) -> int:
        return next((slot.node.seq for slot in self._live if not slot.node.is_system), default)

    def holds(self, start: int, end: int) -> bool:
        first, last = self._by_seq.get(start), self._by_seq.get(end)
        return first is not None and last is not None and first.order <= last.order

    def append(self, node: Node, now: int) -> None:
        slot = Slot(node, now, now)
        self._live.append(slot)
        self._enter(slot)

    def replace(self, start: int, end: int, node: Node, now: int) -> list[Node]:
        """Returns what it removed. An end that was lost to damage is where it would have been appended."""
        low, high = (self._by_seq[seq].order if seq in self._by_seq else seq for seq in (start, end))
        low, high = min(low, high, now), min(max(low, high), now)
        first, last = bisect_left(self._live, low, key=_order), bisect_right(self._live, high, key=_order)
        removed = [slot.node for slot in self._live[first:last]]
        self._splice(first, last, [Slot(node, low, now)], now)
        return removed

    def keep_only(self, seqs: frozenset[int], now: int) -> None:
        kept = [Slot(slot.node, slot.order, now) for slot in self._live if slot.node.seq in seqs]
        self._splice(0, len(self._live), kept, now)

    def restore(self, seq: int, now: int) -> None:
        past = [Slot(slot.node, slot.order, now) for slot in self.view(now).at(seq)._live()]
        self._splice(0, len(self._live), past, now)

    def reprice(self, price: Callable[[Node], Node], now: int) -> None:
        for seq in list(self._attached):
            node = self._by_seq[seq].node
            if (repriced := price(node)).tokens != node.tokens:
                self.replace(seq, seq, repriced, now)

    def _splice(self, first: int, last: int, slots: list[Slot], now: int) -> None:
        for slot in self._live[first:last]:
            self._leave(slot, now)
        self._live[first:last] = slots
        for slot in slots:
            self._enter(slot)
        self._cuts += 1
        if len(self._journal) > 2 * len(self._live) + 64:
            self._journal = self._live.copy()
            self._journals.append((now, self._journal))

    def _enter(self, slot: Slot) -> None:
        node = slot.node
        self._journal.append(slot)
        self._by_seq[node.seq] = slot
        self.tokens += node.tokens
        self.heuristic_tokens += node.heuristic_tokens
        if node.attachments:
            self._attached.add(node.seq)
        if node.is_system and node.tokens:
            self._systems.insert(bisect_left(self._systems, slot.order, key=_order), slot)
            self.system = self._systems[-1].node

    def _leave(self, slot: Slot, now: int) -> None:
        node = slot.node
        slot.went = now
        self._by_seq.pop(node.seq, None)
        self._attached.discard(node.seq)
        self.tokens -= node.tokens
        self.heuristic_tokens -= node.heuristic_tokens
        if node.is_system and node.tokens:
            del self._systems[bisect_left(self._systems, slot.order, key=_order)]
            self.system = self._systems[-1].node if self._systems else None
