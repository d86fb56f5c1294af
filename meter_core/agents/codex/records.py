"""The fields of Codex's records that figures rest on."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Raw, Struct

from ...model import usage as model
from ..reader import Count, Size


class Usage(Struct, gc=False):
    input_tokens: Count = 0
    cached_input_tokens: Count | None = None
    cache_write_input_tokens: Count | None = None
    output_tokens: Count = 0
    reasoning_output_tokens: Count | None = None
    total_tokens: Count | None = None

    def check(self) -> int:
        """Returns the input that was not cached."""
        uncached = self.input_tokens - (self.cached_input_tokens or 0) - (self.cache_write_input_tokens or 0)
        if uncached < 0:
            raise ValueError("usage has more cached tokens than input tokens")
        return uncached

    def read(self, tier: str | None = None, searches: int = 0) -> model.Usage:
        """Codex's input includes what was read from the cache or written to it."""
        return model.Usage(
            self.check(),
            self.output_tokens,
            self.cached_input_tokens,
            self.cache_write_input_tokens,
            self.reasoning_output_tokens,
            self.total_tokens,
            tier=tier,
            searches=searches,
        )


class Cumulative(Struct, frozen=True, gc=False):
    input_tokens: int = 0
    total_tokens: int = 0


class Info(Struct, gc=False):
    last_token_usage: Usage
    total_token_usage: Cumulative
    model_context_window: Size | None = None


class Instructions(Struct):
    text: str = ""


class HistoryBase(Struct):
    thread_id: str
    end_ordinal_exclusive: Count | None = None
    end_byte_offset: Annotated[int, Meta(ge=0)] | None = None


class MetaPayload(Struct):
    id: str
    timestamp: str | None = None
    cwd: str | None = None
    source: Any = None
    cli_version: str = ""
    model_provider: str | None = None
    base_instructions: Instructions | None = None
    forked_from_id: str | None = None
    parent_thread_id: str | None = None
    history_base: HistoryBase | None = None
    subagent_history_start_ordinal: Count | None = None
    agent_path: str | None = None
    agent_nickname: str | None = None


class ContextPayload(Struct):
    turn_id: str | None = None
    model: str | None = None
    effort: str | None = None


class ItemNotes(Struct):
    content_item_kinds: tuple[str, ...] | None = None


class Item(Struct, gc=False):
    type: str
    role: str | None = None
    content: str | list[dict[str, Any]] | None = None
    summary: list[dict[str, Any]] | None = None
    encrypted_content: Raw = Raw()
    name: str | None = None
    namespace: str | None = None
    call_id: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Any = None
    tools: list[dict[str, Any]] | None = None
    notes: ItemNotes | None = msgspec.field(default=None, name="internal_chat_message_metadata_passthrough")


class UsagePayload(Struct, gc=False):
    usage: Usage
    response_id: str | None = None
    model: str | None = None


class Settings(Struct):
    service_tier: str | None = None


class Completed(Struct, gc=False):
    type: str = ""
    kind: Any = None
    agent_thread_id: str | None = None


class EventPayload(Struct, gc=False):
    type: str
    turn_id: str | None = None
    started_at: int | None = None
    model_context_window: Size | None = None
    info: Info | None = None
    error: Any = None
    num_turns: Count = 0
    rate_limits: Raw = Raw()
    thread_settings: Settings | None = None
    item: Completed | None = None
    new_thread_id: str | None = None


class CompactedPayload(Struct):
    message: str = ""
    replacement_history: list[Item] | None = None
    compaction_response_id: str | None = None


class Record(Struct, tag_field="type", kw_only=True, gc=False):
    timestamp: str | None = None
    ordinal: Count | None = None


class SessionMeta(Record, tag="session_meta"):
    payload: MetaPayload


class TurnContext(Record, tag="turn_context"):
    payload: ContextPayload


class ResponseItem(Record, tag="response_item"):
    payload: Item


class UsageRecord(Record, tag="token_usage_record"):
    payload: UsagePayload


class EventMessage(Record, tag="event_msg"):
    payload: EventPayload


class Compacted(Record, tag="compacted"):
    payload: CompactedPayload


class Bare(Struct):
    type: str
    payload: Any = None


TYPES = {kind: str(kind.__struct_config__.tag) for kind in Record.__subclasses__()}
RECORD: msgspec.json.Decoder[Record] = msgspec.json.Decoder(
    SessionMeta | TurnContext | ResponseItem | UsageRecord | EventMessage | Compacted
)
BARE = msgspec.json.Decoder(Bare)
META = msgspec.json.Decoder(SessionMeta)
