"""Builds Codex rollouts."""

import json

from .claude_code import stamp
from .log import START, Log


def uuid7(time):
    digits = f"{time:012x}"
    return f"{digits[:8]}-{digits[8:]}-7000-8000-000000000000"


def usage(input, output=10, cached=0, written=0):
    counts = {"input_tokens": input, "cached_input_tokens": cached, "cache_write_input_tokens": written}
    return counts | {"output_tokens": output, "reasoning_output_tokens": 0, "total_tokens": input + output}


def message(role, text):
    return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}


class CodexLog(Log):
    """With `current`, it has ordinals and usage records; old versions have only `token_count`."""

    def __init__(self, cwd="/srv/shop", current=True, time=START, thread=None, ordinal=0, **meta):
        super().__init__()
        self.current, self.time, self.ordinal = current, time, ordinal
        self.id = thread or uuid7(time)
        self.name = (
            f"rollout-2027-01-02T10-00-00-{self.id}" + (f"_{uuid7(time)}" if thread else "") + ".jsonl"
        )
        self.total = 0
        self.sums = usage(0, 0)
        self.last = None
        about = {"id": self.id, "timestamp": stamp(time), "cwd": cwd, "model_provider": "openai"}
        self.add(
            "session_meta",
            about | meta | {"base_instructions": meta.get("base_instructions", {"text": "s" * 400})},
        )

    def path_in(self, home):
        return home / "sessions" / "2027" / "01" / "02" / self.name

    def add(self, kind, payload):
        self.time += 100
        record = {"timestamp": stamp(self.time), "type": kind, "payload": payload}
        self.records.append(record | ({"ordinal": self.ordinal} if self.current else {}))
        self.ordinal += 1

    def event(self, kind, **payload):
        self.add("event_msg", {"type": kind, **payload})

    def item(self, payload):
        self.add("response_item", payload)

    def start_turn(self, prompt="go", model="gpt-5.5"):
        self.event("task_started", turn_id=uuid7(self.time + 1), model_context_window=258_400)
        if prompt:
            self.add("turn_context", {"model": model})
            self.item(message("user", prompt))

    def count(self, last=None, total=None):
        self.last, self.total = last or self.last, total or self.total
        info = {"last_token_usage": self.last, "total_token_usage": self.sums | {"total_tokens": self.total}}
        self.event("token_count", info=info | {"model_context_window": 258_400})

    def bill(self, counts):
        if self.current:
            self.add("token_usage_record", {"response_id": f"{self.name}{self.ordinal}", "usage": counts})
        self.sums = {
            key: self.sums.get(key, 0) + count for key, count in counts.items() if type(count) is int
        }
        self.count(counts, self.total + counts["total_tokens"])

    def call(self, counts, output, command="ls"):
        id = f"c{self.ordinal}"
        self.item(
            {
                "type": "function_call",
                "name": "exec",
                "call_id": id,
                "arguments": json.dumps({"cmd": command}),
            }
        )
        self.bill(counts)
        self.item({"type": "function_call_output", "call_id": id, "output": output})

    def answer(self, counts, text="done"):
        self.item(message("assistant", text))
        self.bill(counts)
        self.event("task_complete")

    def turn(self, counts, prompt="go"):
        self.start_turn(prompt)
        self.answer(counts)

    def base(self):
        """The `history_base` of a file that goes on from here."""
        offset = sum(map(len, self.lines()))
        return {"thread_id": self.id, "end_ordinal_exclusive": self.ordinal, "end_byte_offset": offset}
