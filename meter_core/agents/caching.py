"""How long providers keep a prompt in their cache."""

from ..model.usage import Usage

FIVE_MINUTES_MS, HOUR_MS = 5 * 60_000, 60 * 60_000  # Anthropic's two.
WRITTEN_CACHE_MS = 30 * 60_000  # OpenAI's, for the models that bill for writing to the cache.


def lifetime(model: str, usage: Usage | None, last: int | None) -> int | None:
    """A request that writes nothing to the cache does not show its lifetime, and keeps the last."""
    if usage is None or not usage.cache_write_tokens:
        return last
    if "claude" in model:
        return HOUR_MS if usage.cache_write_1h_tokens else FIVE_MINUTES_MS
    return WRITTEN_CACHE_MS if "gpt-" in model else None
