"""Gathers and sizes what one record adds to the window."""

import re
from collections.abc import Container, Sequence
from functools import lru_cache
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from ..model.digest import digest
from ..model.events import Event, Message
from ..model.identity import Place
from ..model.items import LABEL, Header, Node, Origin, Part, PartKind
from .estimate import OVERHEAD, Block, json_length, quarter, text_tokens, to_json

SUMMARY = "summary of earlier history"
_schema_length = lru_cache(maxsize=256)(json_length)  # The same tools are logged again and again.


class Parts(Struct, gc=False):
    """The parts of one record, and beside them their text."""

    place: Place
    spare: int = 0  # A message's own overhead goes to its first part, so that parts add up.
    parts: list[Part] = []
    header_parts: list[Part] = []
    texts: list[str] = []  # Of both, by position.
    tokens: int = 0

    def add(
        self,
        kind: PartKind,
        name: str,
        label: str,
        tokens: int,
        text: str,
        origin: Origin | None = None,
        visual: int = 0,
        hidden: bool = False,
    ) -> None:
        tokens += self.spare
        self.spare = 0
        self.tokens += tokens
        data = text.encode()
        wide, texts = len(data) - len(text), self.texts
        part = Part(
            kind, name, label, tokens, self.place, len(texts), digest(data), wide, origin, visual, hidden
        )
        texts.append(text)
        self.parts.append(part)

    def add_output(self, kind: Literal["reply", "reasoning"], text: str) -> None:
        """Reasoning with no text is there all the same, encrypted. A reply with none is not sent."""
        if text or kind == "reasoning":
            self.add(kind, "", text[:LABEL] or "(encrypted)", text_tokens(text), text, hidden=not text)

    def node(self) -> Node:
        return Node(self.place.seq, self.tokens, self.tokens, tuple(self.parts))

    def message(self) -> list[Event]:
        """Adds them to the window, if there are any."""
        return [Message(self.node())] if self.parts else []

    def with_system(self, header: Header, text: str) -> Header:
        """The header with this system prompt."""
        if not text:
            return header
        part = self._for_header("system", "", "system prompt", text_tokens(text), text)
        return replace(header, system=part, system_digest=part.digest, system_tokens=part.tokens)

    def with_tools(self, header: Header, tools: Sequence[dict[str, Any]]) -> Header:
        """The header with these tools. Each gets its share of the estimate for the whole list."""
        parts = []
        size, priced = 1, 0
        for tool in tools:
            text = to_json(tool)
            size += _schema_length(text) + 1
            tokens = OVERHEAD + quarter(size) - priced
            priced += tokens
            name = str(tool.get("name") or tool.get("type"))[:LABEL]
            parts.append(self._for_header("schema", name, name, tokens, text, tool_origin(name)))
        digests = tuple(part.digest for part in parts)
        return replace(header, tools=tuple(parts), tool_digests=digests, tools_tokens=priced)

    def with_more_tools(
        self, header: Header, tools: Sequence[dict[str, Any]], removed: Container[str] = ()
    ) -> Header:
        """The header with these too, each in the place of any of the same name."""
        kept = [tool for tool in header.tools or () if tool.name not in removed]
        merged = tuple(
            {one.name: one for one in (*kept, *(self.with_tools(header, tools).tools or ()))}.values()
        )
        digests, tokens = tuple(tool.digest for tool in merged), sum(tool.tokens for tool in merged)
        return carried_over(header, replace(header, tools=merged, tool_digests=digests, tools_tokens=tokens))

    def _for_header(
        self, kind: PartKind, name: str, label: str, tokens: int, text: str, origin: Origin | None = None
    ) -> Part:
        spare, self.spare = self.spare, 0
        self.add(kind, name, label, tokens, text, origin)
        self.spare, self.tokens = spare, self.tokens - tokens
        self.header_parts.append(part := self.parts.pop())
        return part


def tool_origin(name: str, call: int = 0) -> Origin:
    """By a convention that agents share, an MCP server's tools are named `mcp__server__tool`."""
    if name.startswith("mcp__"):
        return Origin("mcp", re.split(r"__|\.", name)[1], call)
    return Origin("tool", name.rpartition(".")[2], call)


def text_of(blocks: Sequence[Block]) -> str:
    """Blocks as one text. One that has none is shown as its JSON."""
    return "\n".join(
        [text if isinstance(text := block.get("text"), str) else to_json(block) for block in blocks]
    )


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
