"""A model's prices over time, as plain values."""

from bisect import bisect_left, bisect_right
from decimal import Decimal
from operator import attrgetter, itemgetter

from msgspec import Struct

DAY_MS, MINUTE_MS = 86_400_000, 60_000
_first = itemgetter(0)


class Rates(Struct, frozen=True):
    """US dollars for one of each."""

    input: Decimal
    output: Decimal
    cache_read: Decimal
    cache_write: Decimal
    cache_write_1h: Decimal
    search: Decimal = Decimal()
    request: Decimal = Decimal()


type Tiers = tuple[tuple[int, Rates], ...]  # Each holds for prompts above its size.


class Period(Struct, frozen=True):
    since: int
    hours: tuple[tuple[int, Tiers], ...]  # Each holds from its minute of the day, in UTC.
    weekend: Tiers | None = None  # If it holds all day.
    listed: bool = True  # False if the tier that was asked for has no price, and these are the standard ones.


class Tariff(Struct, frozen=True):
    name: str  # The catalogue's own for the model.
    window: int | None
    periods: tuple[Period, ...]

    def at(self, time: int, prompt: int) -> tuple[Rates, bool]:
        """The rates for a request, and whether they are its tier's own."""
        period = self.periods[bisect_right(self.periods, time, key=attrgetter("since")) - 1]
        day, minute = time // DAY_MS, time % DAY_MS // MINUTE_MS
        if period.weekend and (day + 3) % 7 >= 5:  # The epoch began on a Thursday.
            tiers = period.weekend
        else:
            tiers = period.hours[bisect_right(period.hours, minute, key=_first) - 1][1]
        return tiers[bisect_left(tiers, prompt, key=_first) - 1][1], period.listed
