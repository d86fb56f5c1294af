"""Tool calls, under names that a person recognises: `read src/cart.py`, `bash pytest -q`."""

import re
from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from ..sources.json import loose

LONGEST = 200
_SUBJECTS = (
    *("file_path", "command", "cmd", "pattern", "path", "notebook_path", "url", "query"),
    *("description", "skill", "name", "prompt"),
)
_SCRIPTED = re.compile(r'\bcmd"?: *"((?:[^"\\]|\\.){1,200})|\*\*\* \w+ File: ([^\n\\]{1,200})')


class Call(Struct, frozen=True, gc=False):
    name: str
    label: str


_UNKNOWN = Call("unknown tool", "unknown tool")


class Calls:
    """A result names its call only by id."""

    def __init__(self) -> None:
        self.cwd: str | None = None
        self._by_id: dict[object, Call] = {}

    def __contains__(self, id: object) -> bool:
        return id in self._by_id

    def made(self, id: object, name: str, arguments: str | Mapping[str, Any]) -> Call:
        call = self._by_id[id] = Call(name, _label(name, arguments, self.cwd))
        return call

    def answered(self, id: object) -> Call:
        return self._by_id.get(id, _UNKNOWN)


def _label(name: str, arguments: str | Mapping[str, Any], cwd: str | None) -> str:
    fields = loose(arguments) if isinstance(arguments, str) else arguments
    for key in _SUBJECTS:
        if subject := fields.get(key):
            if isinstance(subject, list):
                subject = " ".join(map(str, subject))
            break
    else:
        subject = next((value for value in fields.values() if isinstance(value, str)), "")
        if not fields and isinstance(arguments, str) and arguments != "{}":
            found = _SCRIPTED.search(arguments, 0, 2000)
            subject = (found[1] or found[2]) if found else arguments
    subject = str(subject)[: 2 * LONGEST]
    if cwd and len(cwd) > 1 and cwd in subject:
        subject = subject.replace(cwd + "/", "").replace(cwd + "\\", "")
    return f"{name} {subject}"[:LONGEST].rstrip()
