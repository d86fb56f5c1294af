"""OpenCode 2: a row for each message, which holds all of it."""

from base64 import b64decode
from itertools import takewhile
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from ...model.usage import Failure, Outcome
from ...sources.json import decode
from ..reader import Time
from . import records as r
from .tables import Row, Tables, turn_end

COPIED_CHARACTERS = 1250  # Of a result, in the copy that follows a summary.
_REASONS = {"succeeded": "completed", "failed": "error", "interrupted": "aborted"}


class _Times(Struct):
    created: Time | None = None
    ran: Time | None = None
    streamed: Time | None = None
    completed: Time | None = None


class _Error(Struct):
    type: str = ""
    message: str = ""
    status: Annotated[int, Meta(ge=0, le=999)] | None = None

    def read(self) -> Failure:
        # A stream that is cut had begun with a 200.
        return Failure(self.type or None, self.status if self.status != 200 else None, self.message or None)


class _Retry(Struct):
    at: Time
    error: _Error


class _Model(Struct, rename={"provider": "providerID"}):
    provider: str | None = None
    id: str | None = None
    variant: str | None = None


class _Piece(Struct):
    """A text, a file or a skill."""

    text: str | None = None
    name: str | None = None
    mime: str = ""
    data: str | None = None
    uri: str | None = None

    def as_file(self) -> r.File:
        return r.File(
            self.name or self.mime, self.data or self.uri if self.mime.startswith("image/") else None
        )


class _State(Struct):
    status: str
    input: Any = None
    content: list[_Piece] = []
    error: _Error | None = None
    metadata: dict[str, Any] | None = None


class _Block(Struct):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    state: _State | None = None
    time: _Times = msgspec.field(default_factory=_Times)


class _Shown(Struct):
    output: str = ""


class _Message(Struct):
    time: _Times
    metadata: dict[str, Any] = {}
    text: str = ""
    name: str = ""
    files: list[_Piece] = []
    skills: list[_Piece] = []
    model: _Model = msgspec.field(default_factory=_Model)
    content: list[_Block] = []
    tokens: r.Tokens | None = None
    cost: float = 0
    finish: str | None = None
    error: _Error | None = None
    retry: _Retry | None = None
    status: str = ""
    reason: str = ""
    summary: str = ""
    outcome: str = ""
    command: str = ""
    output: _Shown | None = None


class _Instructions(Struct):
    path: str
    content: str


_MESSAGE, _BLOCK = msgspec.json.Decoder(_Message), msgspec.json.Decoder(_Block)
_INSTRUCTIONS = msgspec.json.Decoder(list[_Instructions])
_READ = ("user", "synthetic", "system", "skill", "shell", "assistant", "compaction", "idle", "model-switched")
type Records = list[r.Record]


class Version2(Tables):
    sessions, messages, order, type = "session_v2", "session_message", "seq", "type"
    mark = "m.rowid + time_updated % 1000000007"
    is_later_work = "type in ('assistant', 'compaction', 'idle')"

    def epoch(self) -> object:
        """The hash of the memory files."""
        if "instruction_state" not in self.db.tables:
            return None
        query = """select json_extract(initial_values, '$."core/instructions"') from instruction_state
            where session_id = ? and json_valid(initial_values)"""
        return next((hash for (hash,) in self.db.execute(query, (self.session,))), None)

    def opening_records(self) -> Records:
        query = "select cast(ifnull(value, '[]') as blob) from instruction_blob where hash = ?"
        rows = self.db.execute(query, (hash,)) if (hash := self.epoch()) else ()
        files = [(one.path, one.content) for (data,) in rows for one in decode(data, _INSTRUCTIONS)]
        return [r.Memory(None, files)] if files else []

    def closing_notes(self) -> Records:
        counts = ("input", "output", "reasoning", "cache_read", "cache_write")
        columns = ", ".join(f"cast(tokens_{name} as integer)" for name in counts)
        query = f"select {columns}, cast(cost as real) from session_v2 where id = ?"
        *plain, read, write, usd = self.db.execute(query, (self.session,)).fetchone()
        return [r.Sums(None, replace(r.Tokens(*plain), cache=r.Cached(read, write)), usd)]

    def records(self, row: Row) -> tuple[Records, bool]:
        if row.type not in _READ:
            return [], True
        message = decode(row.data, _MESSAGE)
        time, model = message.time.created, message.model
        running = message.time.completed is None if row.type == "assistant" else message.status == "running"
        ended = not running or self.left_behind(row.key)
        if row.type == "assistant":
            blocks = [decode(data, _BLOCK) for data in row.parts]
            return _reply(row, replace(message, content=blocks or message.content), ended), ended
        if row.type == "compaction":
            started = r.Compacting(time, row.id, "manual" if message.reason == "manual" else "pressure")
            return [started, self._compacted(row, message)] if ended else [started], ended
        if row.type == "idle":
            return [r.Idle(time, _REASONS.get(message.outcome, message.outcome))], True
        if row.type == "model-switched":
            return [r.Switched(time, model.provider, model.id, model.variant)], True
        if message.metadata.get("background") is True and row.type == "shell":
            return [], True
        return _inputs(row, message) if ended else [], ended

    def parts(self, message: str | None) -> list[bytes]:
        """The client takes a reply's blocks from a table of their own, where that has any."""
        query = """select cast(json_set(data, '$.type', type) as blob) from session_part
            where message_id = ? and json_valid(data) order by ordinal"""
        rows = self.db.execute(query, (message,)) if "session_part" in self.db.tables else ()
        return [data for (data,) in rows]

    def _compacted(self, row: Row, message: _Message) -> r.Compacted:
        failure = message.error.read() if message.error else None
        outcomes: dict[str, Outcome] = {"completed": "ok", "running": "interrupted"}
        outcome, summary = outcomes.get(message.status, "error"), [r.Output("reply", message.summary)]
        response = r.Response(None, outcome, summary, message.tokens, message.cost, failure=failure)
        return r.Compacted(
            row.updated, response, message.model.provider, message.model.id, copy=self._copy(row, message)
        )

    def _copy(self, row: Row, message: _Message) -> list[r.Content]:
        """The latest messages follow the summary as text, with no reasoning and with short results."""
        if isinstance(recent := message.metadata.get("recent"), str):
            return [r.Input(None, row.id, "client", recent)]
        where = """seq >= (select seq from session_message where id = ?) and seq < ?
            and type not in ('compaction', 'system') order by seq"""
        copy: list[r.Content] = []
        for kept in list(self.rows(where, str(message.metadata.get("keepID")), row.order)):
            try:
                copy += filter(None, map(_shortened, self.records(kept)[0]))
            except ValueError:
                continue  # It was reported where it stands.
        return copy


def _shortened(record: r.Record) -> r.Content | None:
    if isinstance(record, r.Response):
        return replace(record, output=[one for one in record.output if one.kind == "reply"])
    if isinstance(record, r.Result) or (isinstance(record, r.Input) and record.kind == "shell"):
        return replace(record, text=record.text[:COPIED_CHARACTERS], files=[])
    if isinstance(record, r.Input):
        return None if record.kind == "file" else record
    return record if isinstance(record, r.Call) else None


def _inputs(row: Row, message: _Message) -> Records:
    time = message.time.created
    if row.type == "shell":
        return [
            r.Input(time, row.id, "shell", message.output.output if message.output else "", message.command)
        ]
    if row.type != "user":
        return [
            r.Input(time, row.id, "skill" if row.type == "skill" else "client", message.text, message.name)
        ]
    records: Records = [r.Input(time, row.id, "user", message.text)]
    records += [
        r.Input(time, row.id, "skill", one.text, one.name or "") for one in message.skills if one.text
    ]
    for file in message.files:
        if file.data and file.mime.startswith(("text/", "application/x-directory")):
            text = b64decode(file.data).decode(errors="replace")
            records.append(r.Input(time, row.id, "file", text, file.name or file.mime))
        else:
            records.append(r.Input(time, row.id, "file", "", files=[file.as_file()]))
    return records


def _reply(row: Row, message: _Message, ended: bool) -> Records:
    model, times = message.model, message.time
    records: Records = [r.Request(times.created, row.id, model.provider, model.id, model.variant)]
    tools = [(block, block.state) for block in message.content if block.state]
    called = tools if ended else takewhile(lambda tool: tool[1].status != "streaming", tools)
    records += [r.Call(block.time.created, block.id, block.name, state.input) for block, state in called]
    if ended:
        response = _response(message)
        records += [response, *(_result(block, state) for block, state in tools)]
        # Only an idle row says that the client has given up after a failure.
        goes_on = response.outcome == "error" or (response.outcome == "ok" and bool(tools))
        records += turn_end(times.completed, response.outcome, goes_on)
    if retry := message.retry:
        records.append(r.Retry(times.completed or row.updated, retry.at, retry.error.read()))
    return records


def _response(message: _Message) -> r.Response:
    error, times = message.error, message.time
    outcome: Outcome = (
        "max-tokens" if message.finish == "length" else "ok" if times.completed else "interrupted"
    )
    if error:
        outcome = "aborted" if error.type == "aborted" else "error"
    output = [
        r.Output("reply" if block.type == "text" else "reasoning", block.text)
        for block in message.content
        if block.type == "text" or (block.type == "reasoning" and not error)  # That is not sent again.
    ]
    return r.Response(
        times.streamed or times.completed,
        outcome,
        output,
        message.tokens,
        message.cost,
        first_token=message.content[0].time.created if message.content else None,
        failure=error.read() if error and outcome == "error" else None,
        began=bool(message.content),
    )


def _result(block: _Block, state: _State) -> r.Result:
    texts = [state.error.message if state.error else None, *(one.text for one in state.content)]
    files = [one.as_file() for one in state.content if one.text is None]
    child = (state.metadata or {}).get("sessionID") if block.name == "subagent" else None
    return r.Result(
        block.time.completed, block.id, "\n".join(filter(None, texts)), files, str(child) if child else None
    )
