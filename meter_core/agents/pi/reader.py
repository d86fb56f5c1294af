"""Reads Pi's records into events.

- A failed request looks like the end of its turn. Only an edit that drops it says that Pi will try again.
- Nothing says what started a compaction, so that is told from where it falls.
"""

from collections.abc import Callable
from sys import maxsize
from typing import ClassVar

import msgspec
from msgspec.structs import replace

from ...errors import LogError
from ...model import events as ev
from ...model.identity import Identity
from ...model.items import Header
from ...model.usage import Failure
from ...options import OptionNames
from ...sources.json import decode
from ...tokens.estimate import OVERHEAD, text_tokens
from ...tokens.parts import SUMMARY, Parts
from ..caching import lifetime
from ..forks import Fork
from ..numbering import Numbering
from ..reader import Reader, epoch_ms
from .home import id_in
from .messages import add_message
from .prompt import patched, restated
from .records import BARE, NEWEST_FORMAT, RECORD, Message, Record, Replacement
from .responses import OVERFLOW, settled_by, spent_by_tool, was_too_long
from .tree import Tree
from .windows import default_mark, limits_of

type Events = list[ev.Event]
_PURPOSES = {"cache_warm": "cache warming"}


class PiReader(Reader):
    agent = "pi"

    def __init__(self, options: OptionNames) -> None:
        super().__init__(options)
        self._numbering = Numbering()
        self._tree = Tree()
        self._fork = Fork(None)
        self._header = Header()
        self._begun = False
        self._titled = False
        self._last_time: int | None = None
        self._cache_ms: int | None = None
        self._failed: tuple[str | None, Failure] | None = None  # The last reply, if it was a failure.
        self._overflowed = False  # Pi is compacting in order to try it again.
        self._compacted_at = maxsize  # The least size at which Pi has surely compacted by itself.

    def read(self, line: bytes, index: int) -> ev.Entry:
        record = self._decoded(line)
        time = epoch_ms(record.timestamp)
        if record.type == "session":
            return ev.Entry(index, record.type, time, [] if self._begun else self._session(record, time))
        if self._tree.get(record.id):
            return ev.Entry(index, record.type, None, ())
        begun, self._begun = self._begun, True
        events = self._fork.at(time)
        if (link := self._tree.branch(record)) is not None:
            self._failed = None
            events += [
                *self._numbering.end_turn("interrupted"),
                ev.Rewound(link.seq),
                *self._use(link.header),
            ]
        if handler := self._HANDLERS.get(record.type):
            events += handler(self, record, self.gather(index, OVERHEAD))
        if link is not None:  # A branch is summarised before it is left.
            events.sort(key=lambda event: not isinstance(event, ev.SideCall | ev.Copied))
        message = record.message or Message(record.type)
        self._tree.add(record.id, index, self._header, message.role, message.tool_call_id)
        self._last_time = time or self._last_time
        entry = ev.Entry(index, record.type, time, events)
        return entry if begun else self.without_start(entry, "Pi")

    def _decoded(self, line: bytes) -> Record:
        """All that can be wrong with a record shows here, before anything changes."""
        try:
            record = decode(line, RECORD)
        except msgspec.ValidationError:
            if (bare := decode(line, BARE)).type in (*self._HANDLERS, "session"):
                raise
            return Record(bare.type, bare.id, bare.parent_id)
        if record.type == "custom_message":
            record.message = Message("custom", record.content, custom_type=record.custom_type)
        elif record.type != "message":
            record.message = None
        elif record.message is None:
            raise ValueError("a record of type message has no message")
        elif record.message.role == "hookMessage":  # Its name until format 3.
            record.message.role = "custom"
        return record

    def _session(self, record: Record, time: int | None) -> Events:
        if record.version > NEWEST_FORMAT:
            raise LogError(f"this is Pi's format {record.version}, and ctxtop reads up to {NEWEST_FORMAT}")
        parent = id_in(record.parent_session) if record.parent_session else None
        self._begun, self._fork, self.calls.cwd = True, Fork(time if parent else None), record.cwd
        return [ev.Identified(Identity(self.agent, record.id, record.cwd, parent))]

    def _use(self, header: Header) -> Events:
        old, self._header = self._header, header
        if header.model != old.model:
            self._cache_ms = None
            return [ev.HeaderSet(header), limits_of(header.model)]
        return [] if header is old else [ev.HeaderSet(header)]

    def _route(self, provider: str | None, model: str | None) -> Events:
        if not model or (provider, model) == (self._header.provider, self._header.model):
            return []
        return self._use(replace(self._header, provider=provider, model=model))

    def _message(self, record: Record, parts: Parts) -> Events:
        message, events = record.message, []
        assert message is not None
        if message.role == "system":
            return [*self._use(patched(self._header, message, parts, self.calls.cwd)), *parts.message()]
        add_message(message, parts, self.calls, self._header.model or "")
        if message.role == "assistant":
            return self._reply(record.id, message, parts)
        if message.role == "toolResult":
            events = spent_by_tool(message, parts.place.seq)
        elif message.role == "user":
            events, self._failed = self._numbering.prompted(message.timestamp, self._last_time), None
            if not self._titled:
                events += self._title(next(part.label for part in parts.parts if part.kind == "user"))
        return events + parts.message()

    def _reply(self, id: str | None, message: Message, parts: Parts) -> Events:
        numbering, events = self._numbering, self._route(message.provider, message.model)
        settled = settled_by(message)
        settled.cache_ms = self._cache_ms = lifetime(message.model or "", settled.usage, self._cache_ms)
        self._failed, self._overflowed = (id, settled.failure) if settled.failure else None, False
        events += numbering.open_attempt(message.timestamp) + numbering.settle(settled)
        if settled.reading:
            events += parts.message()
        if not (settled.reading and any(part.kind == "call" for part in parts.parts)):
            events += numbering.end_turn("completed" if settled.outcome == "ok" else settled.outcome)
        return events

    def _edit(self, record: Record, parts: Parts) -> Events:
        target, new = self._tree.get(record.target_id), record.replacement
        if new is not None:
            content = new.content if isinstance(new, Replacement) else new
            edited = Message(target.role, tool_call_id=target.call) if target else Message("assistant")
            add_message(replace(edited, content=content), parts, self.calls, self._header.model or "")
        elif self._failed and self._failed[0] == record.target_id and not self._numbering.in_turn:
            self._overflowed = overflowed = was_too_long(self._failed[1])
            return [
                *self._numbering.reopen(),
                ev.SummaryStarted() if overflowed else ev.BackedOff(None, None),
            ]
        return [ev.Pruned(self._tree.edit(target, parts.place.seq), parts.node())] if target else []

    def _compaction(self, record: Record, parts: Parts) -> Events:
        parts.add("summary", "", SUMMARY, text_tokens(record.summary), record.summary)
        header, copy = self._header, record.system_message
        first = self._tree.get(record.first_kept_entry_id)
        keep = self._tree.kept(first.seq if first else record.first_kept_entry_index or maxsize)
        return [
            ev.SummarySettled("ok", record.usage.read() if record.usage else None),
            ev.Cleared(self._trigger(record.tokens_before), keep),
            *self._use(restated(header, copy, parts, self.calls.cwd) if copy else header),
            *parts.message(),
        ]

    def _trigger(self, tokens: int) -> ev.Trigger:
        if self._failed and (self._overflowed or self._failed[1].code == OVERFLOW):
            self._failed = None
            return "overflow"
        if self._numbering.in_turn:
            self._compacted_at = min(self._compacted_at, tokens or maxsize)
            return "pressure"
        if tokens >= self._compacted_at:
            return "pressure"
        mark = default_mark(self._header.model)
        return "unknown" if mark is None else "pressure" if tokens > mark else "manual"

    def _branch_summary(self, record: Record, parts: Parts) -> Events:
        parts.add(
            "summary", "", "summary of a branch that was left", text_tokens(record.summary), record.summary
        )
        usage = record.usage.read() if record.usage else None
        return [*([ev.SideCall(parts.place.seq, "branch summary", usage)] if usage else []), *parts.message()]

    def _usage(self, record: Record, parts: Parts) -> Events:
        if record.usage is None or (usage := record.usage.read()) is None:
            return []
        warms = self._cache_ms if record.kind == "cache_warm" else None
        purpose = _PURPOSES.get(record.kind) or record.kind.replace("_", " ")[:40]
        return [ev.SideCall(parts.place.seq, purpose, usage, record.model, cache_ms=warms)]

    def _thinking(self, record: Record, _: Parts) -> Events:
        return self._use(replace(self._header, config=(("thinking", record.thinking_level),)))

    def _title(self, title: str | None) -> Events:
        self._titled |= bool(title)
        return [ev.Titled(title)] if title else []

    _HANDLERS: ClassVar[dict[str, Callable[[PiReader, Record, Parts], Events]]] = {
        "message": _message,
        "custom_message": _message,
        "context_edit": _edit,
        "compaction": _compaction,
        "branch_summary": _branch_summary,
        "usage": _usage,
        "thinking_level_change": _thinking,
        "model_change": lambda self, record, _: self._route(record.provider, record.model_id),
        "session_info": lambda self, record, _: self._title(record.name),
    }
