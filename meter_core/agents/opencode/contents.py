"""OpenCode's records as parts."""

from ...model.items import LABEL, Origin
from ...tokens.estimate import OVERHEAD, text_tokens
from ...tokens.images import image_rule, image_tokens
from ...tokens.parts import SUMMARY, Parts
from ..calls import LONGEST, Calls, add_own_command, relative
from ..sections import add_sections, memory_file
from . import records as r

CLEARED = "[Old tool result content cleared]"  # What is sent in place of a pruned result.
_OWN_TOOLS = ("apply_patch", "plan_", "list_mcp_", "read_mcp_")


class OpenCodeCalls(Calls):
    def server_of(self, name: str) -> str | None:
        """A server's tools are named `server_tool`. Few of the client's own have an underscore."""
        server, _, tool = name.partition("_")
        return server if server and tool and not name.startswith((*_OWN_TOOLS, "mcp__")) else None


def add_content(record: r.Content, parts: Parts, calls: Calls, model: str) -> None:
    if isinstance(record, r.Call):
        calls.add_parsed_call(parts, record.id, record.name, record.input)
    elif isinstance(record, r.Response):
        for one in record.output:
            parts.add_output(one.kind, one.text)
    elif isinstance(record, r.Result):
        visual = sum([image_tokens(file.data, image_rule(model)) for file in record.files])
        tokens = OVERHEAD + text_tokens(record.text) + visual
        calls.add_result(parts, record.call, tokens, record.text, visual, hidden=bool(visual))
    else:
        _add_input(record, parts, calls.cwd)
        for file in record.files:
            name, visual = file.name[:LABEL], image_tokens(file.data, image_rule(model))
            parts.add("attachment", "", name, visual, f"({name})", visual=visual, hidden=True)


def add_memory(record: r.Memory, parts: Parts, cwd: str | None) -> None:
    for path, text in record.files:
        add_sections(parts, "instructions", text_tokens(text), text, [memory_file(0, path, cwd)])


def add_summary(record: r.Compacted, parts: Parts, calls: Calls) -> None:
    """A provider that compacts on its own server leaves no text."""
    text = "\n\n".join([one.text for one in record.response.output if one.kind == "reply"])
    parts.add(
        "summary", "", SUMMARY if text else f"{SUMMARY} (encrypted)", text_tokens(text), text, hidden=not text
    )
    for one in record.copy:
        add_content(one, parts, calls, "")


def _add_input(record: r.Input, parts: Parts, cwd: str | None) -> None:
    text, name, tokens = record.text, relative(record.name[:LONGEST], cwd), text_tokens(record.text)
    if record.kind == "shell":
        add_own_command(parts, record.name, text)
    elif record.kind == "user":
        parts.add("user", "", text[:LABEL], tokens, text)
    elif text and record.kind == "client":
        parts.add("injected", "client", text[:LABEL], tokens, text)
    elif text and record.kind != "client":
        parts.add("injected", record.kind, name, tokens, text, Origin(record.kind, name))
