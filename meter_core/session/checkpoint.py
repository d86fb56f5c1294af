"""Keeps a session's feeder on disk, so that its log is folded only once. It is never a source of truth."""

import time
from collections.abc import Iterator

from ..agents.agent import agent_named
from ..agents.home import Layout
from ..errors import LogError
from ..options import OptionNames
from ..sources.cache import Cache
from ..sources.files import status
from .feeder import Feeder
from .pipeline import Hooks

LEAST_BYTES = 50_000  # A smaller log is folded sooner than a checkpoint is looked for.


class Checkpoint:
    def __init__(self, folder: str, agent: str, layout: Layout, options: OptionNames) -> None:
        self._cache = Cache(folder)
        self._agent = agent
        self._layout = layout
        # All that the fold depends on, besides the log and the code.
        given = sorted((name, value) for name, value in options.items() if value)
        self._key = (layout.segments[-1].source, given, agent_named(agent).home.root(), time.timezone)

    def restore(self, fresh: Feeder, hooks: Hooks) -> Feeder:
        """The feeder as it was saved, if all that it had read is still the same. Otherwise the fresh one."""
        try:
            if not self._is_large() or (data := self._cache.load(self._key)) is None:
                return fresh
            from .freezing import thaw

            feeder = thaw(data, self._agent, fresh.pipeline.options, hooks)
            return feeder if feeder.layout == self._layout and feeder.resume() else fresh
        except Exception:  # Whatever is wrong with it, it may cost only time.
            return fresh

    def saving(self, feeder: Feeder) -> Iterator[None]:
        from .freezing import Pieces, freeze

        pieces: Pieces = []
        try:
            if self._is_large():
                yield from freeze(feeder, pieces)
                self._cache.store(self._key, self._layout.segments[-1].source.path, pieces)
        except (LogError, RecursionError):
            return  # The log has gone, or its history is too tangled to be stored.

    def _is_large(self) -> bool:
        return sum(status(one.source).st_size for one in self._layout.segments) >= LEAST_BYTES
