"""Builds dsh logs of any format, from the formats' rules."""

import json

from .log import Log, words

ROUTE = {"provider": "deepseek-official", "model": "deepseek-flash"}


def text(tokens):
    return {"type": "text", "text": words(tokens)}


def call(id, name="read", **arguments):
    return {"type": "tool-call", "id": id, "name": name, "arguments": json.dumps(arguments)}


def usage(input, output=10, read=0, write=0, **more):
    counts = {
        "inputTokens": input,
        "outputTokens": output,
        "cacheReadTokens": read,
        "cacheWriteTokens": write,
    }
    return {key: value for key, value in (counts | more).items() if value is not None}


def tool(name, size=40):
    return {"name": name, "description": "d" * size}


def chunks(blocks, counts=None, finish="stop", failure=None):
    stream = []
    for index, block in enumerate(blocks):
        stream.append({"type": "block-start", "index": index, "blockType": block["type"]})
        stream.append({"type": "block-end", "index": index, "block": block})
    stream += [{"type": "usage", "usage": counts}] if counts else []
    reason = {"kind": finish} | ({"failure": failure} if failure else {})
    return [*stream, {"type": "finish", "reason": reason}]


class DshLog(Log):
    def __init__(self, version=4, id="session-1", cwd="/srv/shop", **header):
        super().__init__()
        self.version, self.id, self.cwd = version, id, cwd
        self.seq = -1
        self.at = {"turn": 0, "step": 0}
        self.records.append(
            {"type": "session", "version": version, "id": id, "createdAt": self.time, "cwd": cwd}
        )
        self.records[0] |= header

    def path_in(self, home, project="--srv-shop--", compressed=True):
        name = "session" + f".v{self.version}" * bool(self.version) + ".jsonl" + ".zstd" * compressed
        return home / "sessions" / project / self.id / name

    def add(self, kind, data=None, **more):
        self.seq += 1
        self.time += 100
        self.records.append({"type": kind, "seq": self.seq, "time": self.time, "data": data or {}, **more})
        return self.seq

    def op(self, replaces):
        if replaces is None:
            return "append"
        names = ("startSeq", "endSeq") if self.version >= 3 else ("start", "end")
        return {"op": "replace", **dict(zip(names, replaces, strict=True))}

    def header(self, tools=None, system=None, defaults=None, **config):
        header = {"config": ROUTE | config, "adapterDefaults": defaults, "tools": tools, "system": system}
        return self.add("request/header", {"header": {k: v for k, v in header.items() if v is not None}})

    def window(self, size):
        return self.add("request/context", ROUTE | ({"contextWindow": size} if size else {}))

    def system(self, content, replaces=None):
        blocks = [{"type": "text", "text": content}] if content else []
        return self.add(
            "system/message", {"message": {"role": "system", "content": blocks}}, surfaceOp=self.op(replaces)
        )

    def user(self, *blocks, kind="user", replaces=None):
        blocks = [{"type": "text", "text": one} if isinstance(one, str) else one for one in blocks]
        message = {"role": "user", "content": blocks, "source": {"kind": kind}}
        return self.add("user/message", message, surfaceOp=self.op(replaces))

    def result(self, id, *blocks, replaces=None, meta=None):
        message = {"role": "tool", "content": list(blocks), "source": {"kind": "tool", "callId": id}}
        if self.version < 4:
            message |= {
                "role": "user",
                "content": [{"type": "tool-result", "toolCallId": id, "content": list(blocks)}],
            }
        return self.add("tool/result", {"message": message, "meta": meta}, surfaceOp=self.op(replaces))

    def start_turn(self):
        self.at = {"turn": self.at["turn"] + 1, "step": 0}
        return self.add("turn/start", {"turn": self.at["turn"]})

    def end_turn(self, reason="completed"):
        return self.add("turn/end", {"turn": self.at["turn"], "reason": {"kind": reason}})

    def start_step(self):
        self.at = self.at | {"step": self.at["step"] + 1}
        return self.add("step/start", self.at)

    def end_step(self):
        return self.add("step/end", self.at)

    def chunk(self, chunk):
        return self.add("assistant/chunk", self.at | {"chunk": chunk})

    def packed(self, kind, index, members, **more):
        key = "args" if kind == "tool-call-chunks" else "texts"
        data = self.at | {"index": index, key: members, **more}
        self.records.append({"type": kind, "seq0": self.seq + 1, "time0": self.time, "data": data})
        self.seq += len(members)

    def _stream(self, stream):
        """Returns the data and the other fields that the settling event gets."""
        if self.version >= 2:
            wrap = [
                one
                if one["type"].endswith("-chunks")
                else {"type": "chunk", "time": self.time + 40, "chunk": one}
                for one in stream
            ]
            return {"stream": wrap}, {}
        first = self.seq + 1
        for one in stream:
            if one["type"].endswith("-chunks"):
                self.packed(one["type"], one["index"], one.get("texts") or one["args"], name=one.get("name"))
            else:
                self.chunk(one)
        return {}, {"sourceEventSeqs": [[first, self.seq]] if stream else []}

    def reply(self, blocks, counts=None, stream=None, finish="stop", **data):
        streamed, more = self._stream(chunks(blocks, counts, finish) if stream is None else stream)
        message = {"role": "assistant", "content": blocks, "source": {"kind": "model"}}
        data = self.at | {"message": message} | ({"usage": counts} if counts else {}) | streamed | data
        return self.add("assistant/message", data, surfaceOp="append", **more)

    def fail(self, code="RATE_LIMIT", status=429, counts=None, message="slow down"):
        self.failure = {"code": code, "status": status, "message": message}
        streamed, _ = self._stream(chunks([], counts, "error", self.failure))
        return self.add("assistant/attempt", self.at | streamed) if streamed else self.seq

    def back_off(self, delay=500):
        return self.add("llm/retry", self.at | {"retry": 1, "delayMs": delay, "failure": self.failure})

    def retry(self):
        self.back_off()
        return self.add("llm/retry-started", self.at | {"retry": 1})

    def prune(self, seq, tokens, id="c", keep=10):
        self.add(
            "compaction/prune", {"shadowedRange": {"start": seq, "end": seq}, "shadowedTokenCount": tokens}
        )
        return self.result(
            id, {"type": "text", "text": keep} if isinstance(keep, str) else text(keep), replaces=(seq, seq)
        )

    def summary(self, start, end, tokens, counts=None, manual=False, keep=20):
        self.add("compaction/start", {"turn": None if manual else self.at["turn"]})
        shadow = {"shadowedRange": {"start": start, "end": end}, "shadowedTokenCount": tokens}
        self.add("compaction/summary", shadow | ROUTE | ({"usage": counts} if counts else {}))
        seq = self.user(
            keep if isinstance(keep, str) else text(keep), kind="compact-checkpoint", replaces=(start, end)
        )
        self.add("compaction/end", {"turn": None if manual else self.at["turn"]})
        return seq

    def step(self, counts, result=None, name="read", **arguments):
        """A whole step. With `result`, a size, it calls a tool; the result's seq is returned."""
        self.start_step()
        id = f"c{self.seq}"
        seq = self.reply([call(id, name, **arguments)] if result else [text(6)], counts)
        if result:
            seq = self.result(id, text(result))
        self.end_step()
        return seq

    def opened(self, window=1_000_000, **header):
        """Begins a first turn. The window then holds 104 + 14 tokens, and no tools."""
        self.start_turn()
        if self.version >= 3:
            self.system("s" * 400)
        self.user(text(10))
        self.header(**({"system": "s" * 400} if self.version < 3 else {}), **header)
        if window:
            self.window(window)
        return self
