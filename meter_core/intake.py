"""Passes lines through the right reader into the fold, and deals with those that are damaged."""

from collections.abc import Callable, Iterable, Iterator

from .errors import LogError, MalformedError
from .events import Entry, Event, Lost
from .fold.checks import fault
from .fold.fold import Fold
from .logs import limits
from .logs.json import loose
from .options import Options
from .readers import NOT_A_LOG, OPENING_LINES, reader_for, recognise
from .readers.base import BAD_RECORD, Reader
from .rows import RowsBuilder
from .snapshot import Snapshot, take_snapshot
from .values import Problem, Span

Until = Callable[[int, int | None], bool]  # Whether to stop before the record with this seq and time.


class StopReading(LogError):
    """The record is past the point that was asked for, or the damage is past the limit."""


class Intake:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.on_record: Callable[[int, str], None] | None = None  # Gets each record's seq and type.
        self.until: Until | None = None
        self.reader: Reader | None = None
        self._fold = Fold("unknown", True, options.routes)
        self._problems = RowsBuilder[Problem]()
        self._problem_count = 0
        self._opening: list[tuple[bytes, int]] = []
        self._side: list[tuple[bytes, Span, int]] = []
        self._carried: tuple[Event, ...] = ()
        self._after_damage = False
        self._gap = range(0)

    @property
    def revision(self) -> int:
        return self._fold.state.clock.seq + 1

    def snapshot(self) -> Snapshot:
        return take_snapshot(self._fold, self.options, self._problems.view(), self._problem_count)

    def take(self, lines: Iterable[bytes], span: Span, first: int) -> None:
        """Takes a run of lines, of which the first has that number."""
        numbered: Iterable[tuple[int, bytes]] = enumerate(lines, first)
        if self.reader is None:
            numbered = self._recognise(iter(numbered), span)
        reader, fold = self.reader, self._fold
        if reader is None:
            return
        reader.span, state, clock = span, fold.state, fold.state.clock
        read, apply, watched = reader.read, fold.apply, self.on_record or self.until is not None
        for reader.line, line in numbered:
            due = clock.seq + 1
            try:
                entry = read(line, due)
            except BAD_RECORD as error:
                if line.strip():
                    self._unreadable(error, reader, due)
                continue
            if watched and self.until is not None and entry.count and self.until(entry.seq, entry.time):
                raise StopReading
            if entry.seq != due and entry.count and not self._out_of_step(entry, due, reader):
                continue
            if entry.events and (cause := fault(state, entry)):
                self.report(Problem(cause, span.source, reader.line))
            if self._carried:
                entry.events, self._carried = (*self._carried, *entry.events), ()
            self._after_damage = False
            apply(entry)
            if watched and self.on_record and entry.count:
                self.on_record(entry.seq, entry.type)

    def take_side(self, lines: Iterable[bytes], span: Span, first: int) -> None:
        for number, line in enumerate(lines, first):
            if self.reader is None:
                self._side.append((line, span, number))
            elif line.strip():
                try:
                    self.reader.read_side(line)
                except BAD_RECORD as error:
                    self.report(Problem(_cause(error), span.source, number))

    def flush(self) -> None:
        if self.reader and (entry := self.reader.flush()):
            self._fold.apply(entry)

    def begin_file(self, *events: Event) -> None:
        """Goes on in another file of the session. The events are applied with its first record."""
        self._carried = events
        if self.reader is not None:
            self.reader.begin_file()

    def report(self, problem: Problem) -> None:
        if self.options.strict:
            raise MalformedError(str(problem))
        self._after_damage = True
        self._problem_count += 1
        if self._problem_count <= limits.PROBLEMS_KEPT:
            self._problems.append(problem)
        elif self._problem_count >= limits.PROBLEMS:
            self._problem_count += 1
            self._problems.append(
                Problem("stopped reading: too much is damaged", problem.source, problem.line)
            )
            raise StopReading

    def _recognise(self, numbered: Iterator[tuple[int, bytes]], span: Span) -> Iterable[tuple[int, bytes]]:
        for number, line in numbered:
            if agent := recognise(loose(line)):
                reader = reader_for(agent, self.options)
                if reader.exact:  # Nothing can be read without this header, so it is tried first.
                    try:
                        reader_for(agent, self.options).read(line, 0)
                    except BAD_RECORD as error:
                        raise LogError(f"the session header is damaged: {_cause(error)}") from None
                self.reader, self._fold = reader, Fold(agent, reader.exact, self.options.routes)
                for side in self._side:
                    self.take_side([side[0]], *side[1:])
                return [*((at, text) for text, at in self._opening), (number, line), *numbered]
            if line.strip():
                if self.options.strict or len(self._opening) == OPENING_LINES:
                    raise LogError(NOT_A_LOG)
                self._opening.append((line, number))
        return ()

    def _unreadable(self, error: Exception, reader: Reader, due: int) -> None:
        self.report(Problem(_cause(error), reader.span.source, reader.line))
        if not reader.exact:
            self._fold.apply(Entry(due, "", None, ()))  # Its seq is its index, damaged or not.

    def _out_of_step(self, entry: Entry, due: int, reader: Reader) -> bool:
        """Reports a gap or a repeat, and says whether the record is to be used."""
        if entry.seq < due and entry.seq not in self._gap:
            self.report(Problem(f"seq {entry.seq} is repeated", reader.span.source, reader.line))
            self._after_damage = False
            return False
        if entry.seq > due and not self._after_damage:
            self.report(Problem(f"seq jumps from {due - 1} to {entry.seq}", reader.span.source, reader.line))
        if entry.seq > due:
            self._fold.apply(Entry(due, "", None, (Lost(),)))
        self._gap = range(due, entry.seq)  # If seqs come back into it, the jump was the damage.
        return True


def _cause(error: Exception) -> str:
    """Says what is wrong without quoting the log at any length."""
    if isinstance(error, KeyError):
        return f"a block has no {error}"
    if isinstance(error, RecursionError):
        return "JSON is nested too deeply"
    if isinstance(error, UnicodeError):
        return "the text is not UTF-8"
    text = str(error)[:200]
    return text if isinstance(error, ValueError) else f"a value has the wrong type ({text})"
