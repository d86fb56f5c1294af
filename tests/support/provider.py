"""Sessions whose provider counts with a tokenizer that ctxtop does not know,."""

import json

from . import claude_code, codex, dsh, opencode, pi

AGENTS = ("dsh", "claude-code", "old-claude-code", "codex", "pi", *opencode.VERSIONS)


class Script:
    """Writes the same conversation for any agent. Its provider caches all that it was last sent."""

    def __init__(self, agent, ratio=1.4, wide=1.0, tools=("read", "bash"), model=None):
        self.agent, self.ratio, self.wide = agent, ratio, wide
        self.held = []  # The true size of each message in the window.
        self.cached = 0
        self._calls = 0
        schemas = [dsh.tool(name, 1200) for name in tools]
        self.overhead = self.count("s" * 400) + sum(
            self.count(json.dumps(one, separators=(",", ":"))) for one in schemas
        )
        if agent == "dsh":
            self.log = dsh.DshLog()
            self.log.system("s" * 400)
            self.log.header(schemas, **({"model": model} if model else {}))
            self.log.window(1_000_000)
        elif agent == "codex":
            self.log = codex.CodexLog()
            self.log.item({"type": "additional_tools", "tools": schemas})
            self.model = model or "gpt-6.3-astra"
        elif agent == "pi":
            self.log = pi.PiLog(model=model or "claude-opus-5-6")
            self.log.system(schemas, preamble="s" * 400)
        elif agent in opencode.VERSIONS:
            self.log = opencode.VERSIONS[agent](model=model or "claude-opus-5-6")
        else:
            self.log = claude_code.ClaudeLog(current=agent == "claude-code", model=model or "claude-opus-5-6")
            self.log.tools = schemas

    def count(self, text):
        wide = sum(not character.isascii() for character in text)
        return round((len(text) - wide) / 4 * self.ratio + wide * self.wide) + 8

    def ask(self, text):
        if self.agent == "dsh":
            self.log.start_turn()
            self.log.user(text)
        elif self.agent == "codex":
            self.log.start_turn(text, self.model)
        else:
            self.log.user(text)
        self.held.append(self.count(text))

    def _usage(self, output):
        prompt = self.overhead + sum(self.held)
        cached, self.cached = min(self.cached, prompt), prompt
        self.held.append(output)
        if self.agent == "codex":
            return codex.usage(prompt, output, cached)
        shapes = {"dsh": dsh, "pi": pi} | dict.fromkeys(opencode.VERSIONS, opencode)
        return shapes.get(self.agent, claude_code).usage(prompt - cached, output, cached)

    def call(self, result, name="read", **arguments):
        """One step, whose reply calls a tool. Returns the result's true size."""
        self._calls += 1
        id, log, counts = f"call{self._calls}", self.log, self._usage(self.count(json.dumps(arguments)) + 20)
        if self.agent == "dsh":
            log.start_step()
            log.reply([dsh.call(id, name, **arguments)], counts)
            self.last_result = log.result(id, {"type": "text", "text": result})
            log.end_step()
        elif self.agent == "codex":
            log.item(
                {"type": "function_call", "name": name, "call_id": id, "arguments": json.dumps(arguments)}
            )
            log.bill(counts)
            log.item({"type": "function_call_output", "call_id": id, "output": result})
        elif self.agent in ("pi", *opencode.VERSIONS):
            log.step(counts, result, name, **arguments)
        else:
            log.answer(counts, claude_code.use(id, name, **arguments), "tool_use")
            log.result(id, result)
        self.held.append(self.count(result))
        return self.held[-1]

    def answer(self, text="done"):
        counts = self._usage(self.count(text))
        if self.agent == "dsh":
            self.log.start_step()
            self.log.reply([{"type": "text", "text": text}], counts)
            self.log.end_step()
            self.log.end_turn()
        elif self.agent == "pi":
            self.log.reply(counts, pi.text(text))
        else:
            self.log.answer(counts, text)

    def summarise(self, text):
        """Between turns. The cache keeps only the system prompt and tools."""
        log = self.log
        if self.agent == "dsh":
            nodes = log.snapshot().nodes[1:]
            log.summary(nodes[0].seq, nodes[-1].seq, 0, manual=True, keep=text)
        elif self.agent == "codex":
            log.event("task_started", model_context_window=258_400)
            log.add("compacted", {"message": text, "replacement_history": [codex.message("user", text)]})
            log.event("task_complete")
        elif self.agent in opencode.VERSIONS:
            log.compact(text, opencode.usage(self.overhead + sum(self.held), self.count(text)))
        else:
            log.compact(summary=text)
        self.held, self.cached = [self.count(text)], self.overhead

    def snapshot(self):
        return self.log.snapshot()
