"""The fields of Claude Code's records that figures rest on."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Raw, Struct

from ...model import usage as values
from ..reader import Count, Delay


class CacheCreation(Struct, gc=False):
    ephemeral_1h_input_tokens: Count | None = None


class OutputDetails(Struct, gc=False):
    thinking_tokens: Count | None = None


class ServerTools(Struct, gc=False):
    web_search_requests: Count | None = None
    web_fetch_requests: Count | None = None


class Counts(Struct, gc=False):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cache_creation: CacheCreation | None = None
    output_tokens_details: OutputDetails | None = None
    server_tool_use: ServerTools | None = None
    speed: str | None = None
    inference_geo: str | None = None
    type: str = "message"
    model: str | None = None

    def read(self, provisional: bool = False) -> values.Usage | None:
        written = self.cache_creation_input_tokens
        return values.Usage(
            self.input_tokens,
            self.output_tokens,
            self.cache_read_input_tokens,
            written,
            self.output_tokens_details.thinking_tokens if self.output_tokens_details else None,
            cache_write_1h_tokens=min(written or 0, self.cache_creation.ephemeral_1h_input_tokens or 0)
            if self.cache_creation
            else 0,
            provisional=provisional,
            searches=(self.server_tool_use.web_search_requests or 0) if self.server_tool_use else 0,
            tier="fast" if self.speed == "fast" else None,
            region=self.inference_geo or None,
        ).unless_zero()


class Usage(Counts):
    iterations: list[Counts] | None = None


class Message(Struct, gc=False):
    content: str | list[dict[str, Any]] = ""
    id: str | None = None
    model: str | None = None
    stop_reason: str | None = None
    diagnostics: Any = None
    usage: Usage | None = None


class Params(Struct, gc=False):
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


class Attachment(Struct, rename="camel"):
    type: str = "attachment"
    content: Any = None
    added_blocks: Any = None
    added_lines: Any = None
    snippet: Any = None
    prompt: Any = None
    hook_event: Any = None
    hook_name: Any = None
    added_names: Any = None
    path: Any = None
    filename: Any = None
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


class ToolResult(Struct, rename="camel", gc=False):
    """What a tool returned, which the message repeats. Only this of it is new."""

    agent_id: Any = None


class ModelTotal(Struct, rename="camel"):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0


class Record(Struct, rename="camel", gc=False):
    type: str
    subtype: str | None = None
    uuid: str | None = None
    parent_uuid: str | msgspec.UnsetType | None = msgspec.UNSET
    timestamp: str | None = None
    session_id: str | None = None
    agent_id: str | None = None
    cwd: str | None = None
    version: str | None = None
    is_sidechain: bool = False
    forked_from: dict[str, Any] | None = None
    # user, assistant
    message: Message | None = None
    is_meta: bool = False
    is_compact_summary: bool = False
    request_ref: str | None = None
    prompt_cache_requested: Any = None
    tool_use_result: ToolResult | str | list[Raw] | float | bool | None = None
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
    # cost-state
    model_usage: dict[str, ModelTotal] | None = None
    total_cost_usd: Annotated[float, Meta(ge=0, le=1e9)] | None = msgspec.field(
        default=None, name="totalCostUSD"
    )
    has_unknown_model_cost: Any = None
    # titles
    ai_title: str | None = None
    custom_title: str | None = None


class Bare(Struct):
    type: str


RECORD = msgspec.json.Decoder(Record)
BARE = msgspec.json.Decoder(Bare)
