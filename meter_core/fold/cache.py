"""Cache misses: a reply whose cache reads fall clearly short of what it shared with the last request."""

from collections.abc import Iterator

from ..model.items import LABEL, Header
from ..model.rules import Rules
from ..model.usage import Usage
from .history import Attempt, CacheMiss, MissCause, MomentKind, elapsed

LEAST_MISS = 1024  # Providers cache in blocks, and some nothing shorter than this.
NOISE_PERCENT = 5
SHORTEST_LIFE_MS = 5 * 60_000  # Of a prefix, at any of the providers.
_STATED: dict[str, MissCause] = {
    "model_changed": "model",
    "tools_changed": "tools",
    "system_changed": "system",
    "params_changed": "config",
}

type Change = tuple[MomentKind, str]
CAUSES: tuple[MissCause, ...] = ("model", "tools", "system", "summary", "prune", "offload", "config")


def header_changes(old: Header | None, new: Header | None) -> Iterator[Change]:
    """What differs, where both headers say."""
    if old is None or new is None or old is new:
        return
    if old.model and new.model and old.model != new.model:
        yield "model", f"{old.model} → {new.model}"
    elif old.provider and new.provider and old.provider != new.provider:
        yield "model", f"{old.provider} → {new.provider}"
    if old.tools is not None and new.tools is not None and old.tool_digests != new.tool_digests:
        was, now = _tools(old), _tools(new)
        names = [f"+{name}" for name in now if name not in was] + [
            f"−{name}" for name in was if name not in now
        ]
        names += [f"{name} changed" for name in now if was.get(name, now[name]) != now[name]]
        yield "tools", ", ".join(names) or "reordered"
    if old.system_digest != new.system_digest and (old.system or old.tools is not None):
        yield "system", "system prompt changed"
    if old.config and new.config and old.config != new.config:
        pairs = zip(old.config, new.config, strict=False)
        yield "config", ", ".join(f"{name} {was} → {now}" for (name, was), (_, now) in pairs if was != now)


def _tools(header: Header) -> dict[str, int]:
    return {part.name: digest for part, digest in zip(header.tools or (), header.tool_digests, strict=True)}


class Cache:
    def __init__(self, rules: Rules) -> None:
        self.changes: dict[str, str] = {}  # To the surface, since the last request with usage.
        self.intact = 0  # How much of the prompt stands before the reasoning that was dropped.
        self.warmed: int | None = None  # When a side call last sent the prompt, to keep it cached.
        self._noise = rules.cache_noise
        self._caching: set[str | None] = set()  # Providers that have been seen to cache.

    def reads(self, usage: Usage, provider: str | None) -> int | None:
        """A provider that is known to cache can leave out reads of zero."""
        if usage.cache_read_tokens or usage.cache_write_tokens:
            self._caching.add(provider)
        return (usage.cache_read_tokens or 0) if provider in self._caching else usage.cache_read_tokens

    def miss(
        self, previous: Attempt, row: Attempt, carried: int, cached: int | None, stated: str | None
    ) -> CacheMiss | None:
        """`carried` is the prompt less what is known to be new in it."""
        shared = min(previous.prompt or 0, carried)
        if cached is None or (tokens := shared - cached) < LEAST_MISS:
            return None
        changes = self.changes | dict[str, str](header_changes(previous.gauge.header, row.gauge.header))
        for cause in CAUSES:
            if cause in changes:
                return CacheMiss(cause, tokens, changes[cause])
        said = stated and f"the provider says {stated[:LABEL].replace('_', ' ')}"
        if said and stated in _STATED:
            return CacheMiss(_STATED[stated], tokens, said)
        # Zeros from a provider that may have no cache prove nothing, and caches trail a little for no reason.
        if previous.provider not in self._caching or tokens < max(self._noise, shared * NOISE_PERCENT // 100):
            return None
        sent = max(filter(None, (previous.started or previous.ended, self.warmed)), default=None)
        pause = elapsed(sent, row.started) or 0
        if "reasoning" in changes and cached >= self.intact * 0.9 - self._noise:
            return CacheMiss("reasoning", tokens, changes["reasoning"])
        if pause >= (previous.cache_ms or SHORTEST_LIFE_MS):
            return CacheMiss("idle", tokens, f"{pause // 60_000} min since the last request")
        return CacheMiss("unexplained", tokens, changes.get("rewind") or said or "nothing in the log changed")
