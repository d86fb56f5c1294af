"""Builds Claude Code transcripts."""

from datetime import UTC, datetime

from .log import Log


def stamp(time):
    return datetime.fromtimestamp(time / 1000, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def usage(input, output=10, read=0, write=0, **more):
    counts = {"input_tokens": input, "output_tokens": output}
    return counts | {"cache_read_input_tokens": read, "cache_creation_input_tokens": write} | more


def use(id, name="Read", **input):
    return {"type": "tool_use", "id": id, "name": name, "input": input}


class ClaudeLog(Log):
    """With `current`, it logs requests and their shape, as versions do since they began to."""

    def __init__(self, id="claude-1", cwd="/srv/shop", current=True, model="claude-opus-5-6", agent=None):
        super().__init__()
        self.id, self.cwd, self.current, self.model, self.agent = id, cwd, current, model, agent
        self.last = self.ref = None
        self.tools = [{"name": "Read"}]
        self.version = None
        self.count = 0
        self._shaped = False

    def path_in(self, home, project="-srv-shop"):
        folder = home / "projects" / project
        return (
            folder / self.id / "subagents" / f"agent-{self.agent}.jsonl"
            if self.agent
            else folder / f"{self.id}.jsonl"
        )

    def add(self, kind, **fields):
        self.time += 100
        self.count += 1
        self.records.append({"type": kind, "timestamp": stamp(self.time), "sessionId": self.id, **fields})

    def link(self, kind, **fields):
        uuid = f"{self.agent or self.id}-u{self.count}"
        chain = {"uuid": uuid, "parentUuid": self.last, "cwd": self.cwd, "isSidechain": bool(self.agent)}
        chain |= {"version": self.version} if self.version else {}
        self.add(kind, **chain | ({"agentId": self.agent} if self.agent else {}) | fields)
        self.last = uuid
        return uuid

    def user(self, content, **fields):
        return self.link("user", message={"role": "user", "content": content}, **fields)

    def result(self, id, text, **fields):
        content = [{"type": "tool_result", "tool_use_id": id, "content": text}]
        return self.user(content, toolUseResult={"stdout": text}, **fields)

    def request(self, betas=()):
        if self.current:
            if not self._shaped:
                shape = {"system": [{"type": "text", "text": "s" * 400}], "tools": self.tools}
                self.add("api-request-shape", shapeHash="h", shape=shape)
                self._shaped = True
            self.ref = f"r{self.count}"
            self.add(
                "api-request", id=self.ref, shapeHash="h", params={"model": self.model, "betas": list(betas)}
            )
        return self.ref

    def block(self, id, block, counts, stop="end_turn", **fields):
        block = {"type": "text", "text": block} if isinstance(block, str) else block
        message = {"id": id, "model": self.model, "content": [block], "stop_reason": stop, "usage": counts}
        return self.link(
            "assistant", message=message, **({"requestRef": self.ref} if self.ref else {}) | fields
        )

    def answer(self, counts, block="done", stop="end_turn"):
        self.request()
        return self.block(f"m{self.count}", block, counts, stop)

    def turn(self, counts, prompt="go"):
        self.user(prompt)
        return self.answer(counts)

    def error(self, status=529, **fields):
        return self.link("system", subtype="api_error", error={"status": status}, retryInMs=1000, **fields)

    def compact(self, trigger="manual", keep=(), summary="summary"):
        about = {"trigger": trigger, "postTokens": 1, "preservedMessages": {"uuids": list(keep)}}
        self.link("system", subtype="compact_boundary", parentUuid=None, compactMetadata=about)
        return self.user(summary, isCompactSummary=True)

    def side_call(self, counts):
        """The records of a summary call that is made now, for the side file."""
        side = ClaudeLog(self.id, agent="model-calls")
        side.time = self.time
        side.link(
            "attachment",
            attachment={"type": "model_call", "source": "compact", "sent": {"model": self.model}},
        )
        side.link(
            "attachment", attachment={"type": "model_call", "source": "compact", "came": {"usage": counts}}
        )
        self.time += 50  # The compaction is stamped between the call and its answer.
        return side


def side_file(transcript):
    return transcript.with_suffix("") / "subagents" / "model-calls" / "calls.jsonl.record"
