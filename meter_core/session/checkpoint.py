"""Keeps a session's feeder on disk, so that its log is folded only once. It is never a source of truth."""

import time
from collections.abc import Iterator
from contextlib import suppress
from sys import maxsize

from ..agents.agent import agent_named, is_held
from ..agents.home import Layout
from ..catalogue.models import catalogue_file
from ..errors import LogError
from ..options import OptionNames
from ..sources.cache import Cache
from .feeder import Feeder
from .pipeline import Hooks

LEAST_BYTES = 50_000  # A smaller log is folded sooner than a checkpoint is looked for.
WORTH_SAVING = 1000  # Records.
# The log has gone, or its history is too tangled to be stored.
_UNSTORABLE = (LogError, RecursionError)


def sweep(folder: str) -> None:
    """Removes those whose session has gone."""
    Cache(folder, is_held).sweep()


class Checkpoint:
    """A read that stops short of the log's end keeps one from a little before its stop.

    There is room for two of those in each doubling of the seq, and it goes on from the latest that fits.
    """

    def __init__(self, folder: str, agent: str, layout: Layout, options: OptionNames, hooks: Hooks) -> None:
        self._cache = Cache(folder, is_held)
        self._agent = agent
        self._layout = layout
        self._source = layout.segments[-1].source
        self._end = end = hooks.end
        self._until = maxsize if hooks.until is None else hooks.until
        # All that the fold depends on, besides the log and the code.
        given = sorted((name, value) for name, value in options.items() if value and name != "fork")
        traced = hooks.traced and catalogue_file()  # A trace has the window, which can come from there.
        self._key = (self._source, given, agent_named(agent).home.root(), time.timezone, traced)
        self._slots = [0] if end == maxsize else range((end * end).bit_length() + 1, 0, -1)
        self._frozen: Iterator[bytes | memoryview] | None = None
        self._weight = 0

    def restore(self, fresh: Feeder) -> Feeder | None:
        """The feeder as it was saved, if all that it had read is still the same."""
        with suppress(LogError):
            if self._layout.size >= LEAST_BYTES:
                return next(filter(None, (self._restored(slot, fresh) for slot in self._slots)), None)
        return None

    def take(self, feeder: Feeder, least: int | None = None) -> None:
        """Keeps the first that it can, and that is worth it."""
        if self._frozen or feeder.weight < (WORTH_SAVING if least is None else least):
            return
        with suppress(*_UNSTORABLE):
            if feeder.at_rest and feeder.holds_only_labels and self._layout.size >= LEAST_BYTES:
                from .freezing import freeze

                self._frozen, self._weight = freeze(feeder), feeder.weight

    def saving(self, at_the_end: Feeder | None, least: int) -> Iterator[None]:
        # At its end a feeder takes in what a side file has beyond the log, which may lie past a later stop.
        if at_the_end and self._end == maxsize:
            self.take(at_the_end, least)
        if self._frozen and self._weight >= least:
            with suppress(*_UNSTORABLE):
                pieces = []
                for piece in self._frozen:
                    pieces.append(piece)
                    yield
                self._cache.store((self._key, self._slots[0]), self._source, pieces)

    def _restored(self, slot: int, fresh: Feeder) -> Feeder | None:
        try:
            if (data := self._cache.load((self._key, slot))) is None:
                return None
            from .freezing import thaw

            feeder = thaw(data, self._agent, fresh.pipeline)
            is_in_time = feeder.tally.reach < self._end and feeder.pipeline.latest <= self._until
            return feeder if is_in_time and feeder.layout == self._layout and feeder.resume() else None
        except Exception:  # Whatever is wrong with it, it may cost only time.
            return None
