"""dsh's messages as nodes."""

import os
import re
from collections.abc import Iterable
from typing import Any

import msgspec

from ...model.items import LABEL, Attachment, Node
from ...tokens.estimate import block_tokens, framing_tokens, json_length, system_tokens, text_tokens, to_json
from ...tokens.parts import SUMMARY, Parts, text_of
from ..calls import Calls
from ..sections import Section, add_sections, memory_file, skills_in
from . import records

type Block = dict[str, Any]
_NO_ORIGIN = records.Origin()
_MEMORY = re.compile(r"^(?:Additional i|Updated i|I)nstructions from: (.{1,500})$", re.M)
_SUMMARIES = ("compact-checkpoint", "compact")


class Messages:
    def __init__(self, home: str, calls: Calls) -> None:
        self._home = home
        self._calls = calls

    def node(self, role: str, message: records.Message, parts: Parts) -> Node:
        blocks, origin = message.content, message.source or _NO_ORIGIN
        if role == "system":
            tokens = system_tokens(blocks)
            if tokens:
                parts.add("system", "", "system prompt", tokens, text_of(blocks))
            return Node(parts.place.seq, tokens, tokens, tuple(parts.parts), is_system=True)
        parts.spare = framing_tokens(role, blocks)
        if role == "assistant":
            others = self._reply(blocks, parts)
        else:
            others = self._input(role, origin, blocks, parts)
        if not others:
            return parts.node()
        attachments = tuple(self._attachment(block, parts) for block in others)
        return Node(parts.place.seq, parts.tokens, parts.tokens, tuple(parts.parts), attachments)

    def _reply(self, blocks: list[Block], parts: Parts) -> list[Block]:
        attached = []
        for block in blocks:
            kind = block["type"]
            if kind == "text" or kind == "reasoning":
                text = block["text"]
                tokens = text_tokens(text)
                parts.add("reply" if kind == "text" else kind, "", text[:LABEL], tokens, text)
            elif kind == "tool-call":
                self._calls.add_call(parts, block.get("id"), block["name"], block["arguments"])
            elif _is_attachment(block):
                attached.append(block)
            else:
                parts.add("reply", "", str(kind)[:LABEL], block_tokens(block), to_json(block))
        return attached

    def _input(self, role: str, origin: records.Origin, blocks: list[Block], parts: Parts) -> list[Block]:
        """Everything but the attachments makes one part."""
        if role == "tool" and len(blocks) == 1 and blocks[0]["type"] == "text":  # As nearly all results are.
            self._calls.add_result(parts, origin.call_id, text_tokens(text := blocks[0]["text"]), text)
            return []
        attached: list[Block] = []
        rest: list[Block] = []
        tokens = sum(map(block_tokens, blocks))
        for block in _unwrapped(blocks):
            if _is_attachment(block):
                attached.append(block)
                tokens -= block_tokens(block)
            else:
                rest.append(block)
        if not (rest or tokens or (parts.spare and not attached)):
            return attached
        text, name = text_of(rest), origin.plugin or origin.kind or role
        if role == "tool":
            self._calls.add_result(parts, origin.call_id, tokens, text)
        elif name == "user":
            parts.add("user", "", text[:LABEL], tokens, text)
        elif name in _SUMMARIES:
            parts.add("summary", "", SUMMARY, tokens, text)
        else:
            add_sections(parts, name, tokens, text, self._sections(name, text))
        return attached

    def _sections(self, name: str, text: str) -> list[Section]:
        found = []
        if "instructions" in name:
            found = [memory_file(one.start(), one[1], self._calls.cwd) for one in _MEMORY.finditer(text)]
            found = found or [memory_file(0, "AGENTS.md", None)]
        elif "skill" in name and "<available_skills>" in text:
            found = skills_in(text)
        return found or [Section(0, name.rpartition("/")[2].replace("-", " "))]

    def _attachment(self, block: Block, parts: Parts) -> Attachment:
        about = msgspec.convert(block["attachment"], records.Attachment)
        is_image, name = block["type"] == "image", about.name or ""
        # Only the path's length matters, so any characters can stand for the hash.
        folders = (self._home, "attachments", "v1", "objects" if is_image else "files", "0" * 2, "0" * 64)
        path = os.sep.join(folders if is_image else (*folders, name))  # noqa: PTH118 (a name is no path)
        label = f"{name or 'image'} {about.width}×{about.height}" if is_image else name
        estimate = block_tokens(block)
        parts.add("attachment", "", label[:LABEL], estimate, to_json(block), visual=estimate, hidden=True)
        return Attachment(
            "image" if is_image else "file",
            estimate=estimate,
            id_length=_escaped_length(about.attachment_id),
            name_length=_escaped_length(name),
            path_length=_escaped_length(path),
            size=about.bytes,
            width=about.width,
            height=about.height,
            media_type=about.media_type,
            offloaded=block.get("offloaded") is True,
        )


def _is_attachment(block: Block) -> bool:
    return block["type"] in ("image", "file") and "attachment" in block


def _unwrapped(blocks: Iterable[Block]) -> Iterable[Block]:
    """Before format 4, a tool's result is wrapped in a block of its own."""
    for block in blocks:
        if block["type"] == "tool-result":
            yield from _unwrapped(block["content"])
        else:
            yield block


def _escaped_length(text: str) -> int:
    return json_length(to_json(text)) - 2
