"""The fixed estimate: four characters to a token, and four tokens for each block and message.

Lengths are JavaScript's, in UTF-16 units, and JSON is as long as `JSON.stringify` would make it.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from typing import Any

import msgspec

type Block = Mapping[str, Any]
OVERHEAD = 4

_MAYBE_FLOAT = re.compile(r"\d[.e][-+\d]|\d{22}")
_STRING_OR_NUMBER = r'"[^"\\]*(?:\\.[^"\\]*)*"|(-?\d+[.e][-+e\d]+|-?\d{22,})'


def length(text: str) -> int:
    if not isinstance(text, str):
        raise TypeError(f"expected text, got {type(text).__name__}")
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) >> 1


def quarter(count: int) -> int:
    return (count + 3) >> 2


def text_tokens(text: str) -> int:
    return OVERHEAD + ((len(text) if type(text) is str and text.isascii() else length(text)) + 3 >> 2)


def call_tokens(name: str, arguments: str) -> int:
    return text_tokens(arguments) + ((length(name) + 3) >> 2)


def to_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def json_length(text: str) -> int:
    """The length that JavaScript would give the compact JSON in `text`."""
    size = length(text)
    if _MAYBE_FLOAT.search(text):
        size += sum(_number_length(float(n)) - len(n) for n in re.findall(_STRING_OR_NUMBER, text) if n)
    return size


def _number_length(number: float) -> int:
    exact = Decimal(repr(number + 0.0)).normalize()  # Adding zero drops the sign of -0.
    return len(format(exact, "f" if -7 < exact.adjusted() < 21 else "e"))


def block_tokens(block: Block) -> int:
    kind = block["type"]
    if kind == "text" or kind == "reasoning":
        return text_tokens(block["text"])
    if kind == "tool-call":
        return call_tokens(block["name"], block["arguments"])
    if kind == "tool-result":
        return OVERHEAD + sum(map(block_tokens, block["content"]))
    if kind == "image":
        block = {key: value for key, value in block.items() if key != "offloaded"}
    return OVERHEAD + quarter(json_length(to_json(block)))


def system_tokens(blocks: Sequence[Block]) -> int:
    """A system message is priced as one text."""
    sizes = [length(b["text"]) if b["type"] == "text" else json_length(to_json(b)) for b in blocks]
    return OVERHEAD + quarter(sum(sizes)) if sizes else 0


def framing_tokens(role: str, blocks: Sequence[Block]) -> int:
    """What a message costs beyond its blocks. The agent does not send its own empty messages."""
    return OVERHEAD if blocks or role not in ("developer", "assistant") else 0


def estimate_message(message: Mapping[str, Any]) -> int:
    """The estimate for a message in dsh's shape: a `role`, and `content` as a list of blocks."""
    role, blocks = message["role"], message["content"]
    if role == "system":
        return system_tokens(blocks)
    return framing_tokens(role, blocks) + sum(map(block_tokens, blocks))


def apportion(total: int, weights: Collection[int]) -> list[int]:
    """Whole shares that add up to the total. With no weight at all they are equal."""
    whole = sum(weights)
    if not whole:
        return apportion(total, [1] * len(weights)) if weights else []
    shares = []
    given = weighed = 0
    for weight in weights:
        weighed += weight
        due = total * weighed // whole
        shares.append(due - given)
        given = due
    return shares
