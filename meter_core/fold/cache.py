"""Cache misses: a reply whose cache reads fall clearly short of what it shared with the last request."""

from collections.abc import Iterator

from ..model.items import Header, Node
from ..model.usage import Usage
from .history import Attempt, CacheMiss, MissCause, MomentKind, elapsed

LEAST_MISS = 1024  # Providers cache in blocks, and some nothing shorter than this.
IDLE_MS = 5 * 60_000  # The shortest time that any of the providers keeps a prefix.

Change = tuple[MomentKind, str]
CAUSES: tuple[MissCause, ...] = ("model", "tools", "system", "summary", "prune", "offload", "config")


def cache_reads(usage: Usage) -> int | None:
    """A provider that reports cache writes can leave out reads of zero."""
    return 0 if usage.cache_read_tokens is None and usage.cache_write_tokens else usage.cache_read_tokens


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


class CacheWatch:
    def __init__(self) -> None:
        self.changes: dict[str, str] = {}  # To the surface, since the last request with usage.
        self._caching: set[str | None] = set()  # Providers that have been seen to cache.

    def saw_caching(self, provider: str | None) -> None:
        self._caching.add(provider)

    def miss(
        self,
        previous: Attempt,
        header: Header | None,
        prompt: int,
        cached: int,
        added: tuple[Node, ...],
        started: int | None,
    ) -> CacheMiss | None:
        shared = min(previous.prompt or 0, prompt)
        if shared - cached < LEAST_MISS:
            return None
        if self.changes:
            # The history was cut, so the prompt's size hides how much of it is new.
            shared = min(shared, prompt - sum(node.tokens for node in added))
            if shared - cached < LEAST_MISS:
                return None
        changes = self.changes | dict[str, str](header_changes(previous.gauge.header, header))
        for cause in CAUSES:
            if cause in changes:
                return CacheMiss(cause, shared - cached, changes[cause])
        if previous.provider not in self._caching:
            return None  # Zeros from a provider that may have no cache prove nothing.
        pause = elapsed(previous.ended, started) or 0
        if pause >= IDLE_MS:
            return CacheMiss("idle", shared - cached, f"{pause // 60_000} min since the last request")
        return CacheMiss("unexplained", shared - cached, changes.get("rewind", "nothing in the log changed"))
