"""Reads Claude Code's records into events.

- Each content block of a response has its own line, which repeats the usage. The last line's stands.
- A message of the model `<synthetic>` is the client's own, and is neither context nor usage.
"""

from collections.abc import Callable
from itertools import chain
from typing import ClassVar

import msgspec
from msgspec.structs import replace

from ...model import events as ev
from ...model.events import Trigger
from ...model.identity import Identity
from ...model.items import LABEL, Header
from ...model.usage import Failure
from ...options import OptionNames
from ...sources.json import decode
from ...tokens.estimate import OVERHEAD
from ...tokens.parts import carried_over
from ..numbering import Numbering
from ..reader import Reader, epoch_ms
from .chain import Chain
from .clues import WindowClues
from .copies import Copies
from .messages import Messages, blocks_of, client_tag, main_text, typed_command
from .model_calls import ModelCalls
from .records import BARE, RECORD, Compaction, Message, Params, Record, ToolResult
from .requests import Requests, Sent
from .responses import advice_in, cache_life, client_total, failure_in, inline_child, settled_by

type Events = list[ev.Event]
_TURN_ENDS = {"end_turn": "completed", "stop_sequence": "completed", "refusal": "blocked"}
_TIMED = {"user", "assistant", "attachment", "system", "api-request"}


class ClaudeCodeReader(Reader):
    agent = "claude-code"

    def __init__(self, options: OptionNames) -> None:
        super().__init__(options)
        self._numbering = Numbering()
        self._requests = Requests(self._numbering)
        self._chain = Chain()
        self._clues = WindowClues()
        self._messages = Messages(self.calls)
        self._model_calls = ModelCalls()
        self._shapes: dict[str | None, Header] = {}
        self._header: Header | None = None
        self._asked: tuple[Header | None, Params] | None = None  # What that header was made from.
        self._responses: set[object] = set()
        self._sidechain: bool | None = None  # Whether this is a child's own log.
        self._title_rank = 0
        self._copies = Copies()
        self._summary_logged = False
        self._refused = False
        self._after_boundary = False
        self._seq = 0
        self._time: int | None = None
        self._input_time: int | None = None
        self._reply_time = 0
        self._has_answered = False  # The last thing in the turn is a reply that calls no tool.
        self._command: str | None = None  # The last one typed, which is the title if it starts the work.
        self._cache_ms: int | None = None
        self._version: str | None = None

    def read(self, line: bytes, index: int) -> ev.Entry:
        try:
            record = decode(line, RECORD)
        except msgspec.ValidationError:
            if (kind := decode(line, BARE).type) in self._HANDLERS:
                raise
            return ev.Entry(index, kind, None, ())
        kind, uuid = record.type, record.uuid
        if self._sidechain is None and kind == "queue-operation":
            self._copies.queued(record)
        if (handler := self._HANDLERS.get(kind)) is None or uuid in self._chain.seqs:
            if uuid is not None:
                self._chain.add(uuid, index)
            return ev.Entry(index, kind, None, ())
        self._seq, self._time = index, (time := epoch_ms(record.timestamp))
        if record.is_sidechain and self._sidechain is False:
            return ev.Entry(index, kind, time, inline_child(record))
        self._size(record)  # This is what bad content fails in, so it comes before any change.
        events = self._identity(record) if self._sidechain is None and uuid else []
        if record.version != self._version and record.version:
            self._version = record.version
            self._clues.written_by(record.version)
            events += self._limits() if self._header else []
        if time is not None and kind in _TIMED and (calls := self._model_calls.until(time)):
            events += self._placed(calls)
        events += handler(self, record)
        if uuid is not None:
            self._chain.add(uuid, index)
        return ev.Entry(index, kind, time, events)

    @property
    def out_of_order(self) -> bool:
        return self._model_calls.out_of_order

    def read_side(self, line: bytes) -> None:
        self._model_calls.read(line)

    def flush(self) -> ev.Entry | None:
        events = self._placed(self._model_calls.rest())
        return ev.Entry(0, "model_call", None, events, count=0) if events else None

    def _placed(self, calls: Events) -> Events:
        if all(isinstance(call, ev.SideCall) for call in calls):
            return calls
        self._summary_logged = any(isinstance(call, ev.SummarySettled) for call in calls)
        self._refused |= bool(self._requests)  # The request was too long, though the log does not say so.
        return [*self._requests.fail_all(), *calls]

    def _size(self, record: Record) -> None:
        kind, message = record.type, record.message
        self.calls.cwd = self.calls.cwd or record.cwd
        if kind != "assistant" and kind != "user":
            if kind == "attachment":
                self._messages.add_attachment(record, self.gather(self._seq, OVERHEAD))
        elif message is None:
            raise ValueError(f"a record of type {kind} has no message")
        elif kind == "user":
            self._messages.add_input(record, message.content, self.gather(self._seq, OVERHEAD))
        else:
            self._messages.model = message.model or ""
            spare = 0 if message.id in self._responses else OVERHEAD
            self._messages.add_reply(message.content, self.gather(self._seq, spare))

    def _node(self) -> Events:
        assert self.gathered is not None
        return self.gathered.message()

    def _limits(self) -> Events:
        return self._requests.under(self._clues.limits())

    def _identity(self, record: Record) -> Events:
        self._sidechain, self.calls.cwd = record.is_sidechain, record.cwd
        if record.is_sidechain and record.agent_id:
            identity = Identity(self.agent, record.agent_id, record.cwd, record.session_id, delegated=True)
        else:
            parent = (record.forked_from or {}).get("sessionId")
            identity = Identity(self.agent, record.session_id, record.cwd, parent and str(parent))
        cut = isinstance(record.parent_uuid, str) and record.parent_uuid not in self._chain.seqs
        return [ev.Identified(identity), ev.StartMissing()] if cut else [ev.Identified(identity)]

    def _title(self, title: str | None, rank: int) -> Events:
        if not title or rank < self._title_rank:
            return []
        self._title_rank = rank
        return [ev.Titled(title)]

    def _branch(self, record: Record, is_prompt: bool = False) -> Events:
        parent = record.parent_uuid
        if parent is msgspec.UNSET or (parent is None and not is_prompt):
            return []
        seq = self._chain.rewind(parent)
        return [] if seq is None else [ev.Rewound(seq)]

    def _user(self, record: Record) -> Events:
        assert record.message is not None
        self._input_time = self._time
        blocks = blocks_of(record.message.content)
        if record.is_compact_summary:
            events = [] if self._after_boundary else self._boundary(Compaction("manual"))  # It was lost.
            self._after_boundary = False
            self._chain.summarised(record.uuid, self._seq)
            return events + self._node()
        if "tool_use_id" in chain.from_iterable(blocks):
            self._has_answered = False
            child = result.agent_id if isinstance(result := record.tool_use_result, ToolResult) else None
            return [*self._node(), ev.Spawned(child)] if isinstance(child, str) else self._node()
        text = main_text(blocks)
        tag = client_tag(text)
        if text.startswith("[Request interrupted by user"):
            self._requests.forget()
            return [*self._node(), *self._numbering.end_turn("aborted")]
        if record.is_meta or tag not in (None, "task-notification"):
            self._numbering.new_turn_due |= not record.is_meta
            clue = self._clues.read_output(text)
            events = self._branch(record)
            self._chain.add(record.uuid, self._seq, is_prompt=tag == "command")
            if tag == "command":
                self._command = typed_command(text)[:LABEL]
                events += self._end_answered_turn()
            return [*events, *self._node(), *(self._limits() if clue else ())]
        events = self._branch(record, is_prompt=True)
        self._chain.add(record.uuid, self._seq, is_prompt=True)
        self._requests.forget()
        self._copies.prompted(text, self._time)
        if not self._title_rank and tag is None:
            events += self._title(text[:LABEL], 1)
        return [*events, *self._end_answered_turn(), *self._numbering.start_turn(), *self._node()]

    def _end_answered_turn(self) -> Events:
        """Old versions often log no reason for a reply's end, so only what follows ends its turn."""
        return self._numbering.end_turn("completed", self._reply_time or None) if self._has_answered else []

    def _attachment(self, record: Record) -> Events:
        events = [*self._branch(record), *self._node()]
        about = record.attachment
        if about and about.type == "model" and isinstance(about.identity, dict):
            self._clues.logs_requests = True
            self._clues.chose(str(about.identity.get("modelId")))
            events += self._limits()
        return events

    def _shape(self, record: Record) -> Events:
        self._copies.requested()
        if record.shape is not None:
            system, parts = record.shape.system, self.gather(self._seq)
            text = system if isinstance(system, str) else "".join([block.text for block in system])
            loaded = [tool for tool in record.shape.tools if not tool.get("defer_loading")]
            self._shapes[record.shape_hash] = parts.with_system(parts.with_tools(Header(), loaded), text)
        return []

    def _request(self, record: Record) -> Events:
        params = record.params or Params()
        self._copies.requested()
        self._clues.logs_requests = True
        if params.model:
            self._clues.chose(params.model, "context-1m" in "".join(params.betas))
        shape = self._shapes.get(record.shape_hash)
        if self._asked != (shape, params):
            self._asked = (shape, params)
            config = (
                ("thinking", str((params.thinking or {}).get("type"))),
                ("effort", str((params.output_config or {}).get("effort"))),
            )
            self._header = carried_over(
                self._header, replace(shape or Header(), model=params.model, config=config)
            )
        sent = Sent(self._time, self._header or Header(), self._clues.limits())
        return self._requests.sent(record.id or str(self._seq), sent)

    def _assistant(self, record: Record) -> Events:
        message, parts = record.message, self.gathered
        assert message is not None and parts is not None
        if message.model == "<synthetic>":
            return self._client_message(record, message)
        key = message.id or self._seq
        is_new = key not in self._responses
        self._responses.add(key)
        self._reply_time = self._time or 0
        settled = settled_by(message, key)
        events: Events = [settled]
        self._has_answered |= is_new
        for part in parts.parts:
            self._has_answered &= part.kind != "call"
        if is_new:
            settled.cache_ms = self._cache_ms = cache_life(record, settled.usage, self._cache_ms)
            events = self._model(message.model) + self._requests.answering(
                record.request_ref, self._input_time
            )
            if not self._title_rank and self._command:
                events += self._title(self._command, 1)
            events += self._numbering.settle(settled)
            if self._copies.includes(record, self._time):
                events.append(ev.Copied(more=False))
        events += parts.message()
        if message.usage and message.usage.iterations:
            events += advice_in(message, key)
        reason = (
            "max-tokens" if settled.outcome == "max-tokens" else _TURN_ENDS.get(message.stop_reason or "")
        )
        if reason and not self._requests:
            events += self._numbering.end_turn(reason)
        return events

    def _model(self, model: str | None) -> Events:
        """Without a logged request, the response is all that names the model."""
        if self._requests or not model or (self._header and model.startswith(self._header.model or "\0")):
            return []
        self._header, self._asked = replace(self._header or Header(), model=model), None
        self._clues.answered(model)
        return [ev.HeaderSet(self._header), *self._limits()]

    def _client_message(self, record: Record, message: Message) -> Events:
        if not record.is_api_error_message:
            return []
        text = " ".join([str(block.get("text", "")) for block in blocks_of(message.content)])
        code = record.error if isinstance(record.error, str) else None
        events = self._requests.fail(Failure(code, record.api_error_status, text), self._input_time)
        self._requests.forget()
        return events + self._numbering.end_turn("error")

    def _system(self, record: Record) -> Events:
        if record.subtype == "api_error":
            failure = failure_in(record.error)
            backoff = ev.BackedOff(record.retry_in_ms, failure)
            if not self._requests and self._time is not None and self._time < self._reply_time:
                # Old versions log an error only after the answer that followed it.
                return [ev.Settled("error", failure=failure), backoff]
            return [*self._requests.fail(failure, self._input_time), backoff]
        if record.subtype == "compact_boundary":
            return self._boundary(record.compact_metadata or Compaction())
        events = self._branch(record)
        if record.subtype == "turn_duration" or (
            record.subtype == "stop_hook_summary" and self._has_answered
        ):
            events += self._numbering.end_turn("completed")
        elif isinstance(record.content, str) and self._clues.read_output(record.content):
            events += self._limits()
        return events

    def _boundary(self, about: Compaction) -> Events:
        events = [] if self._summary_logged else self._placed([ev.SummarySettled("ok")])
        trigger: Trigger = (
            "manual" if about.trigger == "manual" else "overflow" if self._refused else "pressure"
        )
        self._summary_logged = self._refused = False
        self._after_boundary = True
        return [*events, ev.Cleared(trigger, self._chain.compact(about))]

    _HANDLERS: ClassVar[dict[str, Callable[[ClaudeCodeReader, Record], Events]]] = {
        "user": _user,
        "assistant": _assistant,
        "attachment": _attachment,
        "system": _system,
        "api-request": _request,
        "api-request-shape": _shape,
        "cost-state": lambda _, record: client_total(record),
        "ai-title": lambda self, record: self._title(record.ai_title, 2),
        "custom-title": lambda self, record: self._title(record.custom_title, 3),
    }
