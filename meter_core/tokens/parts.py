"""Gathers and sizes what one record adds to the window."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from ..model.digest import digest
from ..model.identity import Place
from ..model.items import LABEL, Header, Node, Part, PartKind
from .estimate import OVERHEAD, json_length, quarter, text_tokens, to_json

IMAGE_TOKENS = 1600  # Stands in for an inline image: about what providers charge for a large one.

_schema_length = lru_cache(maxsize=256)(json_length)  # The same tools are logged again and again.


class Parts:
    """Gathers the parts of one record, and beside them their text."""

    __slots__ = ("bodies", "parts", "place", "spare", "tokens")

    def __init__(self, place: Place, spare: int = 0) -> None:
        self.place = place
        self.parts: list[Part] = []
        self.bodies: list[object] = []
        self.tokens = 0
        self.spare = spare  # A message's own overhead goes to its first part, so that parts add up.

    def add(self, kind: PartKind, name: str, label: str, tokens: int, body: object) -> None:
        tokens += self.spare
        self.spare = 0
        self.tokens += tokens
        self.parts.append(Part(kind, name, label, tokens, self.place, len(self.bodies)))
        self.bodies.append(body)

    def node(self) -> Node:
        return Node(self.place.seq, self.tokens, self.tokens, tuple(self.parts))

    def with_system(self, header: Header, text: str) -> Header:
        """The header with this system prompt."""
        if not text:
            return header
        part = Part("system", "", "system prompt", text_tokens(text), self.place, len(self.bodies))
        self.bodies.append(text)
        return replace(header, system=part, system_digest=digest(text), system_tokens=part.tokens)

    def with_tools(self, header: Header, tools: Sequence[dict[str, Any]]) -> Header:
        """The header with these tools. Each gets its share of the estimate for the whole list."""
        parts, digests = [], []
        size, priced = 1, 0
        for tool in tools:
            text = to_json(tool)
            size += _schema_length(text) + 1
            tokens = OVERHEAD + quarter(size) - priced
            priced += tokens
            name = str(tool.get("name") or tool.get("type"))[:LABEL]
            parts.append(Part("schema", name, name, tokens, self.place, len(self.bodies)))
            digests.append(digest(text))
            self.bodies.append(tool)
        return replace(header, tools=tuple(parts), tool_digests=tuple(digests), tools_tokens=priced)


def carried_over(old: Header | None, new: Header) -> Header:
    """What has not changed keeps its place in the log, which says how long it has been sent."""
    if old is None:
        return new
    if new.system_digest == old.system_digest:
        new = replace(new, system=old.system)
    if new.tools and old.tools:
        known = dict(zip(old.tool_digests, old.tools, strict=True))
        pairs = zip(new.tool_digests, new.tools, strict=True)
        new = replace(
            new, tools=tuple(replace(known.get(key, tool), tokens=tool.tokens) for key, tool in pairs)
        )
    return new
