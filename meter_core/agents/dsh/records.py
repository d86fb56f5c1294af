"""The shapes of dsh's records. Fields that no figure needs are left out, and so are never parsed."""

from typing import Annotated, Any, Literal, Union

import msgspec
from msgspec import Meta, Raw, Struct

from ...model import usage as model
from ..reader import Count, Delay, Size, Time

type Seq = Annotated[int, Meta(ge=0, le=2**53)]
_NO_MEMBERS = Raw(b"[]")


class Usage(Struct, rename="camel", gc=False):
    input_tokens: Count
    output_tokens: Count
    cache_read_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    reasoning_tokens: Count | None = None
    total_tokens: Count | None = None

    def read(self) -> model.Usage:
        return model.Usage(*msgspec.structs.astuple(self))


class Reason(Struct):
    kind: str
    failure: model.Failure | None = None


class Chunk(Struct, rename="camel", gc=False):
    type: str
    index: int = 0
    block_type: str = "text"
    text: str = ""
    name: str | None = None
    arguments_delta: str = ""
    block: dict[str, Any] | None = None
    usage: Usage | None = None
    reason: Reason | None = None


class Streamed(Struct, gc=False):
    """One chunk, or a packed run of deltas."""

    type: str = "chunk"
    time: Time | None = None
    chunk: Chunk | None = None
    time0: Time | None = None
    index: int = 0
    name: str | None = None
    texts: Raw = _NO_MEMBERS
    args: Raw = _NO_MEMBERS
    turn: Count = 0
    step: Count = 0


class Origin(Struct, rename="camel", gc=False):
    kind: str = ""
    plugin: str | None = None
    call_id: str | None = None
    provider: str | None = None
    model: str | None = None


class Message(Struct, gc=False):
    content: list[dict[str, Any]]
    role: str | None = None
    source: Origin | None = None


class Replace(Struct, rename="camel"):
    op: Literal["replace"]
    start: Seq | None = None
    end: Seq | None = None
    start_seq: Seq | None = None
    end_seq: Seq | None = None


class Config(Struct, rename="camel"):
    provider: str | None = None
    model: str | None = None
    reasoning_effort: str | None = None
    temperature: float | None = None
    max_tokens: Count | None = None
    stop: tuple[str, ...] | None = None


class AdapterDefaults(Struct, rename="camel"):
    reasoning_effort: bool = False
    max_tokens: bool = False


class Header(Struct, rename="camel"):
    config: Config
    adapter_defaults: AdapterDefaults | None = None
    system: str | None = None
    tools: list[dict[str, Any]] | None = None


class Attachment(Struct, rename="camel"):
    attachment_id: str
    name: str | None = None
    media_type: str = ""
    bytes: Count = 0
    width: Annotated[int, Meta(gt=0, le=10**6)] = 1
    height: Annotated[int, Meta(gt=0, le=10**6)] = 1


# The `data` of each type


class TurnData(Struct):
    turn: Count
    reason: Reason | None = None


class StepData(Struct, gc=False):
    turn: Count
    step: Count


class HeaderData(Struct):
    header: Header


class ContextData(Struct, rename="camel"):
    context_window: Size | None = None


class MessageData(Struct, gc=False):
    message: Message


class ReplyData(StepData):
    message: Message
    usage: Usage | None = None
    stream: list[Streamed] | None = None
    interrupted: bool = False


class AttemptData(StepData):
    stream: list[Streamed] = []


class RetryData(Struct, rename="camel"):
    delay_ms: Delay | None = None
    failure: model.Failure | None = None


class CallData(Struct, rename="camel", gc=False):
    call_id: str
    name: str
    arguments: str = ""


class CompactionData(Struct):
    turn: Count | msgspec.UnsetType | None = msgspec.UNSET
    error: Any = None


class Range(Struct):
    start: Seq
    end: Seq


class ShadowData(Struct, rename="camel"):
    shadowed_range: Range
    shadowed_token_count: Count
    provider: str | None = None
    model: str | None = None
    usage: Usage | None = None


class Target(Struct, rename="camel"):
    seq: Seq
    image_indexes: list[Count]


class OffloadData(Struct):
    targets: list[Target]


class NoteData(Struct, rename="camel"):
    title: str | None = None
    label: str | None = None
    inherited: bool = False
    child_id: str | None = None


# The records


class Session(Struct, rename="camel"):
    type: Literal["session"]
    version: Count
    id: str
    created_at: Time | None = None
    cwd: str | None = None
    parent_session: str | None = None
    origin: str | None = None
    is_seeded: bool = False
    seed_length: Count = 0


class Version(Struct):
    version: Count


class Other(Struct, rename="camel"):
    """A record of a type that is not listed below."""

    type: str
    seq: Seq
    time: Any = None
    surface_op: Any = None


class Event(Struct, tag_field="type", rename="camel", kw_only=True, gc=False):
    seq: Seq
    time: Time | None = None
    surface_op: Literal["append"] | Replace | None = None


class TurnStart(Event, tag="turn/start"):
    data: TurnData


class TurnEnd(Event, tag="turn/end"):
    data: TurnData


class StepStart(Event, tag="step/start"):
    data: StepData


class StepEnd(Event, tag="step/end"):
    data: StepData


class RequestHeader(Event, tag="request/header"):
    data: HeaderData


class RequestContext(Event, tag="request/context"):
    data: ContextData


class UserMessage(Event, tag="user/message"):
    data: Message


class SystemMessage(Event, tag="system/message"):
    data: MessageData


class DeveloperMessage(Event, tag="developer/message"):
    data: MessageData


class ToolResult(Event, tag="tool/result"):
    data: MessageData


class AssistantMessage(Event, tag="assistant/message"):
    data: ReplyData
    # Not Seq: msgspec 0.23 crashes on a union of a constrained int and a tuple.
    source_event_seqs: list[int | tuple[int, int]] | None = None


class AssistantAttempt(Event, tag="assistant/attempt"):
    data: AttemptData


class AssistantChunk(Event, tag="assistant/chunk"):
    data: Streamed


class Retry(Event, tag="llm/retry"):
    data: RetryData


class RetryStarted(Event, tag="llm/retry-started"):
    pass


class ToolCall(Event, tag="tool/call"):
    data: CallData


class CompactionStart(Event, tag="compaction/start"):
    data: CompactionData


class CompactionEnd(Event, tag="compaction/end"):
    data: CompactionData


class Summary(Event, tag="compaction/summary"):
    data: ShadowData


class Prune(Event, tag="compaction/prune"):
    data: ShadowData


class Offload(Event, tag="image/offload"):
    data: OffloadData


class Title(Event, tag="session/title"):
    data: NoteData


class Descriptor(Event, tag="subagent/descriptor"):
    data: NoteData


class Catalog(Event, tag="subagent/catalog"):
    data: NoteData


class EndSeed(Event, tag="session/end-seed"):
    data: NoteData


class Packed(Struct, tag_field="type"):
    """A run of deltas in formats 0 and 1, with one seq for each member."""

    seq0: Seq
    data: Streamed
    time0: Time | None = None


class PackedText(Packed, tag="text-chunks"):
    pass


class PackedReasoning(Packed, tag="reasoning-chunks"):
    pass


class PackedCall(Packed, tag="tool-call-chunks"):
    pass


TYPES = {
    kind: str(kind.__struct_config__.tag) for kind in (*Event.__subclasses__(), *Packed.__subclasses__())
}
RECORD: msgspec.json.Decoder[Event | Packed] = msgspec.json.Decoder(Union[*TYPES])
