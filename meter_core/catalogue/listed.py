"""Reads a tariff out of the data that ships with genai-prices. Nothing is fetched.

That package takes longer to import than most logs take to read, so this module is imported on first use.
"""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import (
    ModelInfo,
    ModelPrice,
    Provider,
    StartDateConstraint,
    TieredPrices,
    TimeOfDateConstraint,
)

from .tariff import Period, Rates, Tariff, Tiers

_EPOCH = date(1970, 1, 1)
# The package has no days of the week. From this date, these providers' peak hours are Monday to Friday.
_WEEKDAY_PEAKS = {"deepseek": date(2026, 8, 17)}
_BEDROCK = re.compile(
    r"(?:^|/)((?:[a-z-]+\.)?(?:anthropic|amazon|meta|mistral|deepseek|openai|qwen)\.[a-z].*)"
)


def listed_tariff(model: str, tier: str | None) -> Tariff | None:
    found = _look_up(model)
    if found is None:
        return None
    provider, info = found
    conditions = [*(info.prices if isinstance(info.prices, list) else ()), *(info.price_variants or ())]
    limits = [getattr(one, "constraint", None) for one in conditions]
    weekdays_from = _WEEKDAY_PEAKS.get(provider.id)
    dates = {_EPOCH, *(one.start_date for one in limits if isinstance(one, StartDateConstraint))}
    times = [
        end
        for one in limits
        if isinstance(one, TimeOfDateConstraint)
        for end in (one.start_time, one.end_time)
    ]
    minutes = sorted({0, *(60 * one.hour + one.minute for one in times)})
    context = {"speed": tier, "service_tier": tier} if tier else None
    periods = []
    for day in sorted(dates | {weekdays_from or _EPOCH}):
        start = datetime.combine(day, time(), UTC)
        hours = [(at, _tiers(info.get_prices(start + timedelta(minutes=at), context))) for at in minutes]
        off_peak = min((tiers for _, tiers in hours), key=lambda tiers: tiers[0][1].input)
        periods.append(
            Period(
                int(start.timestamp() * 1000),
                tuple(hours),
                weekend=off_peak if weekdays_from and day >= weekdays_from else None,
                listed=tier is None or info.get_prices(start, context) != info.get_prices(start),
            )
        )
    return Tariff(info.id, info.context_window, tuple(periods))


def _look_up(model: str) -> tuple[Provider, ModelInfo] | None:
    """By the model's name alone: an agent's name for a provider is whatever the user configured."""
    model = model.removesuffix("[1m]")
    spellings: list[tuple[str, str | None]] = []
    if bedrock := _BEDROCK.search(model):
        spellings = [(bedrock[1], "aws"), (re.sub(r"^.*?anthropic\.|-v\d+(:\d+)?$", "", bedrock[1]), None)]
    elif "@" in model:
        spellings = [(model.rpartition("/")[2], "google")]
    elif "/" in model:
        spellings = [("/".join(model.split("/")[-2:]), "openrouter")]
    for name, provider in [*spellings, (model, None), (model.rpartition("/")[2], None)]:
        with suppress(LookupError):
            return get_snapshot().find_provider_model(name, None, provider, None)
    return None


def _tiers(prices: ModelPrice) -> Tiers:
    tiered = [one for one in vars(prices).values() if isinstance(one, TieredPrices)]
    starts = sorted({-1, *(tier.start for one in tiered for tier in one.tiers)})
    return tuple((start, _rates(prices, start)) for start in starts)


def _rates(prices: ModelPrice, above: int) -> Rates:
    def rate(name: str, otherwise: Decimal = Decimal(), per: int = 10**6) -> Decimal:
        price: Decimal | TieredPrices | None = getattr(prices, name)
        if isinstance(price, TieredPrices):
            price = next((tier.price for tier in reversed(price.tiers) if tier.start <= above), price.base)
        return otherwise if price is None else price / per

    uncached = rate("input_mtok")
    written = rate("cache_write_mtok", uncached)
    return Rates(
        input=uncached,
        output=rate("output_mtok"),
        cache_read=rate("cache_read_mtok", uncached),
        cache_write=written,
        cache_write_1h=rate("cache_write_1h_mtok", written),
        search=rate("web_searches_kcount", per=1000),
        request=rate("requests_kcount", per=1000),
    )
