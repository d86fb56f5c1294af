"""Pi's messages as parts. Signatures, image data and a result's `details` are not text."""

import re

from ...model.items import LABEL, Origin
from ...tokens.estimate import OVERHEAD, text_tokens
from ...tokens.images import image_rule, image_tokens
from ...tokens.parts import Parts
from ..calls import Calls, add_own_command
from .records import Block, Content, Message

_SKILL_USE = re.compile(r'<skill name="([^"]{1,200})" location="[^"]*">\n.*?\n</skill>\s*', re.S)


def text_in(content: Content | None) -> str:
    return "\n".join([block.text for block in _blocks(content) if block.type == "text"])


def add_message(message: Message, parts: Parts, calls: Calls, model: str) -> None:
    """A role that is not known adds nothing."""
    role, blocks = message.role, _blocks(message.content)
    if role == "assistant":
        _add_reply(blocks, parts, calls)
        return
    text = text_in(blocks)
    visual = sum([image_tokens(one.data, image_rule(model)) for one in blocks if one.type == "image"])
    if role == "toolResult":
        tokens = OVERHEAD + text_tokens(text) + visual
        calls.add_result(parts, message.tool_call_id, tokens, text, visual, hidden=bool(visual))
    elif role == "bashExecution" and not message.exclude_from_context:
        add_own_command(parts, message.command, message.output)
    elif role in ("user", "custom"):
        if role == "user":
            _add_prompt(text, parts)
        else:
            name = (message.custom_type or "extension")[:LABEL]
            parts.add("injected", name, text[:LABEL], text_tokens(text), text, Origin("hook", name))
        if visual:
            parts.add("attachment", "", "image", visual, "(image)", visual=visual, hidden=True)


def _blocks(content: Content | None) -> list[Block]:
    return [Block("text", content)] if isinstance(content, str) else content or []


def _add_prompt(text: str, parts: Parts) -> None:
    """Pi puts a skill's whole file in place of the command that asked for it."""
    label = text
    if used := _SKILL_USE.match(text):
        parts.add("injected", "skill", used[1], text_tokens(used[0]), used[0], Origin("skill", used[1]))
        text = text[used.end() :]
        label = f"/{used[1]} {text[:LABEL]}"
    parts.add("user", "", label[:LABEL], text_tokens(text), text)


def _add_reply(blocks: list[Block], parts: Parts, calls: Calls) -> None:
    for block in blocks:
        if block.type == "text":
            parts.add_output("reply", block.text)
        elif block.type == "thinking":
            parts.add_output("reasoning", block.thinking)
        elif block.type == "toolCall":
            calls.add_parsed_call(parts, block.id, block.name, block.arguments)
