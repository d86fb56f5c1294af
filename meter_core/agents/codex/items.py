"""Codex's history items as parts. The length of what is encrypted says nothing of its size."""

import re
from typing import Any

from msgspec.structs import replace

from ...model.digest import digest
from ...model.items import LABEL, Header
from ...tokens.estimate import OVERHEAD, text_tokens, to_json
from ...tokens.images import OPENAI_IMAGES, image_tokens
from ...tokens.parts import SUMMARY, Parts, carried_over
from ..calls import Calls
from ..sections import Section, add_sections, memory_file, skills_in
from .records import Item

_TAG = re.compile(r"\s*(?:<([a-z][\w -]{0,40})>|# (AGENTS\.md) instructions)")
_AGENTS_FOLDER = re.compile(r"\s*# AGENTS\.md instructions for (.{1,500})")
_REQUEST = "## My request for Codex:"


def is_output(item: Item) -> bool:
    """Whether the model produced it."""
    return item.role == "assistant" or item.type == "reasoning" or item.type.endswith("_call")


class Items:
    def __init__(self, calls: Calls) -> None:
        self.header = Header()
        self._outdated: set[str] = set()  # Tools that go when the next list comes.
        self._calls = calls

    def instruct(self, text: str, parts: Parts) -> None:
        self.header = carried_over(self.header, parts.with_system(self.header, text))

    def set_route(self, **route: Any) -> None:
        self.header = replace(self.header, **route)

    def add(self, item: Item, parts: Parts, summary: str = "") -> None:
        """Adds an item to the parts, or to the header if that is where it belongs."""
        if item.type == "additional_tools":
            self._add_tools(item.tools or [], parts)
        elif item.type == "reasoning":
            text = _text(item.content) or _text(item.summary)
            parts.add("reasoning", "", text[:LABEL] or "(encrypted)", text_tokens(text), text, hidden=True)
        elif item.type.endswith("_call"):
            name = item.name or item.type.removesuffix("_call")
            if item.namespace and item.namespace.startswith("mcp__"):
                name = f"{item.namespace}.{name}"
            given = item.arguments or item.input or item.action or ""
            self._calls.add_call(
                parts, item.call_id, name, given if isinstance(given, str) else to_json(given)
            )
        elif item.type.endswith("_output"):
            text = _text(item.output or (item.tools and to_json(item.tools)))
            visual = _image_tokens(item.output)
            self._calls.add_result(
                parts, item.call_id, OVERHEAD + text_tokens(text) + visual, text, visual, bool(visual)
            )
        elif item.type in ("compaction", "compaction_summary"):
            parts.add("summary", "", f"{SUMMARY} (encrypted)", OVERHEAD, "", hidden=True)
        elif item.content is not None:
            self._add_message(item, parts, summary)

    def _add_message(self, item: Item, parts: Parts, summary: str) -> None:
        text = _text(item.content)
        tokens, tag = OVERHEAD + text_tokens(text), _TAG.match(text)
        kinds = (item.notes.content_item_kinds if item.notes else None) or ("unknown",)
        if item.role == "developer" and (kinds == ("model.base_instructions",) or self._is_in_force(text)):
            self.instruct(text, parts)
            return
        if summary and text.endswith(summary):
            parts.add("summary", "", SUMMARY, tokens, text)
        elif item.role == "assistant":
            parts.add("reply", "", text[:LABEL], tokens, text)
        elif item.role == "user" and (kinds[0].startswith("user.") or (kinds[0] == "unknown" and not tag)):
            parts.add("user", "", _asked(text)[:LABEL], tokens, text)
        else:
            name = (tag[1] or tag[2]) if tag else item.role or item.type
            add_sections(parts, name, tokens, text, self._sections(item.content) or [Section(0, name)])
        if images := _image_tokens(item.content):
            parts.add("attachment", "", "image", images, "(image)", visual=images, hidden=True)

    def _sections(self, content: str | list[dict[str, Any]] | None) -> list[Section]:
        """Each block of a message is a thing of its own."""
        sections, at = [], 0
        for text in [_text([block]) for block in content] if isinstance(content, list) else [content or ""]:
            tag = _TAG.match(text)
            if tag and (tag[2] or tag[1] == "user_instructions"):
                folder = _AGENTS_FOLDER.match(text)
                sections.append(
                    memory_file(at, f"{folder[1]}/AGENTS.md" if folder else "AGENTS.md", self._calls.cwd)
                )
            elif tag and tag[1] == "skills_instructions" and (skills := skills_in(text, at)):
                sections += [replace(skills[0], start=at), *skills[1:]]
            elif text:
                sections.append(Section(at, tag[1].replace("_", " ") if tag else text[:LABEL]))
            at += len(text)
        return sections

    def _add_tools(self, tools: list[dict[str, Any]], parts: Parts) -> None:
        """A later list adds to the earlier ones, or redefines a tool of the same name."""
        named = [
            {**tool, "name": f"{group.get('name')}.{tool.get('name')}"} if tool is not group else tool
            for group in tools
            for tool in group.get("tools") or [group]
        ]
        self.header, self._outdated = parts.with_more_tools(self.header, named, self._outdated), set()

    def forget_tools(self) -> None:
        self._outdated = {tool.name for tool in self.header.tools or ()}

    def _is_in_force(self, instructions: str) -> bool:
        return digest(instructions.encode()) == self.header.system_digest


def _asked(text: str) -> str:
    """The IDE extension puts what is open in the editor before the user's words."""
    return text.partition(_REQUEST)[2].lstrip() or text if text.startswith(("# ", "\n# ")) else text


def _text(content: object) -> str:
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "".join([block.get("text") or "" for block in content if isinstance(block, dict)])
    if isinstance(content, dict):
        return _text(content.get("content")) or to_json(content)
    return ""


def _image_tokens(content: object) -> int:
    if not isinstance(content, list):
        return 0
    return sum(
        image_tokens(one["image_url"], OPENAI_IMAGES)
        for one in content
        if isinstance(one, dict) and "image_url" in one
    )
