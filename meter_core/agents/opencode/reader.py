"""Reads the records that are made of OpenCode's rows into events."""

from collections.abc import Callable
from typing import Any, ClassVar

from msgspec.structs import replace

from ...model import events as ev
from ...model.identity import Identity
from ...model.items import LABEL, Header
from ...model.usage import Usage
from ...options import OptionNames
from ...sources.json import decode
from ...tokens.estimate import OVERHEAD
from ...tokens.parts import Parts
from ..caching import lifetime
from ..forks import Fork
from ..numbering import Numbering
from ..reader import Reader, stated_price
from . import records as r
from .contents import CLEARED, OpenCodeCalls, add_content, add_memory, add_summary
from .unlisted import Unlisted
from .windows import limits_of

type Events = list[ev.Event]


class OpenCodeReader(Reader):
    agent = "opencode"

    def __init__(self, options: OptionNames) -> None:
        super().__init__(options)
        self.calls = OpenCodeCalls()
        self._numbering = Numbering()
        self._unlisted = Unlisted()
        self._fork = Fork(None)
        self._header = Header()
        self._version = 0
        self._born = 0
        self._seq = 0
        self._last_time: int | None = None
        self._cache_ms: int | None = None
        self._titled = False
        self._prompt: str | None = None  # The id of the last.
        self._trigger: ev.Trigger = "unknown"
        self._memory: int | None = None
        self._starts: dict[str, int] = {}  # The first seq of each message.
        self._results: dict[str, int] = {}  # The seq of each, by its call.
        self._pruned: dict[int, int] = {}  # From the seq of a placeholder to that of its result.

    @property
    def out_of_order(self) -> bool:
        return self._unlisted.overstated

    def read(self, line: bytes, index: int) -> ev.Entry:
        record, events = decode(line, r.RECORD), []
        self._seq = index
        if isinstance(record, r.Input | r.Request | r.Compacting):
            self._starts.setdefault(record.message, index)
            events = self._fork.at(record.time)
        events += self._HANDLERS[type(record)](self, record)
        is_note = isinstance(record, r.Note)
        time = None if isinstance(record, r.Opening) else record.time
        self._last_time = max(self._last_time or 0, time or 0)
        return ev.Entry(index, str(record.__struct_config__.tag), time, events, count=0 if is_note else 1)

    def _opening(self, record: r.Opening) -> Events:
        if not self._version:
            # Version 1 does not say which sessions are forks, so any may be.
            self._version, self._born, self._fork = record.version, record.time or 0, Fork(record.time)
        self.calls.cwd = record.cwd
        self._titled |= bool(record.title)
        parent, delegated = record.parent or record.forked_from, record.parent is not None
        return [ev.Identified(Identity(self.agent, record.id, record.cwd, parent, delegated, record.title))]

    def _route(self, record: r.Request | r.Switched) -> Events:
        old = self._header
        new = Header(record.provider, record.model, (("variant", record.variant or "default"),))
        if new == old:
            return []
        self._header = new
        if new.model != old.model:
            self._cache_ms = None
        return [ev.HeaderSet(new), limits_of(self._version, new.model)]

    def _sized(self, record: r.Content) -> Parts:
        parts = self.gather(self._seq, OVERHEAD)
        add_content(record, parts, self.calls, self._header.model or "")
        return parts

    def _input(self, record: r.Input) -> Events:
        events: Events = []
        if record.kind == "user" and record.message != self._prompt:
            self._prompt = record.message
            events += self._numbering.prompted(record.time, self._last_time)
            if not self._titled and record.text:
                self._titled = True
                events.append(ev.Titled(record.text[:LABEL]))
        return events + self._sized(record).message()

    def _request(self, record: r.Request) -> Events:
        return self._route(record) + self._numbering.open_attempt(record.time)

    def _call(self, record: r.Call) -> Events:
        return [*self._numbering.open_attempt(None), ev.Responding(), *self._sized(record).message()]

    def _response(self, record: r.Response) -> Events:
        parts, usage = self._sized(record), self._billed(record)
        self._cache_ms = lifetime(self._header.model or "", usage, self._cache_ms)
        failed = record.outcome == "error"
        settled = ev.Settled(
            record.outcome,
            usage,
            first_token=record.first_token,
            failure=record.failure,
            reading=not failed,
            cache_ms=self._cache_ms,
            began=record.began,
        )
        return self._numbering.open_attempt(None) + self._numbering.settle(settled) + parts.message()

    def _billed(self, response: r.Response) -> Usage | None:
        usage = response.tokens.read() if response.tokens else None
        if not self._fork.copying:
            self._unlisted.listed(usage, response.usd)
        return usage and replace(usage, usd=stated_price(response.usd))

    def _result(self, record: r.Result) -> Events:
        if self._version == 1:
            self._results[record.call] = self._seq
        return [*self._sized(record).message(), *([ev.Spawned(record.child)] if record.child else [])]

    def _prune(self, record: r.Pruned) -> Events:
        parts = self._sized(r.Result(None, record.call, CLEARED))
        if (seq := self._results.pop(record.call, None)) is None:
            return []
        self._pruned[self._seq] = seq
        return [ev.Pruned([seq], parts.node())]

    def _retry(self, record: r.Retry) -> Events:
        numbering, failure = self._numbering, record.failure
        events = numbering.settle(ev.Settled("error", failure=failure)) if numbering.in_attempt else []
        return [*events, ev.BackedOff(max(0, record.at - record.time) if record.time else None, failure)]

    def _compacting(self, record: r.Compacting) -> Events:
        self._trigger = record.trigger
        return [ev.SummaryStarted(record.trigger == "manual")]

    def _compacted(self, record: r.Compacted) -> Events:
        response, parts = record.response, self.gather(self._seq, OVERHEAD)
        outcome, usage = response.outcome, self._billed(response)
        settled = ev.SummarySettled(outcome, usage, record.provider, record.model, response.failure)
        if outcome not in ("ok", "max-tokens"):
            return [settled]
        add_summary(record, parts, self.calls)
        first = self._starts.get(record.keep_from or "", self._seq)
        keep = {seq for seq in range(first, self._seq) if self._pruned.get(seq, seq) >= first}
        self._results = {call: seq for call, seq in self._results.items() if seq >= first}
        if self._memory is not None:
            keep.add(self._memory)
        return [settled, ev.Cleared(self._trigger, frozenset(keep)), *parts.message()]

    def _memory_files(self, record: r.Memory) -> Events:
        self._memory, parts = self._seq, self.gather(self._seq)
        add_memory(record, parts, self.calls.cwd)
        return parts.message()

    def _reverted(self, record: r.Reverted) -> Events:
        return [ev.Rewound(self._starts[record.message] - 1)] if record.message in self._starts else []

    def _removed(self, record: r.Removed) -> Events:
        usage, copied = record.tokens.read(), (record.time or 0) < self._born
        if usage is None or copied:
            return []
        return [*self._fork.at(record.time), ev.SideCall(record.message, "rewound", usage, record.model)]

    def _sums(self, record: r.Sums) -> Events:
        events = self._unlisted.beyond(record)
        return [*self._fork.at(self._born), *events] if events else []

    _HANDLERS: ClassVar[dict[type, Callable[[OpenCodeReader, Any], Events]]] = {
        r.Opening: _opening,
        r.Switched: _route,
        r.Input: _input,
        r.Request: _request,
        r.Call: _call,
        r.Response: _response,
        r.Result: _result,
        r.Pruned: _prune,
        r.Retry: _retry,
        r.Compacting: _compacting,
        r.Compacted: _compacted,
        r.Memory: _memory_files,
        r.Reverted: _reverted,
        r.Removed: _removed,
        r.Sums: _sums,
        r.Idle: lambda self, record: self._numbering.end_turn(record.reason),
    }
