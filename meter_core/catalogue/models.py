"""Models' windows, and what a request costs at list price."""

from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ..model.events import UNNAMED_MODEL
from ..model.identity import Source
from ..model.settings import Prices
from ..model.usage import Usage
from ..sources.cache import Cache
from .tariff import Rates, Tariff

_caches: list[Cache] = []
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


def keep_tariffs_in(folder: str | None) -> None:
    """The catalogue takes longer to load than most logs take to read, and a session needs little of it."""
    _caches[:] = [Cache(folder)] if folder else []


@lru_cache(maxsize=256)
def tariff_of(model: str | None, tier: str | None = None) -> Tariff | None:
    if not model:
        return None
    for cache in _caches:
        if (kept := cache.load((model, tier, catalogue_file()))) is not None:
            with suppress(ValueError):
                return msgspec.json.decode(kept, type=Tariff | None)
    from .listed import listed_tariff

    tariff = listed_tariff(model, tier)
    for cache in _caches:
        file = catalogue_file()
        cache.store((model, tier, file), Source(file[0]), [msgspec.json.encode(tariff)])
    return tariff


def catalogue_file() -> tuple[str, int]:
    """Its path, and a stamp that changes when it is upgraded."""
    spec = find_spec("genai_prices")
    assert spec and spec.origin
    return spec.origin, Path(spec.origin).stat().st_ctime_ns


def catalogue_window(model: str | None) -> int | None:
    tariff = tariff_of(model, None)
    return tariff.window if tariff else None


@lru_cache(maxsize=64)
def _own_rates(prices: Prices) -> Rates:
    given = (prices.input, prices.output, prices.cache_read, prices.cache_write, prices.cache_write)
    return Rates(*(Decimal(str(prices.input if one is None else one)) / 10**6 for one in given))


def list_rates(
    model: str | None, usage: Usage | None, time: int | None, own: Prices | None = None
) -> tuple[Rates, bool] | None:
    """Those in force at the request's time, and whether they are its tier's own."""
    if own:
        return _own_rates(own), True
    if usage is None or time is None or (tariff := tariff_of(model, usage.tier)) is None:
        return None
    rates, listed = tariff.at(time, usage.prompt)
    if not listed and usage.tier == "flex":  # This tier is cheaper, so the standard price is no lower bound.
        return None
    if premium := _REGIONS.get(usage.region or ""):
        per_token = ("input", "output", "cache_read", "cache_write", "cache_write_1h")
        rates = replace(rates, **{name: getattr(rates, name) * premium for name in per_token})
    return rates, listed


@lru_cache(maxsize=1024)  # The newest attempts are priced for the bill, the audit and the screen.
def list_price(
    model: str | None, usage: Usage | None, time: int | None, own: Prices | None = None
) -> Charge | None:
    if model == UNNAMED_MODEL and usage is not None and usage.usd is not None:
        return Charge(Decimal(), Decimal(str(usage.usd)), Decimal(), whole=True)
    if usage is None or (found := list_rates(model, usage, time, own)) is None:
        return None
    (rates, listed), for_an_hour = found, usage.cache_write_1h_tokens
    fresh = (
        usage.uncached_input_tokens * rates.input
        + ((usage.cache_write_tokens or 0) - for_an_hour) * rates.cache_write
        + for_an_hour * rates.cache_write_1h
    )
    other = usage.output_tokens * rates.output + usage.searches * rates.search + rates.request
    cached = (usage.cache_read_tokens or 0) * rates.cache_read
    short = (usage.searches and not rates.search) or (not own and is_short(cached + fresh + other, usage.usd))
    return Charge(cached, fresh, other, listed and not short)


def is_short(listed: Decimal | None, clients: float | None) -> bool:
    """Whether the client's own price is clearly higher. It may know of a tier or fee that is not logged."""
    return listed is not None and clients is not None and clients > 1.02 * float(listed) + 0.0001
