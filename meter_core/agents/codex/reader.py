"""Reads Codex's records into events.

- A summary call looks like any other until the `compacted` record that follows it.
- A turn that compacts before any prompt is the user's command, unless a prompt follows in it.
- Old versions log no start or end of a turn. A prompt starts one, and a reply that calls no tool ends it.
"""

from collections.abc import Callable
from typing import Any, ClassVar

import msgspec
from msgspec.structs import replace

from ...model import events as ev
from ...model.events import Trigger
from ...model.identity import Identity
from ...model.items import Part
from ...model.quotas import quota_of
from ...model.usage import Failure
from ...options import OptionNames
from ...sources.json import decode, loose
from ...tokens.estimate import OVERHEAD, text_tokens
from ...tokens.parts import SUMMARY
from ..numbering import Numbering
from ..reader import Reader, epoch_ms
from . import records as r
from .items import Items, is_output
from .models import counted_reasoning, divides_prompts, drops_reasoning, limits_of
from .replay import TURN_STARTS, is_own
from .responses import Responses

type Events = list[ev.Event]
_TURN_ENDS = ("task_complete", "turn_complete")
_READ_EVENTS = (*TURN_STARTS, *_TURN_ENDS, "turn_aborted", "token_count", "thread_rolled_back")
_REVIEWING = {
    "entered_review_mode": True,
    "EnteredReviewMode": True,
    "exited_review_mode": False,
    "ExitedReviewMode": False,
}


class CodexReader(Reader):
    agent = "codex"

    def __init__(self, options: OptionNames) -> None:
        super().__init__(options)
        self._numbering = Numbering()
        self._items = Items(self.calls)
        self._responses = Responses(self._numbering)
        self._meta: r.MetaPayload | None = None
        self._begun = False
        self._replaying = False
        self._is_child = False
        self._logs_turns = False
        self._turn_start = -1
        self._prompted = False
        self._compacted_unasked = False
        self._review_is_due = False  # The client writes a review's result as a reply, with no request.
        self._user_turns: list[int] = []  # The seq before each.
        self._reasoning: list[int] = []  # The seqs of what a new prompt may drop.
        self._reasoning_counted = 0  # By the client, since the last compaction.
        self._titled = False
        self._overflowed = False
        self._limits: ev.LimitsSet | None = None
        self._rate_limits = b""
        self._seq = 0
        self._time: int | None = None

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
        ends_replay = self._replaying and is_own(record, self._meta)
        events = self._HANDLERS[type(payload := record.payload)](self, payload)
        if ends_replay:
            self._replaying, self._responses.counters_inherited = False, True
            events.insert(0, ev.Copied(more=False))
        entry = ev.Entry(index, r.TYPES[type(record)], self._time, events)
        if self._begun:
            return entry
        self._begun = True
        return entry if self._meta else self.without_start(entry, "Codex")

    def _session_meta(self, meta: r.MetaPayload) -> Events:
        if self._meta is not None:
            return []
        epoch_ms(meta.timestamp)
        self._meta, self.calls.cwd = replace(meta, base_instructions=None), meta.cwd
        self._items.instruct(
            meta.base_instructions.text if meta.base_instructions else "", self.gather(self._seq)
        )
        self._items.set_route(provider=meta.model_provider)
        self._responses.counters_inherited = meta.history_base is not None
        self._responses.divided = divides_prompts(meta.cli_version)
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
        self._review_is_due = False
        self._items.set_route(model=context.model, config=(("effort", context.effort),))
        return [ev.HeaderSet(self._items.header)]

    def _item(self, item: r.Item) -> Events:
        header, parts, responses = self._items.header, self.gather(self._seq), self._responses
        is_review, self._review_is_due = self._review_is_due and item.role == "assistant", False
        self._items.add(replace(item, role="review") if is_review else item, parts)
        responses.maybe_summary = None
        events: Events = [] if self._items.header is header else [ev.HeaderSet(self._items.header)]
        if not parts.parts:
            return events
        first = parts.parts[0]
        if is_output(item) and not is_review:
            # A subagent's copy of the history has no usage to close an attempt with.
            events += responses.output(item, metered=not (self._replaying and self._is_child))
            if first.kind == "reasoning" and drops_reasoning(header.model):
                self._reasoning.append(self._seq)
                self._reasoning_counted += counted_reasoning(len(item.encrypted_content))
        else:
            responses.input(self._time)
        if first.kind == "user":
            events += self._prompt(first)
        events.append(ev.Message(parts.node()))
        return events

    def _prompt(self, part: Part) -> Events:
        events: Events = []
        if not self._logs_turns:
            events += [*self._responses.unmetered(), *self._start_turn()]
        if not self._prompted:
            self._user_turns.append(self._turn_start)
        if self._compacted_unasked:
            events.append(ev.Retriggered("overflow" if self._overflowed else "pressure"))
        if self._reasoning:
            events.append(ev.ReasoningDropped(self._reasoning, self._reasoning_counted))
        if not self._titled:
            events.append(ev.Titled(part.label))
        self._prompted, self._titled, self._compacted_unasked, self._reasoning = True, True, False, []
        return events

    def _start_turn(self) -> Events:
        self._turn_start, self._prompted, self._compacted_unasked = self._seq - 1, False, False
        self._responses.maybe_summary, self._responses.input_time = None, self._time
        return self._numbering.start_turn()

    def _usage_record(self, record: r.UsagePayload) -> Events:
        return self._answered(self._responses.usage_record(record))

    def _answered(self, events: Events) -> Events:
        if events and isinstance(events[-1], ev.StepEnded):
            if self._responses.last.calls:
                self._overflowed = False
            elif not self._logs_turns:
                events += self._numbering.end_turn("completed")
        return events

    def _event(self, event: r.EventPayload) -> Events:
        kind, responses = event.type, self._responses
        if kind == "token_count":
            if event.info is None:
                return self._quotas(event)
            events = self._answered(responses.token_count(event.info, self._seq))
            return [*self._window(event.info.model_context_window), *events, *self._quotas(event)]
        if kind in TURN_STARTS:
            self._logs_turns, self._review_is_due = True, False
            return [*self._window(event.model_context_window), *self._start_turn()]
        if kind in _TURN_ENDS:
            failure = _failure(event.error) if event.error else None
            responses.maybe_summary, responses.reviewing = None, False
            self._overflowed = bool(failure and failure.code == "context_window_exceeded")
            events = responses.failed(failure) if failure else responses.unmetered()
            return events + self._numbering.end_turn("error" if failure else "completed")
        if kind == "turn_aborted":
            responses.reviewing = False
            return self._numbering.end_turn("aborted")
        if kind == "thread_rolled_back" and event.num_turns and self._user_turns:
            seq = self._user_turns[-event.num_turns :][0]
            del self._user_turns[-event.num_turns :]
            return [ev.Rewound(seq)]
        if event.thread_settings:
            tier = event.thread_settings.service_tier
            responses.tier = None if tier in ("default", "auto") else tier
        elif (reviewing := _REVIEWING.get(event.item.type if event.item else kind)) is not None:
            responses.reviewing, self._review_is_due = reviewing, not reviewing
        child = event.item.agent_thread_id if event.item else event.new_thread_id
        # A child's other activities can name its parent or a sibling.
        is_new = not (self._is_child and event.item and event.item.kind != "started")
        return [ev.Spawned(child)] if child and is_new else []

    def _window(self, window: int | None) -> Events:
        if window is None or self._responses.reviewing or limits_of(window) == self._limits:
            return []
        self._limits = limits_of(window)
        return [self._limits]

    def _quotas(self, event: r.EventPayload) -> Events:
        if (logged := bytes(event.rate_limits)) == self._rate_limits:
            return []
        self._rate_limits, limits = logged, loose(logged)
        if limits.get("limit_id") not in ("codex", None):  # One model's own allowance.
            return []
        spans = [one for name in ("primary", "secondary") if isinstance(one := limits.get(name), dict)]
        found = [
            quota_of(one.get("window_minutes"), one.get("used_percent"), one.get("resets_at"))
            for one in spans
        ]
        return [ev.QuotasSet(tuple(filter(None, found)))] if any(found) else []

    def _compacted(self, record: r.CompactedPayload) -> Events:
        parts, history, responses = self.gather(self._seq), record.replacement_history, self._responses
        if any(item.type == "additional_tools" for item in history or ()):
            self._items.forget_tools()
        for item in history or ():
            self._items.add(item, parts, record.message)
        if history is None:
            parts.add("summary", "", SUMMARY, OVERHEAD + text_tokens(record.message), record.message)
        trigger: Trigger = ("overflow" if self._overflowed else "pressure") if self._prompted else "manual"
        was_call = responses.maybe_summary is not None and record.compaction_response_id in (
            None,
            responses.maybe_summary,
        )
        self._compacted_unasked, self._reasoning, self._reasoning_counted = not self._prompted, [], 0
        responses.maybe_summary, responses.last_total, responses.input_time = None, 0, self._time
        return [
            ev.Reclassified() if was_call else ev.SummarySettled("ok"),
            ev.Cleared(trigger),
            ev.HeaderSet(self._items.header),
            ev.Message(parts.node()),
        ]

    _HANDLERS: ClassVar[dict[type, Callable[[CodexReader, Any], Events]]] = {
        r.MetaPayload: _session_meta,
        r.ContextPayload: _turn_context,
        r.Item: _item,
        r.UsagePayload: _usage_record,
        r.EventPayload: _event,
        r.CompactedPayload: _compacted,
    }


def _failure(error: object) -> Failure:
    if not isinstance(error, dict):
        return Failure(message=str(error))
    code, message = error.get("codex_error_info"), error.get("message")
    if isinstance(code, dict):
        code = next(iter(code), None)
    return Failure(str(code) if code else None, None, str(message) if message else None)
