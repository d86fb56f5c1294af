"""What the client attaches to the conversation by itself: memory files, skills, reminders and the like."""

import re

from ...model.items import LABEL, Origin
from ...tokens.parts import tool_origin
from ..calls import LONGEST, relative
from ..sections import Section, memory_file, skills_in
from .records import Attachment

# The output of other hooks is only shown to the user.
_HOOKS_THAT_SPEAK = ("SessionStart", "UserPromptSubmit")


_MEMORY = re.compile(r"^Contents of (\S.{0,500}?)(?: \([^\n]*\))?:$", re.M)
_SERVER = re.compile(r"^## (.{1,100})$", re.M)
_TOOL = re.compile(r"^[\w-]{1,200}$", re.M)


def sections_of(about: Attachment, text: str, cwd: str | None) -> list[Section]:
    kind, found = about.type, []
    label = kind.replace("_", " ").removesuffix(" delta")
    if kind in ("instructions", "nested_memory"):
        found = [memory_file(one.start(), one[1], cwd) for one in _MEMORY.finditer(text)]
        found = found or ([memory_file(0, about.path, cwd)] if isinstance(about.path, str) else [])
    elif kind == "skill_listing":
        found = skills_in(text)
    elif kind == "mcp_instructions_delta" and isinstance(about.added_names, list):
        servers = [one for one in _SERVER.finditer(text) if one[1] in about.added_names]
        found = [
            Section(
                one.start(),
                f"instructions of {one[1]}"[:LABEL],
                Origin("mcp", re.sub(r"[^\w-]", "_", one[1])),
            )
            for one in servers
        ]
    elif kind == "deferred_tools_delta":
        origins = [(one.start(), tool_origin(one[0])) for one in _TOOL.finditer(text)]
        found = [
            Section(at, f"tool names of {one.name}"[:LABEL], one) if one.kind == "mcp" else Section(at, label)
            for at, one in origins
        ]
    elif kind.startswith("hook_"):
        hook = str(about.hook_name or about.hook_event or label)[:LABEL]
        found = [Section(0, hook, Origin("hook", hook))]
    elif kind in ("file", "edited_text_file") and isinstance(about.filename, str):
        path = relative(about.filename, cwd)
        found = [Section(0, path, Origin("file", path[:LONGEST]))]
    return found or [Section(0, label)]


def likely_text(about: Attachment) -> str:
    """Old versions do not log the text that was sent, but log the content that it was made from."""
    if about.type == "hook_success" and about.hook_event not in _HOOKS_THAT_SPEAK:
        return ""
    return _innermost(
        about.content or about.added_blocks or about.added_lines or about.snippet or about.prompt
    )


def _innermost(content: object) -> str:
    if isinstance(content, dict):
        return _innermost(content.get("file") or content.get("content") or content.get("text"))
    if isinstance(content, list):
        return "\n".join(map(_innermost, content))
    return content if isinstance(content, str) else ""
