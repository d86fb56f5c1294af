"""Takes all log text and paths out of a snapshot, an audit or any other answer, and keeps every figure.

It goes through every field, so a string survives only if it is one of ctxtop's own words.
"""

from collections import defaultdict
from functools import cache
from typing import Any, Literal, TypeAliasType, cast, get_args, get_origin

from msgspec import Struct
from msgspec.structs import fields, replace

from ..agents import AGENTS
from ..catalogue.models import tariff_of
from ..fold.nodes import Nodes
from ..model.events import UNNAMED_MODEL
from ..model.items import Origin, Part
from ..model.rows import Rows, RowsBuilder
from .audit import Spent, StartUp
from .findings import Finding
from .sources import PLAIN, source_of

_NOT_SHOWN = {"rules", "options"}
_OWN_FIELDS = {"wording", "advice"}
_TOOLS = """agent apply_patch bash edit exec exec_command glob grep read shell shell_command skill
subagent task todo_write todowrite update_plan wait webfetch websearch write write_stdin"""
_ENDINGS = "aborted completed error interrupted max-tokens"
_TIERS = "fast flex priority us"  # They set the price.
_COMMON = {"", UNNAMED_MODEL, *AGENTS, *_TOOLS.split(), *_ENDINGS.split(), *_TIERS.split()}
_NOUNS = {"cwd": "folder", "id": "session", "parent": "session", "spawned": "session"}


class Redactor:
    """The same text always gets the same stand-in, such as `file 3`."""

    def __init__(self) -> None:
        self._numbers: dict[str, dict[str, int]] = defaultdict(dict)
        self._done: dict[int, tuple[object, object]] = {}

    def __call__[T](self, value: T) -> T:
        return cast(T, self._walk(value, "text"))

    def _walk(self, value: Any, field: str) -> Any:
        if isinstance(value, str):
            tariff = tariff_of(value, None) if field == "model" else None
            return tariff.name if tariff else self._stand_in(_NOUNS.get(field, field), value)
        if isinstance(value, Struct | Rows):
            if id(value) not in self._done:  # Headers and parts are shared by thousands of rows.
                done = self._struct(value) if isinstance(value, Struct) else self._rows(value, field)
                self._done[id(value)] = (value, done)
            return self._done[id(value)][1]
        if isinstance(value, Nodes):
            return value.relabelled(self)
        if isinstance(value, tuple | list | frozenset):
            return type(value)(self._walk(one, field) for one in value)
        return value

    def _rows[T](self, rows: Rows[T], field: str) -> Rows[T]:
        redacted = RowsBuilder[T]()
        redacted.extend([self._walk(row, field) for row in rows])
        return redacted.view()

    def _struct(self, value: Struct) -> Struct:
        if isinstance(value, Origin):
            return replace(value, name=self._stand_in(value.kind, value.name))
        changed = {
            name: self._walk(getattr(value, name), name)
            for name in _text_fields(type(value))
            if name != "label"
        }
        if isinstance(value, Part):
            changed["label"] = self._label(value, changed["name"], changed["origin"])
        elif isinstance(value, Spent | StartUp):
            own = value.kind == "other" or value.kind in PLAIN
            changed |= {
                "kind": value.kind,
                "label": value.label if own else self._stand_in(value.kind, value.label),
            }
        elif isinstance(value, Finding) and value.subject:
            source = source_of(part := value.items[0].part)
            changed["subject"] = self._stand_in(*source) if value.subject == source[1] else self(part).label
        elif hasattr(value, "label"):
            changed["label"] = self._stand_in("item", value.label)
        return replace(value, **changed)

    def _label(self, part: Part, name: str, origin: Origin | None) -> str:
        if part.kind == "schema":
            return name
        if origin is None:
            return self._stand_in(part.kind, part.label)
        return (
            f"{name} {origin.name}"
            if part.kind in ("call", "result") and origin.kind != "tool"
            else origin.name
        )

    def _stand_in(self, noun: str, text: str) -> str:
        if text.lower() in _COMMON:
            return text
        numbers = self._numbers[noun]
        return f"{noun} {numbers.setdefault(text, len(numbers) + 1)}"


@cache
def _text_fields(kind: type[Struct]) -> list[str]:
    """All but those that can only be numbers or ctxtop's own words."""

    def is_closed(annotation: object) -> bool:
        if isinstance(annotation, TypeAliasType):
            return is_closed(annotation.__value__)
        if annotation in (int, float, bool, type(None)) or get_origin(annotation) is Literal:
            return True
        return bool(get_args(annotation)) and all(map(is_closed, get_args(annotation)))

    return [
        one.name
        for one in fields(kind)
        if one.name not in _NOT_SHOWN | _OWN_FIELDS and not is_closed(one.type)
    ]
