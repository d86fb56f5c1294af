"""The immutable values that readers make and snapshots hold. Times are epoch milliseconds."""

from typing import Annotated, Literal, final

from msgspec import Meta, Struct

PartKind = Literal[
    "system", "schema", "user", "injected", "reply", "reasoning", "call", "result", "attachment", "summary"
]
Outcome = Literal["running", "ok", "max-tokens", "error", "aborted", "interrupted"]
Trigger = Literal["pressure", "overflow", "manual"]
LABEL = 72  # Characters of a text that are kept to recognise it by.


@final
class Usage(Struct, frozen=True, gc=False):
    """What a provider reported for one request. The first four counts are disjoint; None is unreported."""

    uncached_input_tokens: int
    output_tokens: int
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None
    total_tokens: int | None = None
    cache_write_1h_tokens: int = 0  # The share of cache writes that costs more.
    provisional: bool = False  # The output count was logged before the reply ended.

    @property
    def prompt(self) -> int:
        return self.uncached_input_tokens + (self.cache_read_tokens or 0) + (self.cache_write_tokens or 0)


@final
class Totals(Struct, frozen=True, gc=False, rename="camel"):
    """A sum of usage."""

    uncached_input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    def plus(self, other: "Usage | Totals | None", times: int = 1) -> "Totals":
        if other is None:
            return self
        return Totals(
            self.uncached_input_tokens + times * other.uncached_input_tokens,
            self.output_tokens + times * other.output_tokens,
            self.cache_read_tokens + times * (other.cache_read_tokens or 0),
            self.cache_write_tokens + times * (other.cache_write_tokens or 0),
        )

    @property
    def prompt(self) -> int:
        return self.uncached_input_tokens + self.cache_read_tokens + self.cache_write_tokens

    @property
    def total(self) -> int:
        return self.prompt + self.output_tokens


@final
class Failure(Struct, frozen=True):
    code: str | None = None
    status: Annotated[int, Meta(ge=0, le=999)] | None = None
    message: str | None = None


class Source(Struct, frozen=True):
    """A log file, or a log inside a ZIP."""

    path: str
    member: str | None = None

    def __str__(self) -> str:
        return self.path if self.member is None else f"{self.path}:{self.member}"


class Span(Struct, frozen=True, eq=False):
    """A point where reading can start again: a byte offset, and the number of the line there."""

    source: Source | None
    offset: int
    line: int

    # Where one read ended and the next began is chance, and must not tell snapshots apart.
    def __eq__(self, other: object) -> bool:
        return isinstance(other, Span) and other.source == self.source

    def __hash__(self) -> int:
        return hash(self.source)


class Place(Struct, frozen=True, gc=False):
    """Where a record is in its log."""

    span: Span
    line: int
    seq: int


class Part(Struct, frozen=True, gc=False):
    """One thing in the window that a person would point at. Its text stays in the log."""

    kind: PartKind
    name: str  # The tool or source that it is grouped under.
    label: str
    tokens: int
    place: Place
    position: int  # Among the parts of its record.

    @property
    def title(self) -> str:
        """The label, marked if it is only the start of a text."""
        return self.label.strip() + "…" * (len(self.label) == LABEL and self.kind not in ("call", "result"))


class Attachment(Struct, frozen=True):
    """An image or file, whose price depends on the route. Lengths are of JSON-escaped text."""

    kind: Literal["image", "file"]
    estimate: int
    id_length: int
    name_length: int
    path_length: int
    size: int = 0
    width: int = 0
    height: int = 0
    media_type: str = ""
    offloaded: bool = False


class Node(Struct, frozen=True, gc=False):
    """One message in the window. `tokens` differs from the estimate only by the price of attachments."""

    seq: int
    tokens: int
    heuristic_tokens: int
    parts: tuple[Part, ...]
    attachments: tuple[Attachment, ...] = ()
    is_system: bool = False


class Header(Struct, frozen=True):
    """What goes with every request. Parts that the log lacks are None."""

    provider: str | None = None
    model: str | None = None
    config: tuple[tuple[str, object], ...] = ()
    system: Part | None = None
    system_digest: int | None = None
    tools: tuple[Part, ...] | None = None
    tool_digests: tuple[int, ...] = ()
    system_tokens: int = 0
    tools_tokens: int = 0

    def same_as(self, other: "Header | None") -> bool:
        """Whether the two send the same thing, wherever each was logged."""
        return other is self or (
            other is not None
            and (self.provider, self.model, self.config) == (other.provider, other.model, other.config)
            and (self.system_digest, self.tool_digests) == (other.system_digest, other.tool_digests)
        )


@final
class Identity(Struct, frozen=True):
    """Whose log this is."""

    agent: str
    id: str | None = None
    cwd: str | None = None
    parent: str | None = None
    delegated: bool = False  # It works for its parent, rather than being a user's fork of it.
    title: str | None = None


class Problem(Struct, frozen=True):
    """Damage that was skipped or worked around. `line` counts from 1; `offset` is in the file's bytes."""

    cause: str
    source: Source | None = None
    line: int | None = None
    offset: int | None = None

    def __str__(self) -> str:
        if self.line is not None:
            return f"line {self.line}: {self.cause}"
        return self.cause if self.offset is None else f"byte {self.offset}: {self.cause}"
