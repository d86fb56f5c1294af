"""A call or a schema as a person reads it: its JSON laid out as plain text, with real line breaks."""

from collections.abc import Iterator
from typing import Any

from ..model.items import Part
from ..sources.json import loose
from .estimate import to_json

DEEPEST = 40
_WRAPPED = ('{"output":', '{"type":')  # A result or block that is not plain text.


def readable(part: Part, text: str) -> str:
    is_json = part.kind in ("call", "schema", "attachment") or text.startswith(_WRAPPED)
    if is_json and (fields := loose(text)):
        return "\n".join(_laid_out(fields, ""))
    return text


def _laid_out(value: dict[str, Any] | list[Any], indent: str) -> Iterator[str]:
    pairs = (
        ((f"{key}:", one) for key, one in value.items())
        if isinstance(value, dict)
        else (("-", one) for one in value)
    )
    for lead, one in pairs:
        if isinstance(one, dict | list) and one and len(indent) < 2 * DEEPEST:
            yield indent + lead
            yield from _laid_out(one, indent + "  ")
        elif isinstance(one, str):
            # A text of several lines keeps its own margin, so that it reads and matches as it was written.
            yield indent + lead + ("\n" if "\n" in one else " ") + one
        else:
            yield f"{indent}{lead} {to_json(one)}"
