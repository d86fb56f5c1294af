"""What is in a window. Text stays in the log: these hold its size, a label and its place."""

from typing import Literal

from msgspec import Struct

from .identity import Place

PartKind = Literal[
    "system", "schema", "user", "injected", "reply", "reasoning", "call", "result", "attachment", "summary"
]

LABEL = 72  # Characters of a text that are kept to recognise it by.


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
        cut = len(self.label) == LABEL and self.kind not in ("call", "result")
        return self.label.strip() + "…" if cut else self.label.strip()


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


def same_header(one: Header | None, other: Header | None) -> bool:
    """Whether the two send the same thing, wherever each was logged."""
    if one is None or other is None or one is other:
        return one is other
    return (one.provider, one.model, one.config) == (other.provider, other.model, other.config) and (
        one.system_digest,
        one.tool_digests,
    ) == (other.system_digest, other.tool_digests)
