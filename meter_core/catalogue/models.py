"""Models' windows, and what a request costs at list price."""

from decimal import Decimal
from functools import lru_cache

from msgspec import Struct

from ..model.usage import Usage
from .tariff import Tariff

_REGIONS = {"us": Decimal("1.1")}  # The premium for keeping inference in a region.


class Charge(Struct, frozen=True, gc=False):
    """US dollars for one request."""

    cached: Decimal  # For the start of the prompt, which was read from the cache.
    fresh: Decimal  # For the rest of it.
    other: Decimal  # Output and fees.
    whole: bool  # False if it is only a lower bound.

    @property
    def total(self) -> Decimal:
        return self.cached + self.fresh + self.other


@lru_cache(maxsize=256)
def tariff_of(model: str | None, tier: str | None = None) -> Tariff | None:
    if not model:
        return None
    from .listed import listed_tariff

    return listed_tariff(model, tier)


def catalogue_window(model: str | None) -> int | None:
    tariff = tariff_of(model, None)
    return tariff.window if tariff else None


def list_price(model: str | None, usage: Usage | None, time: int | None) -> Charge | None:
    """At the prices in force at the request's time. None if any of that is unknown."""
    if usage is None or time is None or (tariff := tariff_of(model, usage.tier)) is None:
        return None
    rates, listed = tariff.at(time, usage.prompt)
    if not listed and usage.tier == "flex":  # This tier is cheaper, so the standard price is no lower bound.
        return None
    for_an_hour = usage.cache_write_1h_tokens
    cached = (usage.cache_read_tokens or 0) * rates.cache_read
    fresh = (
        usage.uncached_input_tokens * rates.input
        + ((usage.cache_write_tokens or 0) - for_an_hour) * rates.cache_write
        + for_an_hour * rates.cache_write_1h
    )
    output = usage.output_tokens * rates.output
    if premium := _REGIONS.get(usage.region or ""):
        cached, fresh, output = cached * premium, fresh * premium, output * premium
    return Charge(cached, fresh, output + usage.searches * rates.search + rates.request, listed)
