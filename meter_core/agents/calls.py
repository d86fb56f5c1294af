"""Tool calls, under names that a person recognises: `read src/cart.py:201-400`, `bash pytest -q`."""

import re
from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from ..model.digest import digest
from ..model.items import Origin, OriginKind
from ..sources.json import loose
from ..tokens.estimate import call_tokens, text_tokens, to_json
from ..tokens.parts import Parts, tool_origin

LONGEST = 200
# The argument that says what a call is about, likeliest first; and the kind of thing that it names.
_SUBJECTS: dict[str, OriginKind] = {
    **dict.fromkeys(("file_path", "filePath"), "file"),
    **dict.fromkeys(("command", "cmd"), "command"),
    "pattern": "tool",
    **dict.fromkeys(("path", "notebook_path"), "file"),
    **dict.fromkeys(("url", "query", "description"), "tool"),
    "skill": "skill",
    **dict.fromkeys(("name", "prompt"), "tool"),
}
_SCRIPTED_COMMAND = re.compile(r'cmd"?: *"((?:[^"\\]|\\.){1,200})')
_PATCHED_FILE = re.compile(r"\*\*\* \w+ File: ([^\n\\]{1,200})")
_SCRIPTED_TOOL = re.compile(r"tools\.(\w{1,80})\(")
# A command that goes on in the background is given an id, by which later calls wait for it.
_JOB_GIVEN = re.compile(r"ID:? (\w{1,40})")
_JOB_KEYS = ("session_id", "cell_id", "task_id", "bash_id", "shell_id")
_JOB_SCRIPTED = re.compile(r'session_id"?: *"?(\w{1,40})')
MOST_JOBS = 64


class Call(Struct, frozen=True, gc=False):
    name: str
    label: str
    origin: Origin


_UNKNOWN = Call("unknown tool", "unknown tool", Origin("tool", "unknown tool"))


class Calls:
    """Adds calls and their results to a record's parts. A result names its call only by id."""

    def __init__(self) -> None:
        self.cwd: str | None = None
        self._by_id: dict[object, Call] = {}
        self._jobs: dict[str, str] = {}

    def server_of(self, name: str) -> str | None:
        """The MCP server that a tool is from, for an agent that does not name it `mcp__server__tool`."""
        return None

    def __contains__(self, id: object) -> bool:
        return id in self._by_id

    def note(self, id: object, name: str, arguments: str, fields: Mapping[str, Any] | None = None) -> Call:
        """`fields` are the arguments parsed, if they already are."""
        fields = loose(arguments) if fields is None else fields
        kind, subject = _subject(fields, arguments)
        if kind == "tool" and (job := _job(fields, arguments)):
            command = self._jobs.get(job)
            kind, subject = ("command", command) if command else (kind, f"for running job {job}")
        subject = relative(subject, self.cwd)
        same = digest((name + arguments).encode())
        if name.lower() == "skill":
            kind = "skill"
        origin = (
            tool_origin(name, same)
            if kind == "tool" or name.startswith("mcp__")
            else Origin(kind, subject, same)
        )
        if server := self.server_of(name):
            origin = Origin("mcp", server, same)
        lines = _lines(fields) if kind == "file" and len(fields) > 1 else ""
        call = self._by_id[id] = Call(
            name, f"{name} {subject}"[: LONGEST - len(lines)].rstrip() + lines, origin
        )
        return call

    def add_call(
        self, parts: Parts, id: object, name: str, arguments: str, fields: Mapping[str, Any] | None = None
    ) -> None:
        tokens = call_tokens(name, arguments)
        call = self.note(id, name, arguments, fields)
        parts.add("call", name, call.label, tokens, arguments, call.origin)

    def add_parsed_call(self, parts: Parts, id: object, name: str, fields: object) -> None:
        self.add_call(parts, id, name, to_json(fields), fields if isinstance(fields, dict) else {})

    def add_result(
        self, parts: Parts, id: object, tokens: int, text: str, visual: int = 0, hidden: bool = False
    ) -> None:
        call = self._by_id.get(id, _UNKNOWN)
        if call.origin.kind == "command" and (job := _JOB_GIVEN.search(text, 0, 300)):
            self._jobs = dict([*self._jobs.items(), (job[1], call.origin.name)][-MOST_JOBS:])
        parts.add("result", call.name, call.label, tokens, text, call.origin, visual, hidden)


def add_own_command(parts: Parts, command: str, output: str) -> None:
    """One that the user ran, and the agent is shown."""
    text, command = f"{command}\n{output}", command[:LONGEST]
    parts.add("result", "your commands", f"!{command}", text_tokens(text), text, Origin("command", command))


def relative(text: str, cwd: str | None) -> str:
    """With the paths in it as they are from the working folder."""
    if cwd and len(cwd) > 1 and cwd in text:
        return text.replace(cwd + "/", "").replace(cwd + "\\", "")
    return text


def _subject(fields: Mapping[str, Any], arguments: str) -> tuple[OriginKind, str]:
    for key in _SUBJECTS:
        if key in fields and (subject := fields[key]):
            words = " ".join(map(str, subject)) if isinstance(subject, list) else str(subject)
            return _SUBJECTS[key], words[: 2 * LONGEST]
    if fields or arguments == "{}":
        return "tool", next((value for value in fields.values() if isinstance(value, str)), "")[: 2 * LONGEST]
    if found := _PATCHED_FILE.search(arguments, 0, 2000):
        return "file", found[1]
    if found := _SCRIPTED_COMMAND.search(arguments, 0, 2000):
        return "command", found[1]
    found = _SCRIPTED_TOOL.search(arguments, 0, 2000)
    return "tool", found[1] if found else arguments[: 2 * LONGEST]


def _job(fields: Mapping[str, Any], arguments: str) -> str | None:
    if fields:
        return next((str(fields[key])[:40] for key in _JOB_KEYS if key in fields), None)
    found = _JOB_SCRIPTED.search(arguments, 0, 2000)
    return found[1] if found else None


def _lines(fields: Mapping[str, Any]) -> str:
    """The part of a file that a call asks for, if not all."""
    first, count = fields.get("offset", fields.get("start_line")), fields.get("limit")
    last = fields.get("end_line")
    if isinstance(span := fields.get("view_range"), list) and len(span) == 2:
        first, last = span
    if type(count) is int and (first is None or type(first) is int):
        first = first or 1
        last = first + count - 1
    if type(first) is int:
        return f":{first}-{last if type(last) is int and last >= first else ''}"[:24]
    return f" p.{pages}"[:24] if (pages := fields.get("pages")) else ""
