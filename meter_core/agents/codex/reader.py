"""Reads Codex's records into events.

- Usage comes from `token_usage_record`. Old versions have only `token_count`, which repeats, so
  there one counts only if the cumulative total has changed and it has input.
- A summary call looks like any other until the `compacted` record that follows it.
- Subagents and old forks start with a replay of their parent's records.
"""

from collections.abc import Callable
from typing import Any, ClassVar

import msgspec

from ...model import events as ev
from ...model.events import Trigger
from ...model.identity import Identity
from ...model.usage import Failure, Usage
from ...options import OptionNames
from ...sources.json import decode
from ...tokens.estimate import OVERHEAD, text_tokens
from ..numbering import Numbering
from ..reader import Reader, epoch_ms
from . import records as r
from .items import Items, is_output

Events = list[ev.Event]
_TURN_STARTS = ("task_started", "turn_started")
_TURN_ENDS = ("task_complete", "turn_complete")
_READ_EVENTS = (*_TURN_STARTS, *_TURN_ENDS, "turn_aborted", "token_count", "thread_rolled_back")


class CodexReader(Reader):
    agent = "codex"

    def __init__(self, options: OptionNames) -> None:
        super().__init__(options)
        self._numbering = Numbering()
        self._items = Items(self.calls)
        self._meta: r.MetaPayload | None = None
        self._replaying = False
        self._is_child = False
        self._counters_inherited = False  # Until its own first output, a fork repeats its parent's count.
        self._has_usage_records = False
        self._cumulative: r.Cumulative | None = None
        self._billed: set[str] = set()
        self._reply = 0  # The estimate of the open response, and whether it calls a tool.
        self._calls_tool = False
        self._acted_on = False  # Input has followed the open response, so the next output is another's.
        self._maybe_summary: str | None = None  # The last response, if it could be a summary.
        self._turn_start = -1
        self._prompted = False
        self._user_turns: list[int] = []  # The seq before each.
        self._titled = False
        self._overflowed = False
        self._last_total = 0
        self._compact_at: int | None = None
        self._seq = 0
        self._time: int | None = None
        self._input_time: int | None = None

    def begin_file(self) -> None:
        self._meta = None

    def read(self, line: bytes, index: int) -> ev.Entry:
        try:
            record: Any = decode(line, r.RECORD)
        except msgspec.ValidationError:
            bare = decode(line, r.BARE)
            unread = isinstance(bare.payload, dict) and bare.payload.get("type") not in _READ_EVENTS
            if bare.type in r.TYPES.values() and not (bare.type == "event_msg" and unread):
                raise
            return ev.Entry(index, bare.type, None, ())
        self._seq, self._time = index, epoch_ms(record.timestamp)
        ends_replay = self._replaying and self._is_own(record)
        events = self._HANDLERS[type(record.payload)](self, record.payload)
        if ends_replay:
            self._replaying, self._counters_inherited = False, True
            events.insert(0, ev.Copied(more=False))
        return ev.Entry(index, r.TYPES[type(record)], self._time, events)

    def _is_own(self, record: r.Record) -> bool:
        meta = self._meta
        if meta is None:
            return True
        if meta.subagent_history_start_ordinal is not None and record.ordinal is not None:
            return record.ordinal >= meta.subagent_history_start_ordinal
        if isinstance(record, r.TurnContext):  # In case the turn's start was lost.
            return _is_later(record.payload.turn_id, meta.id) or False
        if not isinstance(record, r.EventMessage) or record.payload.type not in _TURN_STARTS:
            return False
        turn = record.payload
        if (later := _is_later(turn.turn_id, meta.id)) is not None:
            return later
        born = epoch_ms(meta.timestamp)
        return born is None or turn.started_at is None or turn.started_at >= born // 1000

    def _session_meta(self, meta: r.MetaPayload) -> Events:
        if self._meta is not None:
            return []
        epoch_ms(meta.timestamp)
        self._meta, self.calls.cwd = meta, meta.cwd
        self._items.instruct(
            meta.base_instructions.text if meta.base_instructions else "", self.gather(self._seq)
        )
        self._items.set_route(provider=meta.model_provider)
        self._counters_inherited = meta.history_base is not None
        child = meta.source.get("subagent") if isinstance(meta.source, dict) else None
        spawn = child.get("thread_spawn") if isinstance(child, dict) else None
        spawner = spawn.get("parent_thread_id") if isinstance(spawn, dict) else None
        parent = meta.parent_thread_id or (spawner and str(spawner)) or meta.forked_from_id
        title = (meta.agent_path or meta.agent_nickname) if child else None
        self._titled |= bool(title)
        self._is_child = child is not None
        identity = Identity(self.agent, meta.id, meta.cwd, parent or None, child is not None, title)
        events: Events = [ev.Identified(identity), ev.HeaderSet(self._items.header)]
        if meta.subagent_history_start_ordinal or (meta.forked_from_id and meta.history_base is None):
            self._replaying = True
            events.append(ev.Copied(more=True))
        return events

    def _turn_context(self, context: r.ContextPayload) -> Events:
        self._items.set_route(model=context.model, config=(("effort", context.effort),))
        return [ev.HeaderSet(self._items.header)]

    def _item(self, item: r.Item) -> Events:
        header, parts = self._items.header, self.gather(self._seq)
        self._items.add(item, parts)
        self._maybe_summary = None
        events: Events = [] if self._items.header is header else [ev.HeaderSet(self._items.header)]
        if not parts.parts:
            return events
        first = parts.parts[0]
        if is_output(item):
            self._counters_inherited = False
            if self._acted_on:
                events += self._unmetered()
            # A subagent's copy of the history has no usage to close an attempt with.
            if not self._numbering.in_attempt and not (self._replaying and self._is_child):
                self._reply, self._calls_tool = 0, False
                events += [*self._numbering.open_attempt(self._input_time), ev.Responding()]
            self._reply += parts.tokens
            self._calls_tool |= first.kind == "call"
        else:
            self._input_time, self._acted_on = self._time, self._numbering.in_attempt
        if first.kind == "user":
            if not self._prompted:
                self._user_turns.append(self._turn_start)
            self._prompted = True
            if not self._titled:
                self._titled = True
                events.append(ev.Titled(first.label))
        return [*events, ev.Message(parts.node())]

    def _unmetered(self) -> Events:
        """Closes a response that was used although its usage was never logged."""
        self._acted_on = False
        return self._numbering.settle(ev.Settled("ok", timed=False)) if self._numbering.in_attempt else []

    def _usage_record(self, record: r.UsagePayload) -> Events:
        usage = record.usage.read()
        self._has_usage_records = True
        if record.response_id in self._billed:
            return []
        if record.response_id:
            self._billed.add(record.response_id)
        return self._answered(usage, record.model, record.response_id)

    def _answered(self, usage: Usage, model: str | None = None, response: str | None = None) -> Events:
        if not self._numbering.in_attempt:
            self._reply, self._calls_tool = 0, False
        events = self._numbering.open_attempt(self._input_time)
        self._maybe_summary = None if self._calls_tool else response or ""
        if self._prompted:
            self._last_total = usage.prompt + usage.output_tokens
        self._overflowed &= not self._calls_tool
        return events + self._numbering.settle(ev.Settled("ok", usage, self._reply, model=model))

    def _event(self, event: r.EventPayload) -> Events:
        if event.type == "token_count":
            return self._token_count(event.info) if event.info else []
        if event.type in _TURN_STARTS:
            self._turn_start, self._prompted, self._maybe_summary = self._seq - 1, False, None
            self._input_time = self._time
            return [*self._limits(event.model_context_window), *self._numbering.start_turn()]
        if event.type in _TURN_ENDS:
            self._maybe_summary, self._overflowed = None, False
            if not event.error:
                return self._unmetered() + self._numbering.end_turn("completed")
            failure = _failure(event.error)
            self._overflowed = failure.code == "context_window_exceeded"
            events = self._numbering.open_attempt(self._input_time)
            return (
                events
                + self._numbering.settle(ev.Settled("error", failure=failure))
                + self._numbering.end_turn("error")
            )
        if event.type == "turn_aborted":
            return self._numbering.end_turn("aborted")
        if event.type == "thread_rolled_back" and event.num_turns and self._user_turns:
            seq = self._user_turns[-event.num_turns :][0]
            del self._user_turns[-event.num_turns :]
            return [ev.Rewound(seq)]
        return []

    def _token_count(self, info: r.Info) -> Events:
        usage = info.last_token_usage.read()
        changed, self._cumulative = info.total_token_usage != self._cumulative, info.total_token_usage
        events = self._limits(info.model_context_window)
        if self._has_usage_records:
            if not changed and self._numbering.in_attempt:
                events += self._numbering.settle(
                    ev.Settled("error", failure=Failure(message="the stream was cut"))
                )
        elif changed and usage.prompt and not self._counters_inherited:
            events += self._answered(usage)
        return events

    def _limits(self, window: int | None) -> Events:
        """The logged window is 95% of the model's nominal one, and compaction starts at 90% of that."""
        if window is None:
            return []
        nominal = round(window / 0.95)
        self._compact_at = nominal * 9 // 10
        return [ev.LimitsSet((window, nominal), self._compact_at)]

    def _compacted(self, record: r.CompactedPayload) -> Events:
        parts, history = self.gather(self._seq), record.replacement_history
        if any(item.type == "additional_tools" for item in history or ()):
            self._items.forget_tools()
        for item in history or ():
            self._items.add(item, parts, record.message)
        if history is None:
            parts.add(
                "summary",
                "",
                "summary of earlier history",
                OVERHEAD + text_tokens(record.message),
                record.message,
            )
        # A turn that compacts before any prompt is the user's command, unless the window was full.
        full = self._compact_at is not None and self._last_total >= self._compact_at
        trigger: Trigger = "pressure" if self._prompted or full else "manual"
        was_call = self._maybe_summary is not None and record.compaction_response_id in (
            None,
            self._maybe_summary,
        )
        call = ev.Reclassified() if was_call else ev.SummarySettled("ok")
        events: Events = [
            call,
            ev.Cleared("overflow" if self._overflowed and trigger != "manual" else trigger),
        ]
        self._maybe_summary, self._last_total, self._input_time = None, 0, self._time
        return [*events, ev.HeaderSet(self._items.header), ev.Message(parts.node())]

    _HANDLERS: ClassVar[dict[type, Callable[["CodexReader", Any], Events]]] = {
        r.MetaPayload: _session_meta,
        r.ContextPayload: _turn_context,
        r.Item: _item,
        r.UsagePayload: _usage_record,
        r.EventPayload: _event,
        r.CompactedPayload: _compacted,
    }


def _is_later(turn: str | None, thread: str) -> bool | None:
    """UUIDs of version 7 sort by time. Others say nothing."""
    return turn > thread if turn and turn[14:15] == thread[14:15] == "7" else None


def _failure(error: object) -> Failure:
    if not isinstance(error, dict):
        return Failure(message=str(error))
    code, message = error.get("codex_error_info"), error.get("message")
    if isinstance(code, dict):
        code = next(iter(code), None)
    return Failure(str(code) if code else None, None, str(message) if message else None)
