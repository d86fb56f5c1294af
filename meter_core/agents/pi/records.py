"""The shape of Pi's records, as far as it is read."""

from typing import Any

import msgspec
from msgspec import Struct

from ...model.usage import Usage
from ..reader import Count, Time, stated_price

NEWEST_FORMAT = 3


class _Cost(Struct):
    total: float | None = None


class Counts(Struct, rename="camel"):
    input: Count = 0
    output: Count = 0
    cache_read: Count = 0
    cache_write: Count = 0
    cache_write_1h: Count = msgspec.field(default=0, name="cacheWrite1h")
    reasoning: Count | None = None
    cost: _Cost | None = None

    def read(self, provisional: bool = False) -> Usage | None:
        return Usage(
            self.input,
            self.output,
            self.cache_read,
            self.cache_write,
            self.reasoning,
            cache_write_1h_tokens=min(self.cache_write_1h, self.cache_write),
            provisional=provisional,
            usd=stated_price(self.cost.total) if self.cost else None,
        ).unless_zero()


class Block(Struct):
    type: str
    text: str = ""
    thinking: str = ""
    id: str | None = None
    name: str = ""
    arguments: Any = None
    data: str | None = None  # Of an image.


type Content = str | list[Block]


class Message(Struct, rename="camel"):
    role: str
    content: Content | None = None
    timestamp: Time | None = None  # When it was typed, or its request was sent.
    provider: str | None = None
    model: str | None = None
    usage: Counts | None = None
    stop_reason: str | None = None
    error_message: str | None = None
    tool_call_id: str | None = None
    details: msgspec.Raw = msgspec.Raw()  # Whatever a tool keeps for itself. It is not sent.
    sections: dict[str, str | None] | None = None
    tools_added: list[dict[str, Any]] | None = None
    tools_removed: list[dict[str, Any]] | None = None
    command: str = ""
    output: str = ""
    exclude_from_context: bool | None = None
    custom_type: str | None = None


class Replacement(Struct):
    content: Content


class Bare(Struct, rename="camel"):
    """Any record's place in the tree. Format 1 has none."""

    type: str
    id: str | None = None
    parent_id: str | msgspec.UnsetType | None = msgspec.UNSET


class Record(Bare):
    timestamp: str | None = None
    message: Message | None = None
    version: Count = 1
    cwd: str | None = None
    parent_session: str | None = None
    provider: str | None = None
    model: str | None = None
    model_id: str | None = None
    thinking_level: str | None = None
    kind: str = "extension"
    usage: Counts | None = None
    summary: str = ""
    first_kept_entry_id: str | None = None
    first_kept_entry_index: Count | None = None
    tokens_before: Count = 0
    system_message: Message | None = None
    target_id: str | None = None
    replacement: Replacement | Content | None = None
    custom_type: str | None = None
    content: Content | None = None
    name: str | None = None


class _Run(Struct):
    messages: list[Message] = []


class Delegation(Struct):
    """The `details` of the subagent extension that comes with Pi."""

    results: list[_Run]


BARE = msgspec.json.Decoder(Bare)
RECORD = msgspec.json.Decoder(Record)
DELEGATION = msgspec.json.Decoder(Delegation)
