"""What each part has cost: its size times the requests that carried it, at what those requests really paid.

A request pays one rate for the start of its prompt, which was cached, and another for the rest. So every
part in the window accrues the rate of the larger side, and only the parts on the smaller side are visited.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from heapq import merge
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from ..fold.history import Attempt, Count, MissCause
from ..fold.nodes import Slot
from ..fold.sizes import Size
from ..fold.snapshot import Snapshot
from ..model.items import Part
from .contents import UNEXPLAINED, unlogged_name
from .cost import Cost, charge_of, rates_of
from .repeats import can_repeat

ROWS_TO_A_STEP, ITEMS_TO_A_STEP = 16, 64  # About a millisecond's work.
type _Stay = tuple[int, int, int, int]  # A slot's order, coming and seq, and the index of a part in it.


class Carry(Struct, gc=False):
    """One part's account. It is complete up to the request numbered `since`."""

    size: Size
    tokens: int
    since: int
    rates: float  # The sum of the accruing rates at that point.
    repeat: bool
    requests: int = 0
    carried: int = 0
    usd: float = 0.0


class Item(Struct, frozen=True, gc=False):
    """One stay of a part in the window."""

    part: Part
    requests: int
    carried_tokens: int
    usd: float
    in_window: bool
    repeat: bool  # The same text was in the window when it came.


class _Queue:
    """Slots in the order of when something befell them."""

    def __init__(self, each: Iterable[Iterator[Slot]], when: Callable[[Slot], int]) -> None:
        self._when = when
        self._slots = merge(*each, key=when)
        self._next = next(self._slots, None)

    def until(self, seq: int) -> Iterator[Slot]:
        while (slot := self._next) is not None and self._when(slot) <= seq:
            self._next = next(self._slots, None)
            yield slot


class Carrying:
    """Shown a later snapshot of its session, it adds only the new requests."""

    def __init__(self) -> None:
        self.closed: list[Item] = []
        self.others: dict[str, tuple[int, float]] = {}  # Tokens and dollars that belong to no part.
        self.missed: dict[MissCause, list[tuple[Attempt, float]]] = defaultdict(list)  # With what each cost.
        self.cost = Cost()
        self.requests = 0
        self._open: dict[_Stay, Carry] = {}
        self._texts: Counter[int] = Counter()
        self._tokens = 0
        self._rates = 0.0
        self._done = 0
        self._last: Attempt | None = None
        self._seq = self._counted = -2  # When the last request was sent, and when it was counted.
        self._revisions = 0
        self._summarised = False  # Just before that request.

    def continues(self, snapshot: Snapshot) -> bool:
        """False if what it has seen has since been read again, or revised."""
        attempts = snapshot.attempts
        return self._done <= len(attempts) and (self._last is None or attempts[self._done - 1] == self._last)

    def read(self, snapshot: Snapshot, until: int) -> Iterator[None]:
        """Takes the attempts up to that index, in short steps."""
        pasts = snapshot.nodes.pasts
        coming = _Queue([past.came_after(self._seq) for past in pasts], attrgetter("came"))
        going = _Queue([past.went_after(self._seq) for past in pasts], attrgetter("went"))
        for row in snapshot.attempts.passing(self._done, until):
            if row.count is not None and row.gauge.seq >= self._seq:
                yield from self._move_to(row.gauge.seq, row.count, coming, going)
            if row.billed:
                self._charge(row)
            self._done, self._last = self._done + 1, row
            if not self._done % ROWS_TO_A_STEP:
                yield

    def open_items(self) -> Iterator[Item]:
        return (self._item(carry, in_window=True) for carry in self._open.values())

    def fork(self) -> Carrying:
        """A copy to take the newest attempts into, which may yet be revised."""
        other = copy(self)
        other.closed, other.others = [], dict(self.others)
        other.missed = defaultdict(list, {cause: list(rows) for cause, rows in self.missed.items()})
        other._texts = self._texts.copy()
        other._open = {stay: replace(carry) for stay, carry in self._open.items()}
        return other

    def _move_to(self, seq: int, count: Count, coming: _Queue, going: _Queue) -> Iterator[None]:
        out_of_order = self._summarised = False
        for number, slot in enumerate(going.until(seq), 1):
            if not number % ITEMS_TO_A_STEP:
                yield
            self._summarised |= slot.left_by == "summary"
            for at, size in enumerate(slot.sizes):
                if carry := self._open.pop((slot.order, slot.came, slot.node.seq, at), None):
                    self._tokens -= carry.tokens
                    self._texts[size.part.digest] -= 1
                    if not self._texts[size.part.digest]:
                        del self._texts[size.part.digest]
                    self.closed.append(self._item(carry, in_window=False))
        if count.revisions != self._revisions:
            for carry in self._open.values():
                self._settle(carry)
                tokens = carry.size.at(count.seq).tokens
                self._tokens, carry.tokens = self._tokens + tokens - carry.tokens, tokens
        for slot in coming.until(seq):
            if slot.went > seq:
                out_of_order |= slot.order != slot.came
                for at, size in enumerate(slot.sizes):
                    part = size.part
                    repeat = can_repeat(part) and self._texts[part.digest] > 0 and slot.order == slot.came
                    self._texts[part.digest] += 1
                    self._open[slot.order, slot.came, slot.node.seq, at] = carry = Carry(
                        size, size.at(count.seq).tokens, self.requests, self._rates, repeat
                    )
                    self._tokens += carry.tokens
        if out_of_order:
            self._open = dict(sorted(self._open.items(), key=lambda pair: pair[0][0]))
        self._seq, self._counted, self._revisions = seq, count.seq, count.revisions

    def _charge(self, row: Attempt) -> None:
        usage, charge = row.usage, charge_of(row)
        self.cost += Cost(charge.total if charge else None, int(not (charge and charge.whole)))
        if usage is None:
            return
        cached = usage.cache_read_tokens or 0
        for_cached, for_fresh = (float(charge.cached), float(charge.fresh)) if charge else (0.0, 0.0)
        fresh_rate = for_fresh / max(1, usage.prompt - cached)
        cached_rate = for_cached / cached if cached else read_rate(row)
        if row.cache_miss and not self._summarised:  # A summary would have cost that miss anyway.
            self.missed[row.cache_miss.cause].append(
                (row, row.cache_miss.tokens * (fresh_rate - cached_rate))
            )
        if row.count is None:
            self._add_other(_OUTSIDE[row.kind], usage.prompt, for_cached + for_fresh)
            return
        prompt, unlogged = row.prompt or 0, row.count.unlogged
        spent = self._charge_parts(min(cached, prompt) - unlogged, cached_rate, fresh_rate)
        for_unlogged = min(cached, unlogged) * cached_rate + max(0, unlogged - cached) * fresh_rate
        self._add_other(unlogged_name(row.gauge), unlogged, for_unlogged)
        rest = usage.prompt - unlogged - self._tokens
        self._add_other(UNEXPLAINED, rest, for_cached + for_fresh - for_unlogged - spent)

    def _charge_parts(self, cached: int, cached_rate: float, fresh_rate: float) -> float:
        """The first `cached` tokens of the parts were read from the cache. Returns what they all cost."""
        cached = min(max(0, cached), self._tokens)
        fresh = self._tokens - cached
        carries: Iterable[Carry]
        if cached >= fresh:
            accruing, more, left, carries = (
                cached_rate,
                fresh_rate - cached_rate,
                fresh,
                reversed(self._open.values()),
            )
        else:
            accruing, more, left, carries = fresh_rate, cached_rate - fresh_rate, cached, self._open.values()
        self.requests += 1
        self._rates += accruing
        for carry in carries:
            if left <= 0:
                break
            carry.usd += min(left, carry.tokens) * more
            left -= carry.tokens
        return cached * cached_rate + fresh * fresh_rate

    def _add_other(self, name: str, tokens: int, usd: float) -> None:
        if tokens:
            old_tokens, old_usd = self.others.get(name, (0, 0.0))
            self.others[name] = (old_tokens + tokens, old_usd + usd)

    def _settle(self, carry: Carry) -> None:
        carry.requests += self.requests - carry.since
        carry.carried += carry.tokens * (self.requests - carry.since)
        carry.usd += carry.tokens * (self._rates - carry.rates)
        carry.since, carry.rates = self.requests, self._rates

    def _item(self, carry: Carry, in_window: bool) -> Item:
        self._settle(carry)
        part = carry.size.part.sized(carry.tokens, carry.size.at(self._counted).basis)
        return Item(part, carry.requests, carry.carried, carry.usd, in_window, carry.repeat)


_OUTSIDE = {
    "summary": "summary calls",
    "side": "calls outside the window",
    "reply": "requests with no reading of the window",
}


def read_rate(row: Attempt) -> float:
    """What a token read from the cache would have cost."""
    rates = rates_of(row)
    return float(rates.cache_read) if rates else 0.0
