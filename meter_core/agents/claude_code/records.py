"""The fields of Claude Code's records that figures rest on."""

from typing import Any

import msgspec
from msgspec import Struct

from ...model import usage as model
from ..reader import Count, Delay


class CacheCreation(Struct):
    ephemeral_1h_input_tokens: Count = 0


class OutputDetails(Struct):
    thinking_tokens: Count | None = None


class Counts(Struct):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cache_creation: CacheCreation | None = None
    output_tokens_details: OutputDetails | None = None
    type: str = "message"

    def read(self, provisional: bool = False) -> model.Usage:
        written = self.cache_creation_input_tokens
        return model.Usage(
            self.input_tokens,
            self.output_tokens,
            cache_read_tokens=self.cache_read_input_tokens,
            cache_write_tokens=written,
            reasoning_tokens=self.output_tokens_details.thinking_tokens
            if self.output_tokens_details
            else None,
            cache_write_1h_tokens=min(written or 0, self.cache_creation.ephemeral_1h_input_tokens)
            if self.cache_creation
            else 0,
            provisional=provisional,
        )


class Usage(Counts):
    iterations: list[Counts] | None = None


class Message(Struct):
    content: str | list[dict[str, Any]] = ""
    id: str | None = None
    model: str | None = None
    stop_reason: str | None = None
    usage: Usage | None = None


class Params(Struct):
    model: str | None = None
    betas: tuple[str, ...] = ()
    thinking: dict[str, Any] | None = None
    output_config: dict[str, Any] | None = None


class Text(Struct):
    text: str = ""


class Shape(Struct):
    system: str | tuple[Text, ...] = ""
    tools: tuple[dict[str, Any], ...] = ()


class Call(Struct, rename="camel"):
    """Either half of a model call in the side file."""

    model: str | None = None
    usage: Usage | None = None


class Attachment(Struct):
    type: str = "attachment"
    content: Any = None
    identity: Any = None
    source: Any = None
    sent: Call | None = None
    came: Call | None = None


class Rendered(Struct):
    content: str | list[dict[str, Any]] = ""


class Preserved(Struct):
    uuids: tuple[str, ...] = ()


class Segment(Struct, rename="camel"):
    head_uuid: str
    tail_uuid: str


class Compaction(Struct, rename="camel"):
    trigger: str = "auto"
    preserved_messages: Preserved | None = None
    preserved_segment: Segment | None = None


class Record(Struct, rename="camel"):
    type: str
    subtype: str | None = None
    uuid: str | None = None
    parent_uuid: str | msgspec.UnsetType | None = msgspec.UNSET
    timestamp: str | None = None
    session_id: str | None = None
    agent_id: str | None = None
    cwd: str | None = None
    is_sidechain: bool = False
    forked_from: dict[str, Any] | None = None
    # user, assistant
    message: Message | None = None
    is_meta: bool = False
    is_compact_summary: bool = False
    request_ref: str | None = None
    is_api_error_message: bool = False
    api_error_status: Count | None = None
    # attachment
    attachment: Attachment | None = None
    rendered: tuple[Rendered, ...] | None = None
    # system
    content: Any = None
    error: Any = None
    retry_in_ms: Delay | None = None
    compact_metadata: Compaction | None = None
    # api-request, api-request-shape
    id: str | None = None
    params: Params | None = None
    shape_hash: str | None = None
    shape: Shape | None = None
    # titles
    ai_title: str | None = None
    custom_title: str | None = None


class Bare(Struct):
    type: str


RECORD = msgspec.json.Decoder(Record)
BARE = msgspec.json.Decoder(Bare)
