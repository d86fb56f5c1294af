"""A scripted model server on loopback, for driving the real dsh runtime without an API key.

It speaks the two wire protocols dsh uses: Messages (0.2.x) and Chat Completions (0.1.x).
Usage comes from a rough tokenizer and a prefix cache, so it differs from dsh's
four-characters heuristic the way a real provider's does.
"""

import json
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

type Json = dict[str, Any]
TOKEN = re.compile(r" ?[A-Za-z]{1,7}| ?\d{1,3}|[!-/:-@\[-`{-~]{1,3}|\s+|.", re.S)
IMAGE_TOKENS = 640


@dataclass
class Reply:
    """What the model does with one request."""

    text: str = ""
    thinking: str = ""
    calls: list[tuple[str, Json]] = field(default_factory=list)
    status: int = 200
    error: str = ""
    cut: bool = False  # drop the connection in mid-stream
    truncated: bool = False  # stop at the output limit
    cold: bool = False  # the provider's cache has expired
    pace_s: float = 0.0  # pause between streamed tokens


@lru_cache(maxsize=20_000)
def count(text: str) -> int:
    return len(TOKEN.findall(text))


def price(value: Any) -> int:
    if isinstance(value, str):
        return count(value)
    if isinstance(value, list):
        return sum(map(price, value))
    if isinstance(value, dict):
        is_image = value.get("type") in ("image", "image_url")
        return IMAGE_TOKENS if is_image else 1 + sum(map(price, value.values()))
    return 1


class ModelStub(ThreadingHTTPServer):
    """Answers each request with `script(request)`."""

    def __init__(self, script: Callable[[Json], Reply]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.script = script
        self.requests = 0
        self.cache: set[int] = set()
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def prompt_usage(self, request: Json, cold: bool) -> tuple[int, int]:
        """Return (prompt tokens, those of them served from the prefix cache)."""
        if cold:
            self.cache.clear()
        head = [request["model"], request.get("system", ""), json.dumps(request.get("tools", []))]
        key = total = cached = 0
        for part in head + request["messages"]:
            key = hash((key, str(part)))
            total += price(part)
            if key in self.cache:
                cached = total
            self.cache.add(key)
        return total, cached // 64 * 64


class Handler(BaseHTTPRequestHandler):
    server: ModelStub

    def log_message(self, *_: Any) -> None:
        pass

    def do_POST(self) -> None:
        if not self.path.endswith(("/messages", "/chat/completions")):
            self.refuse(404, "not served here")
            return
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        reply = self.server.script(request)
        if reply.status != 200:
            self.refuse(reply.status, reply.error)
            return
        self.server.requests += 1
        protocol = messages if self.path.endswith("/messages") else completions
        prompt, cached = self.server.prompt_usage(request, reply.cold)
        events = list(protocol(reply, prompt, cached, self.server.requests))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        if reply.cut:
            self.send_header("content-length", "99999999")
            events = events[: len(events) // 2]
        self.end_headers()
        with suppress(ConnectionError):  # the `crash` scenario kills the client
            for event in events:
                data = event if isinstance(event, str) else json.dumps(event)
                self.wfile.write(f"data: {data}\n\n".encode())
                if reply.pace_s:
                    time.sleep(reply.pace_s)

    def refuse(self, status: int, message: str) -> None:
        body = json.dumps({"error": {"message": message}}).encode()
        self.send_response(status)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def output_tokens(reply: Reply) -> int:
    return count(reply.thinking) + count(reply.text) + sum(count(json.dumps(a)) + 8 for _, a in reply.calls)


def messages(reply: Reply, prompt: int, cached: int, n: int) -> Iterator[Json]:
    usage = {
        "input_tokens": prompt - cached,
        "cache_read_input_tokens": cached,
        "cache_creation_input_tokens": 0,
    }
    yield {"type": "message_start", "message": {"usage": usage}}
    blocks: list[tuple[Json, str, str, str]] = []
    if reply.thinking:
        blocks.append(({"type": "thinking", "thinking": ""}, "thinking_delta", "thinking", reply.thinking))
    if reply.text:
        blocks.append(({"type": "text", "text": ""}, "text_delta", "text", reply.text))
    for i, (name, args) in enumerate(reply.calls):
        start = {"type": "tool_use", "id": f"call_{n}_{i}", "name": name, "input": {}}
        blocks.append((start, "input_json_delta", "partial_json", json.dumps(args, ensure_ascii=False)))
    for index, (start, kind, key, text) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for piece in TOKEN.findall(text):
            yield {"type": "content_block_delta", "index": index, "delta": {"type": kind, key: piece}}
        yield {"type": "content_block_stop", "index": index}
    stop = "max_tokens" if reply.truncated else "tool_use" if reply.calls else "end_turn"
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": stop},
        "usage": {"output_tokens": output_tokens(reply)},
    }
    yield {"type": "message_stop"}


def completions(reply: Reply, prompt: int, cached: int, n: int) -> Iterator[Json | str]:
    def delta(**fields: Any) -> Json:
        return {"choices": [{"index": 0, "delta": fields}]}

    yield from (delta(reasoning_content=piece) for piece in TOKEN.findall(reply.thinking))
    yield from (delta(content=piece) for piece in TOKEN.findall(reply.text))
    for i, (name, args) in enumerate(reply.calls):
        yield delta(
            tool_calls=[{"index": i, "id": f"call_{n}_{i}", "function": {"name": name, "arguments": ""}}]
        )
        for piece in TOKEN.findall(json.dumps(args, ensure_ascii=False)):
            yield delta(tool_calls=[{"index": i, "function": {"arguments": piece}}])
    stop = "length" if reply.truncated else "tool_calls" if reply.calls else "stop"
    usage = {
        "prompt_tokens": prompt,
        "completion_tokens": output_tokens(reply),
        "prompt_cache_hit_tokens": cached,
        "completion_tokens_details": {"reasoning_tokens": count(reply.thinking)},
    }
    yield {"choices": [{"index": 0, "delta": {}, "finish_reason": stop}], "usage": usage}
    yield "[DONE]"
