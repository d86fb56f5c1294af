"""Builds Pi sessions."""

from .claude_code import stamp
from .log import START, Log


def usage(input, output=10, read=0, write=0, **more):
    return {"input": input, "output": output, "cacheRead": read, "cacheWrite": write} | more


def call(id, name="read", **arguments):
    return {"type": "toolCall", "id": id, "name": name, "arguments": arguments}


def text(words):
    return {"type": "text", "text": words}


class PiLog(Log):
    """Each method returns the id of its record. Set `last` to one to go on from there."""

    def __init__(self, id="pi1", cwd="/srv/shop", model="claude-opus-5-6", time=START, **header):
        super().__init__()
        self.id, self.model, self.time = id, model, time
        self.last = None
        self.prompt = None
        self.records.append(
            {"type": "session", "version": 3, "id": id, "timestamp": stamp(time), "cwd": cwd} | header
        )
        self.add("model_change", provider="anthropic", modelId=model)

    def path_in(self, home, folder="--srv-shop--"):
        return home / "sessions" / folder / f"2027-01-02T10-00-00-000Z_{self.id}.jsonl"

    def add(self, type, **fields):
        self.time += 100
        id = f"{self.id}-{len(self.records)}"
        self.records.append(
            {"type": type, "id": id, "parentId": self.last, "timestamp": stamp(self.time)} | fields
        )
        self.last = id
        return id

    def message(self, role, content, **fields):
        return self.add(
            "message", message={"role": role, "content": content, "timestamp": self.time} | fields
        )

    def system(self, tools=(), removed=(), **sections):
        fields = {
            "sections": sections,
            "toolsAdded": list(tools),
            "toolsRemoved": [{"name": one} for one in removed],
        }
        self.prompt = self.prompt or {"role": "system", "content": ""} | fields
        return self.message("system", "", **fields)

    def user(self, words="go"):
        return self.message("user", [text(words)])

    def reply(self, counts, *blocks, stop="stop", **fields):
        about = {"provider": "anthropic", "model": self.model, "usage": counts, "stopReason": stop}
        return self.message("assistant", list(blocks) or [text("done")], **about | fields)

    def result(self, id, words, **fields):
        return self.message("toolResult", [text(words)], toolCallId=id, **fields)

    def step(self, counts, output, name="read", **arguments):
        id = f"call{len(self.records)}"
        self.reply(counts, call(id, name, **arguments), stop="toolUse")
        return self.result(id, output)

    def fail(self, error="429 slow down", counts=None, *blocks):
        about = {"model": self.model, "provider": "anthropic", "usage": counts or usage(0, 0)}
        return self.message("assistant", list(blocks), stopReason="error", errorMessage=error, **about)

    def edit(self, target, words=None):
        return self.add("context_edit", targetId=target, replacement=words and {"content": words})

    def compact(self, summary="summary", keep=None, counts=None, before=0):
        """The prompt that it restates is the first."""
        fields = {
            "firstKeptEntryId": keep,
            "tokensBefore": before,
            "usage": counts,
            "systemMessage": self.prompt,
        }
        return self.add("compaction", summary=summary, **fields)
