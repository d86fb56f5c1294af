"""Feeds the files of a session to a pipeline, in their order. It goes forward only."""

import os
from collections.abc import Callable, Iterator
from copy import copy
from sys import maxsize

from ..agents.agent import records_of
from ..agents.home import Layout
from ..errors import LogError
from ..model.events import Copied, Event, Rewound, StartMissing
from ..model.identity import Problem, Source
from ..options import OptionNames, checked
from ..sources.files import status
from ..sources.records import Batch, RewrittenError
from ..sources.tail import Proof, Tail
from .pipeline import Hooks, Pipeline
from .tally import StopReading, Tally

BYTES_LIKE_A_LINE = 8000  # So many take about as long to read as a record does to fold.
type Offer = Callable[[Feeder], None]


class _Input:
    """One file. A look that is left off half way is taken up by the next."""

    def __init__(self, source: Source) -> None:
        self.records = records_of(source)
        self.begun = False
        self.weight = 0  # Of what has been taken: its lines, and one more for so many bytes.
        self._look: Iterator[Batch | Problem] | None = None

    @property
    def at_rest(self) -> bool:
        return self._look is None and self.records.at_rest

    def resume(self) -> bool:
        self.weight = 0
        return self.records.resume()

    def before(self, batch: Batch) -> _Input | None:
        if (records := self.records.before(batch)) is None:
            return None
        earlier = copy(self)
        earlier.records, earlier._look = records, None
        return earlier

    def next(self) -> Batch | Problem | None:
        self._look = self._look or self.records.new()
        if (batch := next(self._look, None)) is None:
            self._look = None
        else:
            self.begun = True
            if isinstance(batch, Batch):
                self.weight += len(batch.lines) + sum(map(len, batch.lines)) // BYTES_LIKE_A_LINE
        return batch


class Feeder:
    def __init__(self, layout: Layout, options: OptionNames, hooks: Hooks) -> None:
        self.layout = layout
        options = checked({**options, "home": options.get("home") or layout.home})
        self.tally = Tally(options, hooks.traced)
        self.pipeline = Pipeline(options, self.tally, hooks)
        self.refusal: LogError | None = None  # Holds until the file is rewritten, as `_stopped` does.
        self._stopped = False
        self._starts: list[int] = []  # The first seq of each segment that has been begun.
        self._earlier: list[tuple[Proof, int] | None] = []  # Of each finished segment, with its size.
        self._earlier_weight = 0
        self._last_chance = 0  # The seq at which it could last have been stored on the way.
        self._side = _Input(layout.side) if layout.side else None
        self._main = self._next_segment()
        if layout.missing:
            self._take(Problem(layout.missing, layout.segments[-1].source), self.pipeline.take)

    def read(self, offer: Offer | None = None) -> Iterator[float]:
        """Yields the share that is done after each batch. Raises RewrittenError if it must start again.

        Where it will not end at rest, `offer` is shown it as it is shortly before the end.
        """
        pipeline = self.pipeline
        if self._side and os.path.exists(self._side.records.source.path):  # noqa: PTH110 (polled)
            yield from self._drain(self._side, pipeline.take_side)
        elif self._side and self._side.begun:
            raise RewrittenError
        yield from self._drain(self._main, pipeline.take, offer)
        while len(self._starts) < len(self.layout.segments):
            if pipeline.revision >= pipeline.end:
                self._stopped = False  # It was only the end of what this segment gives.
            if self._stopped or self.refusal:
                break
            records, self._earlier_weight = self._main.records, self.weight
            self._earlier.append(
                (records.proof(), status(records.source).st_size) if isinstance(records, Tail) else None
            )
            self._main = self._next_segment()
            yield from self._drain(self._main, pipeline.take, offer)
        if not (self._stopped or self.refusal):
            pipeline.flush()
        if pipeline.reader and pipeline.reader.out_of_order:
            raise RewrittenError

    @property
    def weight(self) -> int:
        """How much work a checkpoint would save."""
        return self._earlier_weight + self._main.weight

    @property
    def at_rest(self) -> bool:
        """Whether it can be frozen."""
        files = self._main.at_rest and (self._side is None or self._side.at_rest) and all(self._earlier)
        return files and not (self._stopped or self.refusal)

    @property
    def holds_only_labels(self) -> bool:
        return self.pipeline.reader is not None and not self.pipeline.reader.holds_text

    def resume(self) -> bool:
        """After it has been stored and loaded. False if any byte that it had read is another now."""
        self._earlier_weight = 0
        for proof, size in filter(None, self._earlier):
            if status(proof.source).st_size != size or not proof.holds():
                return False
        if self._side and not self._side.begun:
            self._side = _Input(self._side.records.source)
        return self._main.resume() and (self._side is None or not self._side.begun or self._side.resume())

    def _next_segment(self) -> _Input:
        pipeline, segments, at = self.pipeline, self.layout.segments, len(self._starts)
        segment = segments[at]
        events: list[Event] = [StartMissing()] if self.layout.missing else []
        if (copying := segment.inherited or segment.copies > 0) or (at and segments[at - 1].inherited):
            events.append(Copied(more=copying))
        if segment.base and (end := self._starts[segment.base[0]] + segment.base[1]) < pipeline.revision:
            events.append(Rewound(end - 1))
        self._starts.append(pipeline.revision)
        pipeline.end = maxsize if segment.stop is None else pipeline.revision + segment.stop
        pipeline.copied_until = pipeline.revision + segment.copies if segment.copies else None
        pipeline.begin_file(*events)
        return _Input(segment.source)

    def _drain(
        self, file: _Input, take: Callable[[Batch], None], offer: Offer | None = None
    ) -> Iterator[float]:
        if self._stopped or self.refusal:
            file.records.check()
        while not (self._stopped or self.refusal) and (batch := file.next()) is not None:
            if offer and isinstance(batch, Batch):
                self._offer(batch, offer)
            self._take(batch, take)
            yield file.records.done

    def _offer(self, batch: Batch, offer: Offer) -> None:
        revision, end, records = self.pipeline.revision, self.pipeline.hooks.end, self._main.records
        if (end < maxsize or not records.ends_at_rest) and (main := self._main.before(batch)):
            stride, self._last_chance = max(len(batch.lines), revision - self._last_chance), revision
            is_last_file = len(self._starts) == len(self.layout.segments)
            if revision + 2 * stride >= end or (records.done == 1 and is_last_file):
                earlier = copy(self)
                earlier._main = main
                offer(earlier)

    def _take(self, batch: Batch | Problem, take: Callable[[Batch], None]) -> None:
        try:
            if isinstance(batch, Problem):
                self.pipeline.report(batch)
            else:
                take(batch)
        except StopReading:
            self._stopped = True
        except LogError as refusal:
            self.refusal = type(refusal)(f"{self._main.records.source}: {refusal}")
