"""Claude Code's content blocks as parts. Signatures, image data and duplicated results are not text."""

import re
from typing import Any

from ...model.items import LABEL, PartKind
from ...tokens.estimate import OVERHEAD, block_tokens, call_tokens, text_tokens, to_json
from ...tokens.parts import IMAGE_TOKENS, Parts
from ..calls import Calls
from .records import Record

Content = str | list[dict[str, Any]]
_CLIENT_TAG = re.compile(r"\s*<((?:local-)?command|system-reminder|task-notification|bash|ide)[-_\w]*>")


def blocks_of(content: Content) -> list[dict[str, Any]]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def client_tag(text: str) -> str | None:
    """The client marks the text that it adds in the user's name."""
    found = _CLIENT_TAG.match(text)
    return found[1] if found else None


class Messages:
    def __init__(self, calls: Calls) -> None:
        self._calls = calls

    def add_reply(self, content: Content, parts: Parts) -> None:
        for block in blocks_of(content):
            kind = block["type"]
            if kind == "text":
                parts.add("reply", "", block["text"][:LABEL], text_tokens(block["text"]), block["text"])
            elif kind in ("thinking", "redacted_thinking"):
                text = block.get("thinking", "")
                parts.add("reasoning", "", text[:LABEL] or "(encrypted)", text_tokens(text), text)
            elif "input" in block and "name" in block:
                name, arguments = block["name"], block["input"]
                tokens = call_tokens(name, to_json(arguments))
                call = self._calls.made(
                    block.get("id"), name, arguments if isinstance(arguments, dict) else {}
                )
                parts.add("call", name, call.label, tokens, arguments)
            else:
                self._add_input(block, parts, "reply", "")

    def add_input(self, record: Record, content: Content, parts: Parts) -> None:
        for block in blocks_of(content):
            if record.is_compact_summary:
                parts.add("summary", "", "summary of earlier history", _tokens(block), block.get("text", ""))
            elif block["type"] == "text" and (name := client_tag(block["text"]) or record.is_meta):
                self._add_input(block, parts, "injected", "client" if name is True else str(name))
            else:
                self._add_input(block, parts, "user", "")

    def add_attachment(self, record: Record, parts: Parts) -> None:
        """Old versions do not log the text that was sent, but log the content it was made from."""
        assert record.attachment is not None
        if record.rendered is not None:
            blocks = [block for one in record.rendered for block in blocks_of(one.content)]
        else:
            blocks = blocks_of(text) if (text := _innermost(record.attachment.content)) else []
        if blocks:
            name = record.attachment.type[:LABEL]
            parts.add("injected", name, name.replace("_", " "), sum(map(_tokens, blocks)), _readable(blocks))

    def _add_input(self, block: dict[str, Any], parts: Parts, kind: PartKind, name: str) -> None:
        if "tool_use_id" in block:
            call = self._calls.answered(block["tool_use_id"])
            content = block.get("content") or []
            inner = [content] if isinstance(content, dict) else blocks_of(content)
            parts.add("result", call.name, call.label, OVERHEAD + sum(map(_tokens, inner)), _readable(inner))
        elif block["type"] in ("image", "document"):
            parts.add("attachment", "", block["type"], IMAGE_TOKENS, _readable([block]))
        else:
            parts.add(kind, name, str(block.get("text") or block["type"])[:LABEL], _tokens(block), [block])


def _tokens(block: dict[str, Any]) -> int:
    if block["type"] in ("image", "document"):
        return IMAGE_TOKENS
    return OVERHEAD if "encrypted_content" in block else block_tokens(block)


def _readable(blocks: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [{"text": f"({b['type']})"} if b["type"] in ("image", "document") else b for b in blocks]


def _innermost(content: object) -> str:
    if isinstance(content, dict):
        return _innermost(content.get("file") or content.get("content"))
    if isinstance(content, list):
        return "\n".join(map(_innermost, content))
    return content if isinstance(content, str) else ""
