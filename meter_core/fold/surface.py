"""The surface: the nodes that the model sees, in order. Each change costs only what it changes."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Container, Iterable
from itertools import takewhile
from sys import maxsize

from ..model.items import Node
from .nodes import Exit, Gone, Past, Slot, by_came, by_order
from .sizes import Size, Sizes


class Surface:
    """`now` is the fold's clock, which ascends. It is the record's seq unless the log is damaged."""

    def __init__(self, sizes: Sizes) -> None:
        self.tokens = 0
        self.heuristic_tokens = 0
        self.system: Slot | None = None  # The last system prompt that is not empty.
        self._sizes = sizes
        self._live: list[Slot] = []
        self._by_seq: dict[int, Slot] = {}  # In the order that they came.
        self._systems: list[Slot] = []
        self._attached: set[int] = set()
        self._journal: list[Slot] = []
        self._gone = Gone()
        # When a slot went and came, for each that is older than all that went after it.
        self._reach: list[tuple[int, int]] = []
        self._cuts = 0

    def view(self, now: int) -> Past:
        return Past(now, self._journal, len(self._journal), self._gone.view(), self._cuts)

    def pack(self) -> None:
        self._gone.pack()

    def sizes_of(self, seq: int) -> tuple[Size, ...]:
        slot = self._by_seq.get(seq)
        return slot.sizes if slot else ()

    def get(self, seq: int) -> Node | None:
        slot = self._by_seq.get(seq)
        return slot.node if slot else None

    def first_message(self, default: int) -> int:
        return next((slot.node.seq for slot in self._live if not slot.node.is_system), default)

    def holds(self, start: int, end: int) -> bool:
        first, last = self._by_seq.get(start), self._by_seq.get(end)
        return first is not None and last is not None and first.order <= last.order

    def append(self, node: Node, now: int, order: int | None = None) -> None:
        slot = Slot(node, now if order is None else order, now, self._sizes.enter(node, now))
        self._live.append(slot)
        self._enter(slot)

    def replace(self, start: int, end: int, node: Node, by: Exit, now: int) -> list[Node]:
        """Returns what it removed. An end that was lost to damage is where it would have been appended."""
        low, high = (self._by_seq[seq].order if seq in self._by_seq else seq for seq in (start, end))
        low, high = min(low, high, now), min(max(low, high), now)
        old = self._live[
            bisect_left(self._live, low, key=by_order) : bisect_right(self._live, high, key=by_order)
        ]
        self._cut(old, by, now)
        self._insert(Slot(node, low, now, self._sizes.enter(node, now)))
        return [slot.node for slot in old]

    def keep_only(self, seqs: Container[int], by: Exit, now: int) -> None:
        self._cut([slot for slot in self._live if slot.node.seq not in seqs], by, now)

    def drop(self, seqs: Iterable[int], by: Exit, now: int) -> list[Node]:
        """Returns those that were there."""
        old = [self._by_seq[seq] for seq in seqs if seq in self._by_seq]
        if old:
            self._cut(old, by, now)
        return [slot.node for slot in old]

    def restore(self, seq: int, now: int) -> None:
        """Goes back to what it was after `seq`."""
        later = list(takewhile(lambda slot: slot.came > seq, reversed(self._by_seq.values())))
        at = bisect_right(self._reach, (seq, maxsize))
        if at == len(self._reach) or self._reach[at][1] > seq:  # All that was there then still is.
            self._cut(later, "rewind", now)
            return
        then = {slot.node.seq: slot for slot in self.view(now).slots(seq)}
        back = [slot for key, slot in then.items() if key not in self._by_seq]
        self._cut([slot for slot in later if slot.node.seq not in then], "rewind", now)
        for slot in back:
            self._insert(Slot(slot.node, slot.order, now, self._sizes.bring_back(slot.sizes)))

    def reattach(self, node: Node, now: int) -> None:
        """The same node, with other prices for its attachments."""
        self.replace(node.seq, node.seq, node, "replaced", now)

    def reprice(self, price: Callable[[Node], Node], now: int) -> None:
        for seq in sorted(self._attached):
            node = self._by_seq[seq].node
            if (repriced := price(node)).tokens != node.tokens:
                self.reattach(repriced, now)

    def _cut(self, old: list[Slot], by: Exit, now: int) -> None:
        if old:
            self._leave(old, by, now)
            orders = list(map(by_order, old))
            first = bisect_left(self._live, min(orders), key=by_order)
            last = bisect_right(self._live, max(orders), key=by_order)
            self._live[first:last] = [slot for slot in self._live[first:last] if slot.went > now]
            oldest = min(map(by_came, old))
            while self._reach and self._reach[-1][1] >= oldest:
                self._reach.pop()
            self._reach.append((now, oldest))
        self._cuts += 1
        if len(self._journal) > 2 * len(self._live) + 64:  # Most of it is dead, and would slow each view.
            self._journal = sorted(self._live, key=by_came)

    def _insert(self, slot: Slot) -> None:
        insort(self._live, slot, key=by_order)
        self._enter(slot)

    def _enter(self, slot: Slot) -> None:
        node = slot.node
        self._journal.append(slot)
        self._by_seq[node.seq] = slot
        self.tokens += node.tokens
        self.heuristic_tokens += node.heuristic_tokens
        if node.attachments:
            self._attached.add(node.seq)
        if node.is_system and node.tokens:
            insort(self._systems, slot, key=by_order)
            self.system = self._systems[-1]

    def _leave(self, slots: list[Slot], by: Exit, now: int) -> None:
        self._sizes.remove([size for slot in slots for size in slot.sizes], exactly=by == "reasoning")
        self._gone.extend(slots)
        for slot in slots:
            node = slot.node
            slot.went, slot.left_by = now, by
            self._by_seq.pop(node.seq, None)
            self.tokens -= node.tokens
            self.heuristic_tokens -= node.heuristic_tokens
            if node.attachments:
                self._attached.discard(node.seq)
            if node.is_system and node.tokens:
                del self._systems[bisect_left(self._systems, slot.order, key=by_order)]
                self.system = self._systems[-1] if self._systems else None
