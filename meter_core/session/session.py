"""A session on disk: which files it is in, and starting again when they change."""

import os
import sys
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from itertools import chain
from typing import TYPE_CHECKING, Unpack

from msgspec.structs import replace

from ..agents.agent import agent_named, records_of
from ..agents.home import Home, Layout, Segment
from ..errors import LogError
from ..fold.snapshot import Snapshot
from ..fold.trace import Traced
from ..model.identity import Source
from ..options import OptionNames, checked
from ..sources.files import followed
from ..sources.records import RewrittenError
from ..sources.throttle import Throttle
from .checkpoint import WORTH_SAVING, Checkpoint
from .feeder import Feeder
from .head import identify
from .index import Index
from .pipeline import Hooks, Nowhere

if TYPE_CHECKING:
    from .ahead import Ahead

WORTH_A_FORK = 2_000_000  # Bytes, which may be compressed.


class Session:
    """Reads nothing until `refresh`. After each refresh it equals a fresh read of the files."""

    def __init__(self, log: str | os.PathLike[str] | Source, **options: Unpack[OptionNames]) -> None:
        self._options = checked(options)
        self.source = log if isinstance(log, Source) else Index().find(log)
        self.hooks = Hooks()
        self._feeder = Feeder(Layout((Segment(self.source),)), self._options, self.hooks)
        self._sound = False  # Whether the feeder can go on from where it is.
        self._home: Home | None = None
        self._unknown_at: object = None  # The stamp at which the log did not yet say whose it is.
        self._title: str | None = None
        self._pinned: bool | None = None
        self._survey = Throttle()
        self._checkpoint: Checkpoint | None = None  # Until it has been saved.
        self._first_read = True
        self._ahead: Ahead | None = None  # Until the feeder has taken over from it.
        self._texts: Feeder | None = None  # Beside a restored feeder, reads the text that a hook wants.

    @property
    def live_source(self) -> Source:
        """The file that is being written. It changes when the agent migrates or rewinds the session."""
        return self._feeder.layout.segments[-1].source

    @property
    def recognised(self) -> bool:
        """Whether a record has been read, and so whose log it is."""
        return self._feeder.tally.recognised

    @property
    def trace(self) -> Sequence[Traced]:
        """It is kept only if the hooks ask for it."""
        return trace.rows.view() if (trace := self._feeder.tally.trace) else ()

    def snapshot(self) -> Snapshot:
        snapshot = self._feeder.tally.snapshot()
        return (
            replace(snapshot, session=replace(snapshot.session, title=self._title))
            if self._title
            else snapshot
        )

    def refresh(self) -> Snapshot:
        """Reads what is new. If that raises LogError, `snapshot` still has all that was read."""
        self._survey = Throttle()  # Whoever asks outright gets a look for other files too.
        deque(chain(self.read(), self.saving()), maxlen=0)
        return self.snapshot()

    def follow(self, interval: float = 0.05) -> Iterator[Snapshot]:
        """Yields a snapshot now, and another after each change, for ever."""
        yield self.refresh()
        while True:
            time.sleep(interval)
            if list(self.read()):
                yield self.snapshot()

    def read(self, last: bool = False) -> Iterator[float]:
        """Reads what is new in steps of a few milliseconds, yielding the share of the file that is done.

        Whatever breaks off a step, even Ctrl-C, leaves the session unsound, and the next read starts afresh.
        One that is likely to be the `last` leaves it to the next to get ready for more.
        """
        while True:
            with suppress(RewrittenError):
                for done in self._steps(last):
                    self._sound = True
                    yield done
                    self._sound = False
                self._sound = True
                break
        if refusal := self._feeder.refusal:
            raise copy(refusal)  # A traceback on the one that is kept would keep this session too.

    def pack(self) -> None:
        """Trades time for memory: what is long past is held as bytes until it is used."""
        self._feeder.tally.pack()

    def saving(self, least: int = WORTH_SAVING) -> Iterator[None]:
        """Stores a checkpoint in short steps, between which reading may go on. It does so once at most."""
        if self._checkpoint and self._ahead:
            with suppress(LogError):
                deque(self.read(), maxlen=0)
        checkpoint, self._checkpoint = self._checkpoint, None
        if checkpoint:
            yield from checkpoint.saving(self._feeder if self._sound else None, least)

    @property
    def unsaved(self) -> int:
        """About how many records a checkpoint would spare the next reader."""
        return ((self._ahead or self._feeder).weight or 0) if self._checkpoint else 0

    def _start(self, layout: Layout) -> Iterator[float]:
        hooks, options, folder = self.hooks, self._options, self._options.get("checkpoints")
        self._feeder = Feeder(layout, options, hooks)
        self._checkpoint = self._ahead = self._texts = None
        # A checkpoint does not know a side file's times, and a route's code cannot be told from other code.
        if self._home and (hooks.until is None or not layout.side) and "routes" not in options:
            if folder:
                self._checkpoint = Checkpoint(folder, self._home.agent, layout, options, hooks)
            # A second start may be for a fault that a short cut has too.
            if self._first_read:
                self._first_read = False
                self._take_a_short_cut(self._home.agent)
        if hooks.on_start:
            hooks.on_start()
        yield 0.0

    def _take_a_short_cut(self, agent: str) -> None:
        fresh, hooks = self._feeder, self.hooks
        if restored := self._checkpoint and self._checkpoint.restore(fresh):
            self._feeder = restored
            if hooks.on_texts:
                restored.pipeline.hooks = replace(hooks, on_texts=None)
                self._texts, fresh.pipeline.sink = fresh, Nowhere()
        elif self._options.get("fork") and _is_worth_a_fork(fresh.layout, hooks):
            from .ahead import Ahead

            with suppress(OSError):
                self._ahead = Ahead(fresh, agent)

    def _steps(self, last: bool) -> Iterator[float]:
        afresh, self._sound = not self._sound, False
        if afresh or self._home is None or self._survey.due():
            title, layout = self._title, self._lay_out(afresh)
            if afresh or layout != self._feeder.layout:
                yield from self._start(layout)
            elif title != self._title:
                yield 1.0
        if self._ahead:
            yield from self._ahead.read(last)
            if last:
                return
            self._feeder, self._ahead = self._ahead.feeder(), None
        steps = self._feeder.read(self._checkpoint.take if self._checkpoint else None)
        yield from chain((0.0 for _ in steps), self._texts.read()) if self._texts else steps

    def _lay_out(self, afresh: bool) -> Layout:
        alone = (Segment(self.source),)
        if afresh or self._home is None:
            self._identify(afresh)
        if self._home is None:
            return Layout(alone)
        with self._survey.timing():
            source = followed(self.source)
            layout, self._title = self._home.layout(source), self._home.title(source)
        if self._pinned is None:  # Whoever names a file that is already superseded means that file.
            self._pinned = layout.supersedes
        return Layout(alone, home=layout.home) if self._pinned and layout.supersedes else layout

    def _identify(self, afresh: bool) -> None:
        # A file that is gone may have been replaced by a compressed or migrated one.
        if self._home and not os.path.exists(self.source.path):  # noqa: PTH110 (polled)
            self.source = self._home.layout(self.source).segments[-1].source
        stamp = records_of(self.source).stamp()
        if afresh or stamp != self._unknown_at:
            identity = identify(self.source)
            self._home, self._unknown_at = agent_named(identity.agent).home if identity else None, stamp


def _is_worth_a_fork(layout: Layout, hooks: Hooks) -> bool:
    """A process that has threads cannot safely be forked, and nor can any on macOS."""
    if hooks.on_texts or hooks.end < sys.maxsize or hooks.until is not None:  # These need one process.
        return False
    if any(one.source.member for one in layout.segments) or layout.size < WORTH_A_FORK:
        return False
    import threading

    return sys.platform == "linux" and threading.active_count() == 1 and len(os.sched_getaffinity(0)) > 1


def open_log(
    log: str | os.PathLike[str] | Source, *, at: int | None = None, **options: Unpack[OptionNames]
) -> Snapshot:
    """Reads a log once: all of it, or up to and including the seq `at`."""
    session = Session(log, **options)
    if at is not None:
        session.hooks.end = at + 1
    return read_once(session)


def read_once(session: Session, save: bool = True) -> Snapshot:
    deque(chain(session.read(last=True), session.saving() if save else ()), maxlen=0)
    return last_snapshot(session)


def last_snapshot(session: Session) -> Snapshot:
    """A log with nothing in it is an error here, since nothing more will come."""
    snapshot = session.snapshot()
    if not session.recognised:
        why = (
            snapshot.problems[0] if snapshot.problems else "it is empty, or no line or zstd frame in it ends"
        )
        raise LogError(f"{session.source} holds no complete record: {why}")
    return snapshot
