"""Passes records through their agent's reader to a tally, and deals with those that are damaged."""

from collections.abc import Callable
from sys import maxsize
from typing import Protocol

from msgspec import Struct

from ..agents.agent import Agent, agent_named, not_a_log, recognise
from ..agents.reader import BAD_RECORD, Reader
from ..errors import LogError
from ..model.events import Copied, Entry, Event, Lost
from ..model.identity import Problem
from ..options import OptionNames
from ..sources.joined import records_in
from ..sources.json import loose
from ..sources.records import Batch
from ..tokens.parts import Parts
from .tally import Damaged, Entries, News, Recognised, StopReading

OPENING_LINES = 32  # One of a log's first lines must say whose it is.


class Hooks(Struct, kw_only=True):
    end: int = maxsize  # The first seq that is not wanted.
    until: int | None = None  # Reading stops before the first record that is later than this time.
    traced: bool = False
    on_texts: Callable[[Parts], None] | None = None
    on_start: Callable[[], None] | None = None  # Reading begins, or begins again.


class Sink(Protocol):
    def take(self, news: News) -> None: ...


class Nowhere:
    def take(self, news: News) -> None:
        pass


class Pipeline:
    def __init__(self, options: OptionNames, sink: Sink, hooks: Hooks | None = None) -> None:
        self.options = options
        self.sink = sink
        self.hooks = hooks or Hooks()
        self.reader: Reader | None = None
        self.end = maxsize  # The first seq that is not to be taken.
        self.copied_until: int | None = None  # The first seq that is not a parent's.
        self.revision = 0  # The seq that is due.
        self.latest = 0  # No record so far has had a later time.
        self._opening: list[Batch] = []  # What came before the agent was known.
        self._early_side: list[Batch] = []
        self._carried: tuple[Event, ...] = ()
        self._after_damage = False
        self._gap = range(0)

    def take(self, batch: Batch) -> None:
        """Ordinary records are all read before any is folded, which suits the processor's caches."""
        if self.reader is None:
            self._recognise(batch)
            return
        reader, hooks, due = self.reader, self.hooks, self.revision
        reader.span = batch.span
        watched = hooks.until is not None or self.options.get("strict")
        one_by_one = watched or self._carried or self.copied_until is not None
        end, on_texts = 0 if one_by_one else min(self.end, hooks.end), hooks.on_texts
        ready: list[Entry] = []
        idle = None  # The last entry, if it has no events. Old logs are nearly all such.
        for reader.line, line in enumerate(batch.lines, batch.first):
            try:
                entry = reader.read(line, due)
            except BAD_RECORD as error:
                self._fold(reader, ready, idle)
                self._unreadable(reader, line, error)
            else:
                if (time := entry.time) and time > self.latest:
                    self.latest = time
                if entry.seq == due < end and entry.count and not entry.fault:
                    if on_texts:
                        self._show_texts(reader, entry)
                    due += entry.count
                    if entry.events or not entry.seq:
                        entry.line, idle = reader.line, None
                        ready.append(entry)
                    else:
                        idle = entry
                    continue
                self._fold(reader, ready, idle)
                self._take_entry(reader, entry, due)
            due, ready, idle = self.revision, [], None
        self._fold(reader, ready, idle)

    def take_side(self, batch: Batch) -> None:
        if self.reader is None:
            self._early_side.append(batch)
            return
        for number, line in enumerate(batch.lines, batch.first):
            try:
                if line.strip():
                    self.reader.read_side(line)
            except BAD_RECORD as error:
                self.report(Problem(_cause(error), batch.span.source, number))

    def flush(self) -> None:
        if self.reader and (entry := self.reader.flush()):
            self._insert(self.reader, entry)

    def begin_file(self, *events: Event) -> None:
        """Goes on in another file of the session. The events are applied with its first record."""
        self._carried = events
        if self.reader is not None:
            self.reader.begin_file()

    def report(self, problem: Problem) -> None:
        self.sink.take(Damaged(problem))
        self._after_damage = True

    def _fold(self, reader: Reader, ready: list[Entry], idle: Entry | None) -> None:
        if entries := [*ready, idle] if idle else ready:
            self._pass_on(reader, entries)
            self._after_damage = False

    def _insert(self, reader: Reader, entry: Entry) -> None:
        """One that is folded alone."""
        entry.line = reader.line
        self._pass_on(reader, [entry])

    def _pass_on(self, reader: Reader, entries: list[Entry]) -> None:
        self.sink.take(Entries(reader.span, entries))
        if (last := entries[-1]).count:
            self.revision = last.seq + last.count

    def _take_entry(self, reader: Reader, entry: Entry, due: int) -> None:
        hooks = self.hooks
        is_late = hooks.until is not None and entry.time is not None and entry.time > hooks.until
        if entry.count and (entry.seq >= min(self.end, hooks.end) or is_late):
            raise StopReading
        if entry.fault:
            self._report_here(reader, entry.fault)
        if entry.count and entry.seq != due and not self._out_of_step(reader, entry, due):
            return
        if self._carried:
            entry.events, self._carried = (*self._carried, *entry.events), ()
        self._insert(reader, entry)
        self._after_damage = False
        if self.copied_until is not None and self.revision >= self.copied_until:
            self.copied_until = None
            self._insert(reader, Entry(due, "", None, (Copied(more=False),), count=0))
        self._show_texts(reader, entry)

    def _show_texts(self, reader: Reader, entry: Entry) -> None:
        if self.hooks.on_texts and reader.gathered and reader.gathered.place.seq == entry.seq:
            self.hooks.on_texts(reader.gathered)

    def _recognise(self, batch: Batch) -> None:
        for at, line in enumerate(batch.lines):
            if agent := recognise(line) or next(filter(None, map(recognise, records_in(line)[1])), None):
                self._begin(agent)
                self.take(Batch(batch.span, batch.first + at, batch.lines[at:]))
                return
            if line.strip():
                if len(self._opening) == OPENING_LINES or (
                    self.options.get("strict") and "type" not in loose(line)
                ):
                    raise LogError(not_a_log())
                self._opening.append(Batch(batch.span, batch.first + at, [line]))

    def _begin(self, agent: Agent) -> None:
        self.reader = agent.reader(self.options)
        self.sink.take(Recognised(agent.name))
        while self._early_side:
            self.take_side(self._early_side.pop(0))
        while self._opening:
            self.take(self._opening.pop(0))

    def _report_here(self, reader: Reader, cause: str) -> None:
        self.report(Problem(cause, reader.span.source, reader.line))

    def _unreadable(self, reader: Reader, line: bytes, error: Exception) -> None:
        """A line that is no record can still hold whole ones, if a newline was lost."""
        if not line.strip():
            return
        whole, records = records_in(line)
        if not whole:
            records = [one for one in records if (agent := recognise(one)) and agent.name == reader.agent]
            self._report_here(reader, _cause(error))
            if not agent_named(reader.agent).rules.numbers_records:
                self._insert(reader, Entry(self.revision, "", None, ()))
        for record in records:
            self.take(Batch(reader.span, reader.line, [record]))

    def _out_of_step(self, reader: Reader, entry: Entry, due: int) -> bool:
        """Reports a gap or a repeat, and says whether the record is to be used."""
        if entry.seq < due and entry.seq not in self._gap:
            self._report_here(reader, f"seq {entry.seq} is repeated")
            self._after_damage = False
            return False
        if entry.seq > due:
            if not self._after_damage:
                self._report_here(reader, f"seq jumps from {due - 1} to {entry.seq}")
            self._insert(reader, Entry(due, "", None, (Lost(),)))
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
