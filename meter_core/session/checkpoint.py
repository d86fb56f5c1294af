"""Keeps a session's feeder on disk, so that its log is folded only once. It is never a source of truth."""

import time
from collections.abc import Iterator

from ..agents.agent import agent_named
from ..agents.home import Layout
from ..errors import LogError
from ..options import OptionNames
from ..sources.cache import Cache
from .feeder import Feeder

LEAST_BYTES = 50_000  # A smaller log is folded sooner than a checkpoint is looked for.


class Checkpoint:
    def __init__(self, folder: str, agent: str, layout: Layout, options: OptionNames) -> None:
        self._cache = Cache(folder)
        self._agent = agent
        self._layout = layout
        # All that the fold depends on, besides the log and the code.
        given = sorted((name, value) for name, value in options.items() if value and name != "fork")
        self._key = (layout.segments[-1].source, given, agent_named(agent).home.root(), time.timezone)

    def restore(self, fresh: Feeder) -> Feeder | None:
        """The feeder as it was saved, if all that it had read is still the same."""
        try:
            if self._layout.size < LEAST_BYTES or (data := self._cache.load(self._key)) is None:
                return None
            from .freezing import thaw

            feeder = thaw(data, self._agent, fresh.pipeline)
            return feeder if feeder.layout == self._layout and feeder.resume() else None
        except Exception:  # Whatever is wrong with it, it may cost only time.
            return None

    def saving(self, feeder: Feeder) -> Iterator[None]:
        from .freezing import Pieces, freeze

        pieces: Pieces = []
        try:
            if self._layout.size >= LEAST_BYTES:
                yield from freeze(feeder, pieces)
                self._cache.store(self._key, self._layout.segments[-1].source.path, pieces)
        except (LogError, RecursionError):
            return  # The log has gone, or its history is too tangled to be stored.
