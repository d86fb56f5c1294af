"""A session on disk: its files, tailed into the fold."""

import os
import time
from collections.abc import Callable, Iterator
from sys import maxsize
from typing import Unpack

from .errors import LogError
from .events import Copied, Event, Rewound
from .homes.base import Layout, Segment
from .homes.index import HOMES, Index, identify
from .intake import Intake, StopReading, Until
from .logs.files import status
from .logs.lines import Batch, RewrittenError
from .logs.tail import Tail
from .options import OptionNames, Options
from .pace import Pace
from .snapshot import Snapshot
from .values import Problem, Source


class Session:
    """Reads nothing until `refresh`. After each refresh it equals a fresh read of the files."""

    def __init__(self, log: str | os.PathLike[str] | Source, **options: Unpack[OptionNames]) -> None:
        self._intake = Intake(Options(**options))
        self.source = log if isinstance(log, Source) else Index().find(log)
        self.on_record: Callable[[int, str], None] | None = None
        self.until: Until | None = None
        self._options = options
        self._agent: str | None = None
        self._layout: Layout | None = None
        self._pinned: bool | None = None
        self._survey = Pace()
        self._tail = Tail(self.source)
        self._side: Tail | None = None
        self._reading: Iterator[float] | None = None
        self._refusal: LogError | None = None
        self._stopped = False

    @property
    def live_source(self) -> Source:
        """The file that is being written. It changes when the agent migrates or rewinds the session."""
        return self._tail.source

    @property
    def recognised(self) -> bool:
        """Whether a record has been read, and so whose log it is."""
        return self._intake.reader is not None

    def snapshot(self) -> Snapshot:
        return self._intake.snapshot()

    def refresh(self) -> Snapshot:
        """Reads what is new. If that raises LogError, `snapshot` still has all that was read."""
        for _ in self.read():
            pass
        return self.snapshot()

    def follow(self, interval: float = 0.05) -> Iterator[Snapshot]:
        """Yields a snapshot now, and another after each change, for ever."""
        yield self.refresh()
        while True:
            time.sleep(interval)
            if list(self.read()):
                yield self.snapshot()

    def read(self) -> Iterator[float]:
        """Reads what is new in steps of a few milliseconds, yielding the share of the file that is done."""
        while True:
            self._reading = self._reading or self._pass()
            try:
                # Not `yield from`, which would end the pass if the caller left off half way.
                for done in self._reading:  # noqa: UP028
                    yield done
            except RewrittenError:
                self._layout = self._reading = None
            except LogError:
                self._reading = None
                raise
            else:
                self._reading = None
                return

    def _pass(self) -> Iterator[float]:
        if self._layout is None or self._agent is None or self._survey.due():
            layout = self._lay_out()
            if layout != self._layout:
                yield from self._start(layout)
        if self._side and os.path.exists(self._side.source.path):  # noqa: PTH110 (polled)
            yield from self._drain(self._side, self._intake.take_side)
        elif self._side and self._side.size:
            raise RewrittenError
        yield from self._drain(self._tail, self._intake.take)
        if self._refusal:
            raise self._refusal
        if not self._stopped:
            self._intake.flush()
        if self._intake.reader and self._intake.reader.out_of_order:
            raise RewrittenError

    def _lay_out(self) -> Layout:
        if self._layout is None or (
            self._agent is None and (self._intake.reader or status(self.source).st_size != self._tail.size)
        ):
            # A file that is gone may have been replaced by a compressed or migrated one.
            if self._agent and not os.path.exists(self.source.path):  # noqa: PTH110
                self.source = HOMES[self._agent].layout(self.source).segments[-1].source
            identity = identify(self.source)
            self._agent = identity.agent if identity else None
        if self._agent is None:
            return Layout((Segment(self.source),))
        with self._survey.timing():
            layout = HOMES[self._agent].layout(self.source)
        stale = self.source not in [segment.source for segment in layout.segments]
        if self._pinned is None:
            self._pinned = stale  # Whoever names a file that is already superseded means that file.
        return Layout((Segment(self.source),), home=layout.home) if self._pinned and stale else layout

    def _restart(self, layout: Layout) -> None:
        options = self._options.copy()
        options["home"] = options.get("home") or layout.home
        self._intake = Intake(Options(**options))
        self._intake.on_record, self._intake.until = self.on_record, self.until
        self._tail = Tail(layout.segments[-1].source)
        self._side = Tail(layout.side) if layout.side else None
        self._refusal, self._stopped = None, False

    def _start(self, layout: Layout) -> Iterator[float]:
        """Reads the files before the last, which no longer grow."""
        self._layout = None
        self._restart(layout)
        if layout.missing:
            self._intake.report(Problem(layout.missing, layout.segments[-1].source))
        starts: list[int] = []
        copying = False
        for segment in layout.segments:
            events: list[Event] = [Copied(more=segment.inherited)] if copying or segment.inherited else []
            copying = segment.inherited
            if (
                segment.base
                and (seq := starts[segment.base[0]] + segment.base[1] - 1) < self._intake.revision - 1
            ):
                events.append(Rewound(seq))
            starts.append(self._intake.revision)
            self._intake.begin_file(*events)
            if segment is not layout.segments[-1]:
                yield from self._drain_up_to(segment)
        self._layout = layout
        yield 0.0

    def _drain_up_to(self, segment: Segment) -> Iterator[float]:
        end = maxsize if segment.stop is None else self._intake.revision + segment.stop
        self._intake.until = lambda seq, time: seq >= end or bool(self.until and self.until(seq, time))
        yield from self._drain(Tail(segment.source), self._intake.take)
        self._intake.until = self.until
        self._stopped &= self._intake.revision < end

    def _drain(self, tail: Tail, take: Callable[..., None]) -> Iterator[float]:
        if self._stopped or self._refusal:
            tail.check()  # Either holds until the file is rewritten.
            return
        try:
            for batch in tail.read():
                if not self._took(batch, take):
                    return
                yield min(1.0, tail.offset / (tail.size or 1))
        except LogError:
            self._layout = None  # Whatever is there when it can be read again is read afresh.
            raise

    def _took(self, batch: Batch | Problem, take: Callable[..., None]) -> bool:
        try:
            if isinstance(batch, Problem):
                self._intake.report(batch)
            else:
                take(batch.lines, batch.span, batch.first)
        except StopReading:
            self._stopped = True
        except LogError as refusal:
            self._refusal = type(refusal)(f"{self.live_source}: {refusal}")
        return not (self._stopped or self._refusal)


def open_log(
    log: str | os.PathLike[str] | Source, *, at: int | None = None, **options: Unpack[OptionNames]
) -> Snapshot:
    """Reads a log once: all of it, or up to and including the seq `at`."""
    session = Session(log, **options)
    if at is not None:
        session.until = lambda seq, _: seq > at
    return read_once(session)


def read_once(session: Session) -> Snapshot:
    """A log with nothing in it is an error here, since nothing more will come."""
    snapshot = session.refresh()
    if not session.recognised:
        why = (
            snapshot.problems[0] if snapshot.problems else "it is empty, or no line or zstd frame in it ends"
        )
        raise LogError(f"{session.source} holds no complete record: {why}")
    return snapshot
