"""Builds OpenCode databases, by the writes that each version makes and in their order."""

import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from meter_core import Source
from meter_core.agents.agent import records_of

from .log import START, Log, line

_COMMON = """
create table if not exists credential (id text primary key, value text);
create table if not exists event_sequence (aggregate_id text primary key, seq integer);
"""
_SESSION = """id text primary key, parent_id text, directory text, title text, revert text,
    time_created integer, time_updated integer"""
_TIMED = "time_created integer, time_updated integer, data text"
_COUNTS = ("input", "output", "reasoning", "cache_read", "cache_write")


def usage(input, output=10, read=0, write=0, reasoning=0):
    return {"input": input, "output": output, "reasoning": reasoning, "cache": {"read": read, "write": write}}


def connect(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(path, check_same_thread=False)
    connection.executescript("pragma synchronous = off; pragma journal_mode = wal;")
    return connection


def _json(value):
    return line(value).decode().rstrip("\n")


class _OpenCode(Log):
    """`writes` are the transactions that are not yet stored. As a `Log`, it is the records made of them."""

    def __init__(self, id="ses_a", cwd="/srv/shop", model="claude-sonnet-4-6", time=START, **columns):
        self.id, self.model, self.time = id, model, time
        self.writes = []
        self.written = 0
        self.changes = 0
        self.ids = []  # Of its messages.
        self._lines = (None, [])
        about = {
            "id": id,
            "directory": cwd,
            "title": "Shop",
            "time_created": time,
            "time_updated": time,
        } | columns
        self._write(
            (
                f"insert into {self.table} ({', '.join(about)}) values ({', '.join('?' * len(about))})",
                *about.values(),
            )
        )

    def lines(self):
        if self._lines[0] != self.changes:
            with tempfile.TemporaryDirectory() as folder:
                writes = list(self.writes)
                lines = [one + b"\n" for one in records_of(self.store(Path(folder) / "opencode.db")).all()]
            self.writes, self._lines = writes, (self.changes, lines)
        return list(self._lines[1])

    @property
    def records(self):
        return [json.loads(one) for one in self.lines()]

    def store(self, path):
        """As a client that then exits."""
        with closing(connect(path)) as connection:
            self.create(connection)
            self.commit(connection)
        return Source(str(path), self.id)

    def create(self, connection):
        connection.executescript(f"begin; {_COMMON} {self.schema} commit;")

    def commit(self, connection, count=None):
        """That many of the writes, as one."""
        with connection:
            for statements in self.writes[:count]:
                for query, *values in statements:
                    connection.execute(query, values)
        del self.writes[:count]

    def _write(self, *statements):
        self.changes += 1
        counted = ("insert or replace into event_sequence values (?, ?)", self.id, self.changes)
        self.writes.append([*statements, counted])

    def _now(self):
        self.time += 100
        return self.time

    def _new_id(self):
        self.ids.append(f"msg_{self.id}_{self.changes:08}")
        return self.ids[-1]

    def set(self, **columns):
        columns["time_updated"] = self.time
        names = ", ".join(f"{name} = ?" for name in columns)
        self._write((f"update {self.table} set {names} where id = ?", *columns.values(), self.id))

    def revert(self, message):
        self.set(revert=message and _json({"messageID": message}))

    def rewind(self, message):
        """What the next prompt does after a revert."""
        self.revert(message)
        self._delete(self.ids[self.ids.index(message) :])
        del self.ids[self.ids.index(message) :]
        self.revert(None)

    def step(self, counts, output, name="read", /, **input):
        """Returns the id of the call."""
        self.request()
        id = self.call(name, **input)
        self.result(output)
        self.finish(counts)
        return id

    def answer(self, counts, text="done"):
        self.request()
        self.block("text", text)
        self.finish(counts)
        self.idle()

    def turn(self, counts, text="go"):
        id = self.user(text)
        self.answer(counts)
        return id


class OpenCode1(_OpenCode):
    table = "session"
    schema = f"""
    create table if not exists session ({_SESSION});
    create table if not exists message (id text primary key, session_id text, {_TIMED});
    create table if not exists part (id text primary key, message_id text, session_id text, {_TIMED});
    create table if not exists event (aggregate_id text, seq integer, type text, data text);
    create index if not exists session_parent on session (parent_id);
    create index if not exists message_order on message (session_id, time_created, id);
    create index if not exists part_order on part (message_id, id);
    create index if not exists event_order on event (aggregate_id, type, seq);
    """

    def __init__(self, *arguments, **more):
        super().__init__(*arguments, **more)
        self._tools = {}
        self._asked = None

    def _event(self, type, **data):
        return "insert into event values (?, ?, ?, ?)", self.id, self.changes, type, _json(data)

    def _upsert(self, table, id, created, data, **columns):
        names = ", ".join(("id", "session_id", "time_created", "time_updated", "data", *columns))
        values = (id, self.id, created, self._now(), _json(data), *columns.values())
        update = "update set time_updated = excluded.time_updated, data = excluded.data"
        return (
            f"insert into {table} ({names}) values ({', '.join('?' * len(values))}) on conflict do {update}",
            *values,
        )

    def _message(self, id, data):
        event = self._event("message.updated.1", info=data | {"id": id})
        self._write(self._upsert("message", id, data["time"]["created"], data), event)

    def part(self, data, id=None, message=None):
        id = id or f"prt_{self.id}_{self.changes:08}"
        self._write(self._upsert("part", id, self.time, data, message_id=message or self.ids[-1]))
        return id

    def _delete(self, ids):
        for id in ids:
            self._write(
                ("delete from message where id = ?", id),
                ("delete from part where message_id = ?", id),
                self._event("message.removed.1", messageID=id),
            )

    def user(self, text="go", **fields):
        self._asked = (self._new_id(), {"role": "user", "time": {"created": self._now()}})
        self._message(*self._asked)
        if text is not None:
            self.part({"type": "text", "text": text} | fields)
        return self.ids[-1]

    def request(self, streams=True, **fields):
        about = {
            "role": "assistant",
            "parentID": self._asked[0],
            "providerID": "anthropic",
            "modelID": self.model,
        }
        self._reply = (
            self._new_id(),
            about | {"tokens": usage(0, 0), "time": {"created": self._now()}} | fields,
        )
        self._calls = False
        self._message(*self._reply)
        if streams:
            self.part({"type": "step-start"})

    def block(self, type, text):
        times = {"start": self._now()}
        id = self.part({"type": type, "text": "", "time": times}, message=self._reply[0])
        self.part({"type": type, "text": text, "time": times | {"end": self._now()}}, id, self._reply[0])

    def call(self, name, /, **input):
        self._call, self._calls = f"call{self.changes}", True
        data = {
            "type": "tool",
            "tool": name,
            "callID": self._call,
            "state": {"status": "pending", "input": {}},
        }
        self._tools[self._call] = (data, self.part(data, message=self._reply[0]), self._reply[0])
        data["state"] = {"status": "running", "input": input, "time": {"start": self._now()}}
        self.part(*self._tools[self._call])
        return self._call

    def result(self, output, child=None, **state):
        data = self._tools[self._call][0]
        data["state"] |= {"status": "completed", "output": output, "metadata": {"sessionId": child}} | state
        data["state"]["time"]["end"] = self._now()
        self.part(*self._tools[self._call])

    def prune(self, call):
        self._tools[call][0]["state"]["time"]["compacted"] = self._now()
        self.part(*self._tools[call])

    def finish(self, counts=None, **fields):
        id, data = self._reply
        if counts:
            self.part({"type": "step-finish", "tokens": counts}, message=id)
            data |= {"tokens": counts, "finish": "tool-calls" if self._calls else "stop"}
        data["time"]["completed"] = self._now()
        self._message(id, data | fields)

    def refuse(self, status):
        self.request(streams=False)
        self.finish(error={"name": "APIError", "data": {"message": "refused", "statusCode": status}})

    def cut(self):
        """Drops the stream, and starts the next attempt."""
        self.part({"type": "step-start"})

    def idle(self):
        """The prompt's row gets the turn's diffs."""
        self._message(self._asked[0], self._asked[1] | {"summary": {"diffs": []}})
        self.set()

    def compact(self, summary, counts, keep=None, auto=False, overflow=False):
        asked, data = self.user(None), {"type": "compaction", "auto": auto, "overflow": overflow}
        part = self.part(data)
        self.request(summary=True)
        self.block("text", summary)
        self.finish(counts)
        if keep:
            self.part(data | {"tail_start_id": keep}, part, asked)


class OpenCode2(_OpenCode):
    table = "session_v2"
    schema = f"""
    create table if not exists session_v2 ({_SESSION}, fork_session_id text, cost real default 0,
        {", ".join(f"tokens_{name} integer default 0" for name in _COUNTS)});
    create table if not exists session_message (id text primary key, session_id text, type text,
        seq integer, {_TIMED});
    create table if not exists session_part (message_id text, ordinal integer, type text, data text,
        primary key (message_id, ordinal));
    create table if not exists instruction_state (session_id text primary key, initial_values text);
    create table if not exists instruction_blob (hash text primary key, value text);
    create index if not exists session_v2_parent on session_v2 (parent_id);
    create unique index if not exists session_message_order on session_message (session_id, seq);
    """
    copying = False  # A fork's sums leave out what it copies.

    def add(self, type, **data):
        self._row = (self._new_id(), {"time": {"created": self._now()}} | data)
        values = (self.ids[-1], self.id, type, self.changes, self.time, self.time, _json(self._row[1]))
        self._write(("insert into session_message values (?, ?, ?, ?, ?, ?, ?)", *values))
        return self.ids[-1]

    def update(self, *statements, **fields):
        id, data = self._row
        data |= fields
        query = "update session_message set time_updated = ?, data = ? where id = ?"
        self._write((query, self._now(), _json(data), id), *statements)

    def _summing(self, counts, usd=0):
        values = (counts["input"], counts["output"], counts["reasoning"], *counts["cache"].values())
        sums = ", ".join(f"tokens_{name} = tokens_{name} + ?" for name in _COUNTS)
        query = f"update session_v2 set {sums}, cost = cost + ?, time_updated = ? where id = ? and ?"
        return query, *values, usd, self.time, self.id, not self.copying

    def bill(self, counts, usd=0):
        """A request that has no row."""
        self._write(self._summing(counts, usd))

    def _delete(self, ids):
        self._write(*(("delete from session_message where id = ?", id) for id in ids))

    def remember(self, **files):
        value = _json([{"path": f"/srv/shop/{name}.md", "content": text} for name, text in files.items()])
        hash = f"hash{self.changes}"
        self._write(
            ("insert into instruction_blob values (?, ?)", hash, value),
            (
                "insert or replace into instruction_state values (?, ?)",
                self.id,
                _json({"core/instructions": hash}),
            ),
        )

    def user(self, text="go", **fields):
        return self.add("user", text=text, **fields)

    def request(self):
        self.add("assistant", model={"providerID": "anthropic", "id": self.model}, content=[])

    def block(self, type, text):
        self._row[1]["content"].append(block := {"type": type, "text": ""})
        self.update()
        block["text"] = text
        self.update()

    def call(self, name, /, **input):
        self._tool = {
            "type": "tool",
            "id": f"call{self.changes}",
            "name": name,
            "time": {"created": self.time},
        }
        self._row[1]["content"].append(self._tool)
        for state in ({"status": "streaming", "input": ""}, {"status": "running", "input": input}):
            self._tool["state"] = state
            self.update()
        return self._tool["id"]

    def result(self, output, child=None, **state):
        content = [{"type": "text", "text": output}]
        self._tool["state"] |= {
            "status": "completed",
            "content": content,
            "metadata": {"sessionID": child},
        } | state
        self._tool["time"]["completed"] = self._now()
        self.update()

    def finish(self, counts=None, **fields):
        self._row[1]["time"] |= {"streamed": self._now(), "completed": self._now()}
        self.update(*([self._summing(counts)] if counts else []), tokens=counts, **fields)

    def refuse(self, status):
        self.request()
        self.finish(error={"type": "provider.invalid-request", "message": "refused", "status": status})
        self.idle("failed")

    def back_off(self, delay=2000, status=429):
        self.update(retry={"at": self.time + 100 + delay, "error": {"message": "later", "status": status}})

    def try_again(self):
        self.update(retry=None, time={"created": self._now()})

    def cut(self):
        self.finish(error={"type": "provider.transport", "message": "lost", "status": 200})
        self.back_off(status=200)
        self.add("synthetic", text="The response was interrupted.")
        self.request()

    def idle(self, outcome="succeeded"):
        self.add("idle", outcome=outcome)

    def compact(self, summary, counts, keep=None, auto=False):
        self.add("compaction", status="running", reason="auto" if auto else "manual", summary="")
        self.bill(counts)
        self.update(status="completed", summary=summary, tokens=counts, metadata={"keepID": keep})


VERSIONS = {"opencode": OpenCode1, "opencode-2": OpenCode2}
