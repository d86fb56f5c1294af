"""Claude Code's content blocks as parts. Signatures, image data and duplicated results are not text."""

import re
from typing import Any

from ...model.items import LABEL, PartKind
from ...tokens.estimate import OVERHEAD, block_tokens, text_tokens, to_json
from ...tokens.images import UNSEEN_IMAGE, image_rule, image_tokens
from ...tokens.parts import SUMMARY, Parts
from ..calls import Calls
from ..sections import add_sections
from .attachments import likely_text, sections_of
from .records import Record

type Content = str | list[dict[str, Any]]
_CLIENT_TAG = re.compile(r"\s*<((?:local-)?command|system-reminder|task-notification|bash|ide)[-_\w]*>")
_COMMAND = re.compile(r"<command-(name|args)>([^<]{0,200})")
_SUMMARY = re.compile(r"<summary>([^<]{1,200})")
_TAGS = re.compile(r"<([\w-]+-id)>[^<]*</\1>|</?[\w-]+>|\x1b\[[\d;]*m")


def blocks_of(content: Content) -> list[dict[str, Any]]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def client_tag(text: str) -> str | None:
    """The client marks the text that it adds in the user's name."""
    found = _CLIENT_TAG.match(text)
    return found[1] if found else None


def main_text(blocks: list[dict[str, Any]]) -> str:
    """The last text of a message, passing over notes that the client put after it."""
    texts = [block["text"] for block in reversed(blocks) if block["type"] == "text"]
    own = (text for text in texts if client_tag(text) not in ("system-reminder", "ide"))
    return next(own, texts[0] if texts else "")


def typed_command(text: str) -> str:
    """A slash command as the user typed it."""
    found = dict(_COMMAND.findall(text, 0, 2000))
    return f"{found.get('name', '')} {found.get('args', '')}".strip() or text


def _gist(tag: str | None, text: str) -> str:
    """What a tagged text says, without its tags and ids."""
    found = _SUMMARY.search(text, 0, 4000)
    words = found[1] if found else _TAGS.sub(" ", text[:400])
    return " ".join(words.split()) or tag or ""


class Messages:
    def __init__(self, calls: Calls) -> None:
        self.model = ""
        self._calls = calls

    def add_reply(self, content: Content, parts: Parts) -> None:
        for block in blocks_of(content):
            kind = block["type"]
            if kind == "text":
                text = block["text"]
                parts.add("reply", "", text[:LABEL], text_tokens(text), text)
            elif kind in ("thinking", "redacted_thinking"):
                parts.add_output("reasoning", block.get("thinking", ""))
            elif "input" in block and "name" in block:
                self._calls.add_parsed_call(parts, block.get("id"), block["name"], block["input"])
            else:
                self._add_block(block, parts, "reply", "")

    def add_input(self, record: Record, content: Content, parts: Parts) -> None:
        for block in blocks_of(content):
            if record.is_compact_summary:
                tokens, text, _, _ = self._sized([block])
                parts.add("summary", "", SUMMARY, tokens, text)
            elif block["type"] != "text":
                self._add_block(block, parts, "user", "")
            elif (tag := client_tag(text := block["text"])) == "command":
                parts.add("user", "", typed_command(text)[:LABEL], text_tokens(text), text)
            elif tag or record.is_meta:
                parts.add("injected", tag or "client", _gist(tag, text)[:LABEL], text_tokens(text), text)
            else:
                self._add_block(block, parts, "user", "")

    def add_attachment(self, record: Record, parts: Parts) -> None:
        if record.attachment is None:
            return
        if record.rendered is not None:
            blocks = [block for one in record.rendered for block in blocks_of(one.content)]
        else:
            blocks = blocks_of(text) if (text := likely_text(record.attachment)) else []
        if blocks:
            tokens, text, visual, hidden = self._sized(blocks)
            name = record.attachment.type[:LABEL]
            if name == "queued_command":  # The user typed it while the agent was at work.
                parts.add(
                    "user",
                    "",
                    (likely_text(record.attachment) or text)[:LABEL],
                    tokens,
                    text,
                    None,
                    visual,
                    hidden,
                )
            elif hidden:
                parts.add("injected", name, name.replace("_", " "), tokens, text, None, visual, hidden)
            else:
                add_sections(parts, name, tokens, text, sections_of(record.attachment, text, self._calls.cwd))

    def _add_block(self, block: dict[str, Any], parts: Parts, kind: PartKind, name: str) -> None:
        if "tool_use_id" in block:
            content = block.get("content") or []
            if isinstance(content, str):  # As most results are.
                self._calls.add_result(parts, block["tool_use_id"], OVERHEAD + text_tokens(content), content)
                return
            tokens, text, visual, hidden = self._sized([content] if isinstance(content, dict) else content)
            self._calls.add_result(parts, block["tool_use_id"], OVERHEAD + tokens, text, visual, hidden)
            return
        tokens, text, visual, hidden = self._sized([block])
        if block["type"] in ("image", "document"):
            parts.add("attachment", "", block["type"], tokens, text, None, visual, hidden)
        else:
            parts.add(
                kind, name, str(block.get("text") or block["type"])[:LABEL], tokens, text, None, 0, hidden
            )

    def _sized(self, blocks: list[dict[str, Any]]) -> tuple[int, str, int, bool]:
        """Their estimate, their text, the tokens that are for images, and whether any hides its size."""
        tokens, texts, visual, hidden = 0, [], 0, False
        for block in blocks:
            kind = block["type"]
            if kind == "text":
                tokens += text_tokens(block["text"])
                texts.append(block["text"])
                continue
            hidden = True
            if kind == "image":
                visual += image_tokens((block.get("source") or {}).get("data"), image_rule(self.model))
            elif kind == "document":
                tokens += UNSEEN_IMAGE
            else:
                tokens += OVERHEAD if "encrypted_content" in block else block_tokens(block)
            texts.append(f"({kind})" if kind in ("image", "document") else to_json(block))
        return tokens + visual, "\n".join(texts), visual, hidden
