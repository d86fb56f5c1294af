"""What requests cost at list price."""

from collections.abc import Iterable, Iterator
from decimal import Decimal

from msgspec import Struct

from ..catalogue.models import Charge, list_price, list_rates
from ..catalogue.tariff import Rates
from ..fold.history import Attempt
from ..model.rows import CHUNK, Chunk, Rows


class Cost(Struct, frozen=True):
    """US dollars for the requests that have a price, and how many billed ones lack all or part of one."""

    priced: Decimal | None = None
    unpriced: int = 0

    def __add__(self, other: Cost) -> Cost:
        priced = self.priced if other.priced is None else other.priced + (self.priced or 0)
        return Cost(priced, self.unpriced + other.unpriced)


def charge_of(attempt: Attempt) -> Charge | None:
    return list_price(attempt.model, attempt.usage, attempt.started or attempt.ended, attempt.prices)


def rates_of(attempt: Attempt) -> Rates | None:
    found = list_rates(attempt.model, attempt.usage, attempt.started or attempt.ended, attempt.prices)
    return found[0] if found else None


def price_of(attempt: Attempt) -> Decimal | None:
    charge = charge_of(attempt)
    return charge.total if charge else None


def cost_of(attempts: Iterable[Attempt]) -> Cost:
    charges = [charge_of(row) for row in attempts if row.billed]
    prices = [charge.total for charge in charges if charge]
    return Cost(
        sum(prices, Decimal()) if prices else None, sum([not (charge and charge.whole) for charge in charges])
    )


class Till:
    """Sums the cost of a growing session, pricing only the attempts that are new. It is for one thread."""

    def __init__(self) -> None:
        self._runs: dict[int, tuple[Chunk[Attempt], Cost]] = {}

    def cost(self, attempts: Rows[Attempt], span: range | None = None) -> Cost:
        return sum(self.runs(attempts, span), Cost())

    def runs(self, attempts: Rows[Attempt], span: range | None = None) -> Iterator[Cost]:
        """The same in short steps."""
        span = range(len(attempts)) if span is None else span
        if len(span) < CHUNK:
            yield cost_of(attempts[span.start : span.stop])
            return
        start = 0
        for index, run in enumerate(attempts.chunks):
            first, last = max(0, span.start - start), min(run.length, span.stop - start)
            start += run.length
            if first >= last:
                continue
            if last - first < run.length:
                yield cost_of(run.rows[first:last])
                continue
            if index not in self._runs or self._runs[index][0] is not run:
                self._runs[index] = (run, cost_of(run.passing()))
            yield self._runs[index][1]
