"""Reads dsh's records into events. The formats differ in four ways, and all of them end here:

- before 3 the system prompt is in the header, and the anchor is the surface at the step's start;
- before 2 a reply's chunks are events of their own, which its message names by seq;
- before 3 a replacement's range has other field names, and before 4 a tool's result is wrapped;
- before 2 a fork's copied history is a count in the header, and later a marker after it.
"""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import msgspec
from msgspec import Raw

from ...errors import LogError
from ...model import events as ev
from ...model.identity import Identity
from ...model.items import Header
from ...model.usage import Failure
from ...options import NEWEST_DSH_FORMAT, OptionNames
from ...sources.json import decode, loose
from ...tokens.estimate import OVERHEAD, block_tokens
from ...tokens.parts import carried_over
from ..reader import Reader
from . import records as r
from .header import default_threshold, read_header
from .home import DshHome
from .messages import Messages
from .restart import Restarts
from .seed import Seed
from .stream import ChunkLog, assemble, members, outcome

type Events = Sequence[ev.Event]
_OTHER = msgspec.json.Decoder(r.Other)
_ANYTHING = msgspec.json.Decoder(dict[str, Raw])
_TYPE_NAMES = frozenset(r.TYPES.values())
_ROLES = {
    r.UserMessage: "user",
    r.SystemMessage: "system",
    r.DeveloperMessage: "developer",
    r.ToolResult: "tool",
    r.AssistantMessage: "assistant",
}


class DshReader(Reader):
    agent = "dsh"

    def __init__(self, options: OptionNames) -> None:
        super().__init__(options)
        self._version = -1
        self._guessing = False
        self._seq = 0
        self._restarts = Restarts()
        self._seed: Seed | None = None
        self._messages = Messages(options.get("home") or str(DshHome().root()), self.calls)
        self._chunks = ChunkLog()
        self._finished: tuple[int, int, int] | None = None  # The last `finish` event's turn, step and seq.
        self._sampled = False
        self._header: Header | None = None
        self._window: int | None = None
        self._max_tokens: int | None = None
        self._labelled = False

    @property
    def holds_text(self) -> bool:
        return bool(self._chunks)

    def read(self, line: bytes, index: int) -> ev.Entry:
        if self._version < 0:
            return self._open(line, index)
        try:
            record: Any = decode(line, r.RECORD)
        except msgspec.ValidationError as error:
            entry = self._other(line, error, index)
        else:
            if (handler := self._HANDLERS.get(kind := type(record))) is None:
                entry = self._packed(record)
            elif record.surface_op is not None and kind not in _ROLES:
                raise ValueError(f"{r.TYPES[kind]} changes the window, which it should not")
            else:
                seq, time = record.seq, record.time
                fault = self._restarts.notice(seq, time, index)
                self._seq = seq = seq + self._restarts.shift
                entry = ev.Entry(seq, r.TYPES[kind], time, handler(self, record), 1, fault)
        if self._seed is not None and self._seed.ends_before(entry, index):
            self._seed = None
            entry.events = (ev.Copied(more=False), *entry.events)
        return entry

    def _open(self, line: bytes, index: int) -> ev.Entry:
        decode(line, _ANYTHING)
        if loose(line).get("type") == "session":
            try:
                return self._session(line)
            except ValueError as error:
                raise LogError(f"the session header is damaged: {str(error)[:200]}") from None
        # With no header, the format is the newest that the records do not rule out.
        self._guessing = (version := self.options.get("assume_format")) is None
        self._version = NEWEST_DSH_FORMAT if version is None else version
        return self.without_start(self.read(line, index), "dsh")

    def _format_is_at_most(self, version: int) -> None:
        if self._guessing:
            self._version = min(self._version, version)

    def _session(self, line: bytes) -> ev.Entry:
        version = self.options.get("assume_format")
        if version is None:
            version = decode(line, msgspec.json.Decoder(r.Version)).version
        if version > NEWEST_DSH_FORMAT:
            raise LogError(
                f"dsh log format {version} is newer than the {NEWEST_DSH_FORMAT} that this ctxtop knows;"
                f" upgrade ctxtop, or try --assume-format {NEWEST_DSH_FORMAT}"
            )
        head = decode(line, msgspec.json.Decoder(r.Session))
        self._version = version
        self.calls.cwd = head.cwd
        identity = Identity(self.agent, head.id, head.cwd, head.parent_session, head.origin == "subagent")
        seeded = bool(head.seed_length) if version < 2 else head.is_seeded
        self._seed = Seed(head.seed_length if version < 2 else None, head.created_at) if seeded else None
        return ev.Entry(0, "session", head.created_at, (ev.Identified(identity), ev.Copied(seeded)), count=0)

    def _other(self, line: bytes, error: msgspec.ValidationError, due: int) -> ev.Entry:
        try:
            other = decode(line, _OTHER)
        except msgspec.ValidationError:
            raise error from None
        if other.type in _TYPE_NAMES:
            raise ValueError(f"{other.type}: {error}")
        if other.surface_op is not None:
            raise ValueError(f"the unknown event {other.type[:60]!r} changes the window")
        fault = self._restarts.notice(other.seq, other.time if type(other.time) is int else None, due)
        return ev.Entry(other.seq + self._restarts.shift, other.type, None, (), fault=fault)

    def _request_header(self, event: r.RequestHeader) -> Events:
        self._header = carried_over(self._header, read_header(event.data.header, self.gather(self._seq)))
        if event.data.header.system is not None:
            self._format_is_at_most(2)
        self._max_tokens = event.data.header.config.max_tokens
        return ev.HeaderSet(self._header), self._limits()

    def _request_context(self, event: r.RequestContext) -> Events:
        self._window = event.data.context_window
        return (self._limits(),)

    def _limits(self) -> ev.LimitsSet:
        threshold = default_threshold(self._version, self._window, self._max_tokens)
        return ev.LimitsSet((ev.Limit(self._window, threshold),))

    def _message(
        self, event: r.Event, message: r.Message
    ) -> tuple[ev.Message] | tuple[ev.Message, ev.Resumed] | tuple[()]:
        op = event.surface_op
        if op is None:
            return ()
        node = self._messages.node(_ROLES[type(event)], message, self.gather(self._seq))
        if isinstance(op, str):
            return (ev.Message(node),)
        start, end = (op.start, op.end) if op.start_seq is None else (op.start_seq, op.end_seq)
        if start is None or end is None:
            raise ValueError("a replacement has no range")
        replaced = ev.Message(node, (self._restarts.named(start), self._restarts.named(end)))
        return (replaced, ev.Resumed()) if isinstance(event, r.ToolResult) else (replaced,)

    def _reply(self, event: r.AssistantMessage) -> Events:
        data, message = event.data, event.data.message
        step = (data.turn, data.step)
        added = self._message(event, message)
        reply = added[0].node.heuristic_tokens if added else 0
        usage, chunks, key = data.usage, data.stream, None
        if self._version < 2:
            seqs = event.source_event_seqs
            chunks = None if seqs is None else self._chunks.named(seqs)
            key = self._finished if self._finished and self._finished[:2] == step else None
        stream = assemble(chunks or [])
        if usage and self._header and chunks is not None and stream.blocks != message.content:
            reply = OVERHEAD + sum(map(block_tokens, stream.blocks)) if stream.blocks else 0
        origin = message.source
        settled = ev.Settled(
            "aborted" if data.interrupted else outcome(stream.finish, "ok"),
            usage.read() if usage else None,
            reply_tokens=reply,
            first_token=stream.first_token,
            provider=origin.provider if origin else None,
            model=origin.model if origin else None,
            step=step,
            key=key,
            # With two writers there is no one meter to equal, so the provider's count stands as it is.
            from_step_start=self._version < 3 and not self._restarts.shift,
        )
        if usage is None and stream.usage is not None and self._version >= 2:
            return ev.Sampled(stream.usage.read()), settled, *added  # It is billed, but anchors nothing.
        return settled, *added

    def _attempt(self, event: r.AssistantAttempt) -> Events:
        stream = assemble(event.data.stream)
        usage = stream.usage.read() if stream.usage else None
        failure = stream.finish.failure if stream.finish else None
        result = outcome(stream.finish, "error" if stream.finish else "interrupted")
        return (ev.Settled(result, usage, first_token=stream.first_token, failure=failure),)

    def _chunk(self, event: r.AssistantChunk) -> Events:
        item, chunk = event.data, event.data.chunk
        if chunk is None:
            raise ValueError("assistant/chunk has no chunk")
        item.time = event.time
        self._format_is_at_most(1)
        self._chunks.add(event.seq, item)
        if chunk.usage is not None:
            self._sampled = True
            return (ev.Sampled(chunk.usage.read()),)
        if chunk.type != "finish":
            return ()
        result, failure = outcome(chunk.reason, "ok"), chunk.reason.failure if chunk.reason else None
        sampled, self._sampled, self._finished = self._sampled, False, None
        if result != "error":
            if not sampled:
                return ()  # Its message may bring the usage, and settles it.
            self._finished = (item.turn, item.step, self._seq)
        return (ev.Settled(result, failure=failure, key=self._finished),)

    def _packed(self, record: r.Packed) -> ev.Entry:
        run = record.data
        run.type, run.time0, run.chunk = r.TYPES[type(record)], record.time0, None
        count = len(members(run))
        self._chunks.add_run(record.seq0, count, run)
        return ev.Entry(record.seq0 + self._restarts.shift, run.type, record.time0, (), count)

    def _step_end(self, event: r.StepEnd) -> Events:
        self._chunks.clear()
        return (ev.StepEnded((event.data.turn, event.data.step)),)

    def _tool_call(self, event: r.ToolCall) -> Events:
        if (call := event.data).call_id not in self.calls:
            self.calls.note(call.call_id, call.name, call.arguments)
        return ()

    def _shadow(self, event: r.Summary | r.Prune) -> Events:
        data = event.data
        replaces = (
            self._restarts.named(data.shadowed_range.start),
            self._restarts.named(data.shadowed_range.end),
        )
        if isinstance(event, r.Prune):
            return (ev.Shadowed("prune", replaces, data.shadowed_token_count),)
        call = ev.SummarySettled("ok", data.usage.read() if data.usage else None, data.provider, data.model)
        return call, ev.Shadowed("summary", replaces, data.shadowed_token_count)

    def _compaction_end(self, event: r.CompactionEnd) -> Events:
        error = event.data.error
        if error is None:
            return ev.SummarySettled("interrupted"), ev.Resumed()
        message = error.get("message", error) if isinstance(error, dict) else error
        return (ev.SummarySettled("error", failure=Failure(message=str(message))),)

    def _offload(self, event: r.Offload) -> Events:
        return ev.Offloaded(
            [(self._restarts.named(target.seq), target.image_indexes) for target in event.data.targets]
        ), ev.Resumed()

    def _end_seed(self, event: r.EndSeed) -> Events:
        if not event.data.inherited:
            return ()
        self._seed = None
        return (ev.Copied(more=False),)

    def _title(self, event: r.Title | r.Descriptor) -> Events:
        # A child's label says what it is for; its title is only the start of its prompt, or its parent's.
        if isinstance(event, r.Descriptor) and event.data.label:
            self._labelled = True
            return (ev.Titled(event.data.label),)
        return (ev.Titled(event.data.title),) if event.data.title and not self._labelled else ()

    _HANDLERS: ClassVar[dict[type, Callable[[DshReader, Any], Events]]] = {
        r.TurnStart: lambda self, event: (ev.TurnStarted(event.data.turn),),
        r.TurnEnd: lambda self, event: (
            ev.TurnEnded(event.data.reason.kind if event.data.reason else "ended"),
        ),
        r.StepStart: lambda self, event: (ev.StepStarted((event.data.turn, event.data.step)),),
        r.StepEnd: _step_end,
        r.RequestHeader: _request_header,
        r.RequestContext: _request_context,
        r.UserMessage: lambda self, event: self._message(event, event.data),
        r.SystemMessage: lambda self, event: self._message(event, event.data.message),
        r.DeveloperMessage: lambda self, event: self._message(event, event.data.message),
        r.ToolResult: lambda self, event: self._message(event, event.data.message),
        r.AssistantMessage: _reply,
        r.AssistantAttempt: _attempt,
        r.AssistantChunk: _chunk,
        r.Retry: lambda self, event: (ev.BackedOff(event.data.delay_ms, event.data.failure),),
        r.RetryStarted: lambda self, _: (ev.Retried(),),
        r.ToolCall: _tool_call,
        r.CompactionStart: lambda self, event: (ev.SummaryStarted(manual=event.data.turn is None),),
        r.CompactionEnd: _compaction_end,
        r.Summary: _shadow,
        r.Prune: _shadow,
        r.Offload: _offload,
        r.Title: _title,
        r.Descriptor: _title,
        r.Catalog: lambda _, event: (ev.Spawned(event.data.child_id),) if event.data.child_id else (),
        r.EndSeed: _end_seed,
    }
