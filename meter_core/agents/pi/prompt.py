"""The system prompt and tools, which Pi logs once in full and then as differences.

The memory files and skills in the prompt become parts of their own. A later change to the prompt is
added where it was logged, which is how Pi sends it to the models that allow that.
"""

import re
from typing import Any

from msgspec.structs import replace

from ...model.digest import digest
from ...model.items import LABEL, Header, Origin
from ...tokens.estimate import text_tokens
from ...tokens.parts import Parts, carried_over
from ..sections import Section, add_sections, memory_file
from .messages import text_in
from .records import Message

_MEMORY_FILE = re.compile(r'^<project_instructions path="([^"\n]{1,1000})">', re.M)
_SKILL = re.compile(r"<skill>\s*<name>([^<]{1,200})</name>")


def patched(header: Header, message: Message, parts: Parts, cwd: str | None) -> Header:
    """The header after a system message. What is not the header's goes to the parts."""
    texts = [text_in(message.content)]
    for name, text in (message.sections or {}).items():
        if text and (sections := _things_in(name, text, cwd)):
            add_sections(parts, name, text_tokens(text), text, sections)
        elif text:
            texts.append(text)
    text = "\n\n".join(filter(None, texts))
    if header.system is None:
        header = parts.with_system(header, text)
    elif message.sections or text:
        names = ", ".join(message.sections or ()) or "text"
        if text:
            parts.add(
                "injected", "system update", f"system prompt: new {names}"[:LABEL], text_tokens(text), text
            )
        header = replace(header, system_digest=digest(f"{header.system_digest}{names}{text}".encode()))
    return _with_tools(header, message, parts)


def restated(header: Header, copy: Message, parts: Parts, cwd: str | None) -> Header:
    """A compaction has the whole of both again, with every difference worked in."""
    whole = patched(Header(header.provider, header.model, header.config), copy, parts, cwd)
    return replace(carried_over(header, whole), system_digest=header.system_digest or whole.system_digest)


def _things_in(name: str, text: str, cwd: str | None) -> list[Section]:
    if name == "project_context":
        return [memory_file(found.start(), found[1], cwd) for found in _MEMORY_FILE.finditer(text)]
    if name == "skills":
        return [Section(one.start(), one[1], Origin("skill", one[1])) for one in _SKILL.finditer(text)]
    return []


def _with_tools(header: Header, message: Message, parts: Parts) -> Header:
    if header.tools is not None and not (message.tools_added or message.tools_removed):
        return header
    # A tool's other fields are for the client.
    schemas: list[dict[str, Any]] = [
        {key: tool[key] for key in ("name", "description", "parameters") if key in tool}
        for tool in message.tools_added or ()
    ]
    removed = {str(tool.get("name")) for tool in message.tools_removed or ()}
    return parts.with_more_tools(header, schemas, removed)
