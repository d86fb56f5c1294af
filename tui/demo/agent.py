"""A made-up agent that logs as dsh does, with a provider that counts and caches as a real one would."""

from collections.abc import Iterator
from compression.zstd import CompressionParameter, compress
from pathlib import Path
from random import Random
from typing import Any

import orjson

from meter_core import Meter, estimate_message

type Json = dict[str, Any]
type Pauses = Iterator[float]  # Seconds. The log is written out before each.

WINDOW, MAX_TOKENS = 256_000, 16_384
PRUNE_OVER, PRUNE_TO = 6_000, 1_200
_WORDS = ("cart", "total", "price", "round", "tax", "line", "item", "order", "cents", "refund", "return")


def _text(role: str, text: str, **source: str) -> Json:
    return {"role": role, "content": [{"type": "text", "text": text}], "source": source}


class Agent:
    def __init__(self, path: Path, time: int) -> None:
        self.time = time
        self.random = Random(4)
        self._path = path
        self._meter = Meter()
        self._unwritten: list[bytes] = []
        self._seq = -1
        self._summary = ""
        self._at: Json = {"turn": 0, "step": 0}
        self._results: dict[int, Json] = {}
        self._tools: dict[str, int] = {}
        self._cached: list[object] = []
        self._record(
            {"type": "session", "version": 4, "id": "demo", "createdAt": time, "cwd": "/home/dev/shop"}
        )

    def prose(self, tokens: int) -> str:
        lines = [" ".join(self.random.choices(_WORDS, k=11)) for _ in range(min(40, tokens // 16 + 1))]
        return ("\n".join(lines * (tokens // 500 + 2)))[: tokens * 4]

    def log(self, kind: str, data: Json, surface: object = None) -> None:
        self._seq += 1
        record = {"type": kind, "seq": self._seq, "time": self.time, "data": data}
        self._record(record | {"surfaceOp": surface} if surface else record)

    def pause(self, seconds: float) -> Pauses:
        with self._path.open("ab") as file:
            file.write(compress(b"".join(self._unwritten), options={CompressionParameter.checksum_flag: 1}))
        self._unwritten.clear()
        yield seconds

    def set_up(self, title: str, instructions: int, summary: str) -> None:
        self._summary = summary
        self.log("system/message", {"message": _text("system", self.prose(2400))}, "append")
        self.log(
            "user/message",
            _text("user", "# AGENTS.md\n" + self.prose(instructions), kind="agent-instructions"),
            "append",
        )
        self.log("session/title", {"title": title})

    def add_tools(self, **sizes: int) -> None:
        self._tools |= sizes
        tools = [
            {"name": name, "description": (name + " ") * (size * 4 // (len(name) + 1))}
            for name, size in self._tools.items()
        ]
        route = {"provider": "deepseek-official", "model": "deepseek-flash"}
        self.log("request/header", {"header": {"config": route | {"maxTokens": MAX_TOKENS}, "tools": tools}})
        self.log("request/context", route | {"contextWindow": WINDOW})

    def start_turn(self, prompt: str) -> None:
        self._at = {"turn": self._at["turn"] + 1, "step": 0}
        self.log("turn/start", {"turn": self._at["turn"]})
        self.log("user/message", _text("user", prompt, kind="user"), "append")

    def end_turn(self) -> None:
        self.log("turn/end", {"turn": self._at["turn"], "reason": {"kind": "completed"}})

    def step(
        self, say: str, call: tuple[str, Json, int] | None, seconds: float, refused: bool = False
    ) -> Pauses:
        yield from self._compact()
        self._at["step"] += 1
        self.log("step/start", {**self._at})
        if refused:
            yield from self._be_refused()
        sent = self.time
        yield from self.pause(seconds * self.random.uniform(0.5, 0.9))
        thought = self.prose(self.random.randint(15, 110) * 4)
        blocks: list[Json] = [{"type": "reasoning", "text": thought}, {"type": "text", "text": say}]
        if call:
            arguments = orjson.dumps(call[1]).decode()
            blocks.append(
                {"type": "tool-call", "id": f"c{self._seq}", "name": call[0], "arguments": arguments}
            )
        message = {"role": "assistant", "content": blocks}
        first = {
            "type": "chunk",
            "time": sent + (self.time - sent) // 4,
            "chunk": {"type": "block-start", "index": 0},
        }
        stream = [
            first,
            *({"chunk": {"type": "block-end", "index": i, "block": b}} for i, b in enumerate(blocks)),
        ]
        usage = self._usage(estimate_message(message)) | {"reasoningTokens": len(thought) // 4}
        self.log(
            "assistant/message", {**self._at, "message": message, "usage": usage, "stream": stream}, "append"
        )
        if call:
            yield from self.pause(seconds * 0.3)
            result = _text("tool", self.prose(call[2]), kind="tool", callId=blocks[-1]["id"])
            self.log("tool/result", {"message": result}, "append")
            self._results[self._seq] = result
        self.log("step/end", {**self._at})

    def _record(self, record: Json) -> None:
        self._unwritten.append(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
        self._meter.feed(self._unwritten[-1])

    def _usage(self, output: int) -> Json:
        snapshot = self._meter.snapshot()
        prompt = [
            (snapshot.gauge.breakdown.tools_tokens or 0, -1),
            *((n.tokens, n.seq) for n in snapshot.nodes),
        ]
        shared = next(
            (i for i, (a, b) in enumerate(zip(prompt, self._cached, strict=False)) if a != b),
            len(self._cached),
        )
        total, read = (round(1.04 * sum(size for size, _ in part)) for part in (prompt, prompt[:shared]))
        self._cached, read = list(prompt), read // 64 * 64
        return {
            "inputTokens": total - read,
            "outputTokens": output,
            "cacheReadTokens": read,
            "cacheWriteTokens": 0,
        }

    def _be_refused(self) -> Pauses:
        failure = {"code": "RATE_LIMIT", "status": 429, "message": "Too many requests"}
        finish = {"chunk": {"type": "finish", "reason": {"kind": "error", "failure": failure}}}
        yield from self.pause(0.2)
        self.log("assistant/attempt", {**self._at, "stream": [finish]})
        self.log("llm/retry", {**self._at, "retry": 1, "delayMs": 1500, "failure": failure})
        yield from self.pause(1.5)
        self.log("llm/retry-started", {**self._at, "retry": 1})

    def _is_full(self) -> bool:
        snapshot = self._meter.snapshot()
        return snapshot.gauge.tokens >= (snapshot.limits().compact_at or WINDOW)

    def _compact(self) -> Pauses:
        if not self._is_full():
            return
        yield from self.pause(0.6)
        for node in self._meter.snapshot().nodes[:-8]:
            if node.seq in self._results and node.tokens > PRUNE_OVER:
                cut = self._results[node.seq] | {"content": [{"type": "text", "text": self.prose(PRUNE_TO)}]}
                replace = self._shadow("compaction/prune", node.seq, node.seq, node.tokens, {})
                self.log("tool/result", {"message": cut}, replace)
        if self._is_full():
            self.log("compaction/start", {"turn": self._at["turn"]})
            yield from self.pause(1.4)
            old = self._meter.snapshot().nodes[2:-6]
            call = {"provider": "deepseek-official", "model": "deepseek-flash", "usage": self._usage(1900)}
            replace = self._shadow(
                "compaction/summary", old[0].seq, old[-1].seq, sum(n.tokens for n in old), call
            )
            self.log(
                "user/message",
                _text("user", self._summary + self.prose(1800), kind="compact-checkpoint"),
                replace,
            )
            self.log("compaction/end", {"turn": self._at["turn"]})

    def _shadow(self, kind: str, start: int, end: int, tokens: int, more: Json) -> Json:
        self.log(kind, {"shadowedRange": {"start": start, "end": end}, "shadowedTokenCount": tokens, **more})
        return {"op": "replace", "startSeq": start, "endSeq": end}
