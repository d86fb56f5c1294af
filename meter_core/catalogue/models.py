"""Windows and list prices from the data that ships with genai-prices. Nothing is fetched.

That package takes longer to import than most logs take to read, so it is imported on first use.
"""

from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING

from ..model.usage import Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider


@lru_cache(maxsize=256)
def _look_up(model: str | None) -> "tuple[Provider, ModelInfo] | None":
    # By model alone: an agent's name for a provider is whatever the user configured.
    if not model:
        return None
    from genai_prices.data_snapshot import get_snapshot

    try:
        return get_snapshot().find_provider_model(model, None, None, None)
    except LookupError:
        return None


def catalogue_window(model: str | None) -> int | None:
    found = _look_up(model)
    return found[1].context_window if found else None


@lru_cache(maxsize=4096)
def list_price(model: str | None, usage: Usage | None, time: int | None) -> Decimal | None:
    """US dollars for one request, at the prices in force at its time. None if any of that is unknown."""
    if usage is None or time is None or (found := _look_up(model)) is None:
        return None
    import genai_prices

    counts = genai_prices.Usage(
        input_tokens=usage.prompt,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
        cache_write_1h_tokens=usage.cache_write_1h_tokens or None,
    )
    provider, info = found
    when = datetime.fromtimestamp(time / 1000, UTC)
    return info.calc_price(counts, provider, genai_request_timestamp=when).total_price
