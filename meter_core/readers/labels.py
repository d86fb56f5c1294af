"""Names that a person recognises: `read src/cart.py`, `bash pytest -q`."""

import re
from collections.abc import Mapping
from typing import Any

from ..logs.json import loose

LONGEST = 200
_SUBJECTS = (
    *("file_path", "command", "cmd", "pattern", "path", "notebook_path", "url", "query"),
    *("description", "skill", "name", "prompt"),
)
_SCRIPTED = re.compile(r'\bcmd"?: *"((?:[^"\\]|\\.){1,200})|\*\*\* \w+ File: ([^\n\\]{1,200})')


def call_label(name: str, arguments: str | Mapping[str, Any], cwd: str | None) -> str:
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
