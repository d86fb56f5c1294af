"""OpenCode 1: a row for each message, and one for each of its parts."""

from itertools import takewhile
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.json import Decoder, encode
from msgspec.structs import replace

from ...model.usage import Failure, Outcome
from ...sources.json import decode
from ..reader import Time
from . import records as r
from .tables import Row, Tables, turn_end

_TOO_LONG = Failure("context_overflow", message="the prompt was too long")
_CUT = Failure(message="the stream was cut")
_REFUSALS = (
    "The user rejected permission to use this specific tool call.",
    "The user dismissed this question",
)


class _Times(Struct):
    created: Time | None = None
    completed: Time | None = None
    start: Time | None = None
    end: Time | None = None
    compacted: Time | None = None


class _ErrorData(Struct, rename="camel"):
    message: str | None = None
    status_code: Annotated[int, Meta(ge=0, le=999)] | None = None


class _Error(Struct):
    name: str
    data: _ErrorData = msgspec.field(default_factory=_ErrorData)


class Message(Struct, rename={"parent": "parentID", "provider": "providerID", "model_id": "modelID"}):
    role: str
    time: _Times
    id: str = ""  # Only in the journal.
    parent: str | None = None
    provider: str | None = None
    model_id: str | None = None
    variant: str | None = None
    tokens: r.Tokens | None = None
    finish: str | None = None
    error: _Error | None = None
    summary: msgspec.Raw = msgspec.Raw()  # True for a summary call. A prompt keeps its turn's diffs here.


class _File(Struct):
    mime: str = ""
    url: str = ""
    filename: str | None = None

    def read(self) -> r.File:
        return r.File(self.filename or self.mime, self.url if self.mime.startswith("image/") else None)


class _State(Struct):
    status: str
    input: Any = None
    output: str = ""
    error: str = ""
    metadata: dict[str, Any] | None = None
    attachments: list[_File] | None = None
    time: _Times = msgspec.field(default_factory=_Times)


class _Part(_File, kw_only=True, rename={"call": "callID"}):
    type: str
    text: str = ""
    synthetic: bool = False
    ignored: bool = False
    time: _Times = msgspec.field(default_factory=_Times)
    tool: str = ""
    call: str = ""
    state: _State | None = None
    tokens: r.Tokens | None = None
    cost: float = 0
    auto: bool = False
    overflow: bool = False
    tail_start_id: str | None = None


class _Kind(Struct):
    type: str


_MESSAGE, _PART, _KIND = Decoder(Message), Decoder(_Part), Decoder(_Kind)
_READ = ("text", "reasoning", "file", "tool", "step-start", "step-finish", "compaction")
type Records = list[r.Record]


class Version1(Tables):
    sessions, messages, order, type = "session", "message", "time_created", "null"
    # A prompt's own row is rewritten long after, for nothing that is read here.
    mark = (
        "m.rowid + (select ifnull(sum(1 + time_updated % 1000000007), 0) from part where message_id = m.id)"
    )
    is_later_work = "json_valid(data) and json_extract(data, '$.role') = 'assistant'"

    def epoch(self) -> object:
        query = "select max(seq) from event where aggregate_id = ? and type = 'message.removed.1'"
        return self.db.execute(query, (self.session,)).fetchone() if "event" in self.db.tables else None

    def records(self, row: Row) -> tuple[Records, bool]:
        message = decode(row.data, _MESSAGE)
        parts = _decoded(row.parts)
        if message.role != "assistant":
            return [one for part in parts for one in _input(row.id, message.time.created, part)], True
        ended = message.time.completed is not None or self.left_behind(row.key)
        if bytes(message.summary) == b"true":
            return [self._compacted(message, parts)] if ended else [], ended
        kinds = {part.type for part in parts}
        if "tool" in kinds and "step-start" not in kinds and not (message.tokens and message.tokens.read()):
            return [_run_by_user(row.id, message, part) for part in parts if ended and part.state], ended
        return _reply(row.id, message, parts, ended), ended

    def parts(self, message: str | None) -> list[bytes]:
        query = "select cast(ifnull(data, '') as blob) from part where message_id = ? order by id"
        return [data for (data,) in self.db.execute(query, (message,))]

    def folded(self, data: bytes) -> bytes:
        try:
            message = decode(data, _MESSAGE)
            return (
                data if message.role == "assistant" else encode(replace(message, summary=msgspec.Raw(b"0")))
            )
        except ValueError:
            return data

    def _compacted(self, message: Message, parts: list[_Part]) -> r.Compacted:
        tail = next(
            (part.tail_start_id for part in _decoded(self.parts(message.parent)) if part.tail_start_id), None
        )
        return r.Compacted(
            message.time.completed, _response(message, parts), message.provider, message.model_id, tail
        )


def _decoded(rows: list[bytes]) -> list[_Part]:
    parts = []
    for data in rows:
        try:
            parts.append(decode(data, _PART))
        except msgspec.ValidationError:
            if decode(data, _KIND).type in _READ:
                raise
    return parts


def _input(id: str, time: int | None, part: _Part) -> Records:
    if part.type == "compaction":
        return [
            r.Compacting(time, id, "overflow" if part.overflow else "pressure" if part.auto else "manual")
        ]
    if part.type == "text" and part.text and not part.ignored:
        return [r.Input(time, id, "client" if part.synthetic else "user", part.text)]
    # What a text file or a folder holds is in parts of its own.
    if part.type == "file" and part.mime not in ("text/plain", "application/x-directory"):
        return [r.Input(time, id, "file", "", files=[part.read()])]
    return []


def _run_by_user(id: str, message: Message, part: _Part) -> r.Input:
    """A shell command or a subtask is stored as a reply, although no request was made."""
    assert part.state is not None
    command = part.state.input.get("command") if isinstance(part.state.input, dict) else None
    name = command if isinstance(command, str) and part.tool == "bash" else part.tool
    return r.Input(message.time.created, id, "shell", part.state.output or part.state.error, name)


def _reply(id: str, message: Message, parts: list[_Part], ended: bool) -> Records:
    """A stream that was cut is tried again in the same message, so that can hold several attempts."""
    attempts: list[list[_Part]] = [[]]
    for part in parts:
        if part.type == "step-start" and any(one.type == "step-start" for one in attempts[-1]):
            attempts.append([])
        attempts[-1].append(part)
    records: Records = []
    for number, own in enumerate(attempts):
        sent = None if number else message.time.created
        records.append(r.Request(sent, id, message.provider, message.model_id, message.variant, number))
        tools = [(part, part.state) for part in own if part.state]
        called = tools if ended else takewhile(lambda tool: tool[1].status != "pending", tools)
        records += [
            r.Call(None if state.status == "error" else state.time.start, part.call, part.tool, state.input)
            for part, state in called
        ]
        last = own is attempts[-1]
        if not ended and (last or any(state.status in ("pending", "running") for _, state in tools)):
            return records
        response = _response(message, own) if last else _attempt(own)
        records += [response, *(_result(part, state) for part, state in tools)]
    states = [(part.call, part.state) for part in parts if part.state]
    refused = any(state.error in _REFUSALS for _, state in states)
    goes_on = response.failure is _TOO_LONG or (
        response.outcome == "ok" and (bool(tools) or message.finish in ("tool-calls", "unknown"))
    )
    time = message.time.completed
    records += [r.Idle(time, "blocked")] if refused else turn_end(time, response.outcome, goes_on)
    return records + [r.Pruned(state.time.compacted, call) for call, state in states if state.time.compacted]


def _attempt(parts: list[_Part]) -> r.Response:
    """By its parts alone. One that has no usage was cut off."""
    tokens, usd = next(((part.tokens, part.cost) for part in parts if part.type == "step-finish"), (None, 0))
    began = [part.state.time.start if part.state else part.time.start for part in parts]
    # The message ends only when its tools have. The reply itself ended with its last block.
    ended = [part.state.time.start if part.state else part.time.end for part in parts]
    output = [
        r.Output("reply" if part.type == "text" else "reasoning", part.text)
        for part in parts
        if part.type in ("text", "reasoning")
    ]
    return r.Response(
        max(filter(None, ended), default=None),
        "ok" if tokens else "error",
        output,
        tokens,
        usd,
        first_token=min(filter(None, began), default=None),
        failure=None if tokens else _CUT,
        began=any(part.type != "step-start" for part in parts if part.type in _READ),
    )


def _response(message: Message, parts: list[_Part]) -> r.Response:
    """Of a message's last attempt."""
    response, error = _attempt(parts), message.error
    if not any(part.state for part in parts):
        response.time = message.time.completed
    if sum(part.type == "step-finish" for part in parts) < 2:
        response.tokens = response.tokens or message.tokens
    response.outcome, response.failure = _outcome(message), None
    if response.outcome == "error":
        response.output = []  # It is not sent again.
        response.failure = (
            Failure(error.name, error.data.status_code, error.data.message) if error else _TOO_LONG
        )
    return response


def _outcome(message: Message) -> Outcome:
    if message.error:
        return "aborted" if message.error.name == "MessageAbortedError" else "error"
    if message.finish or (message.tokens and message.tokens.read()):
        return "max-tokens" if message.finish == "length" else "ok"
    return "interrupted" if message.time.completed is None else "error"


def _result(part: _Part, state: _State) -> r.Result:
    child = (state.metadata or {}).get("sessionId") if part.tool == "task" else None
    files = [one.read() for one in state.attachments or ()]
    return r.Result(
        state.time.end, part.call, state.output or state.error, files, str(child) if child else None
    )
