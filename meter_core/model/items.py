"""What is in a window. Text stays in the log: these hold its size, a label and its place."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from .identity import Place

type PartKind = Literal[
    "system", "schema", "user", "injected", "reply", "reasoning", "call", "result", "attachment", "summary"
]

type OriginKind = Literal["file", "command", "tool", "mcp", "memory", "skill", "hook"]
# A size is the provider's count, a share of one, or the estimate at the session's own ratio.
type Basis = Literal["measured", "shared", "estimated"]
type Setting = str | int | float | bool | tuple[str, ...] | None
OUTPUT: tuple[PartKind, ...] = ("reply", "reasoning", "call")  # What the model itself wrote.
LABEL = 72  # Characters of a text that are kept to recognise it by.


class Origin(Struct, frozen=True, gc=False, array_like=True):
    """What put a part in the window, as the user knows it: a file's path, a server's name."""

    kind: OriginKind
    name: str
    call: int = 0  # The digest of a tool's name and arguments.


class Part(Struct, frozen=True, gc=False, array_like=True):
    """One item in the window, such as a person would point at. Its text stays in the log.

    In a node, `tokens` is the fixed estimate. `Nodes.parts` and the insights give it its size and basis.
    """

    kind: PartKind
    name: str  # The tool or source that it is grouped under.
    label: str
    tokens: int
    place: Place
    position: int  # Among the parts of its record.
    digest: int = 0  # Of its text.
    wide: int = 0  # The bytes that its text has in UTF-8 beyond one for each character.
    origin: Origin | None = None
    visual: int = 0  # The tokens that are for images, and so do not depend on the tokenizer.
    hidden: bool = False  # Its text does not show its size: it is encrypted, say.
    basis: Basis = "estimated"
    _estimate: int | None = None

    @property
    def estimated_tokens(self) -> int:
        return self.tokens if self._estimate is None else self._estimate

    @property
    def title(self) -> str:
        """The label, marked if it is only the start of a text."""
        cut = len(self.label) == LABEL and self.origin is None
        return self.label.strip() + "…" if cut else self.label.strip()

    def sized(self, tokens: int, basis: Basis) -> Part:
        return replace(self, tokens=tokens, basis=basis, _estimate=self.estimated_tokens)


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
    surcharge: int = 0  # Its price on the route, less its estimate.


class Node(Struct, frozen=True, gc=False, array_like=True):
    """One message in the window. `tokens` differs from the estimate only by the price of attachments."""

    seq: int
    tokens: int
    heuristic_tokens: int
    parts: tuple[Part, ...]
    attachments: tuple[Attachment, ...] = ()  # For each of its last parts.
    is_system: bool = False


class Header(Struct, frozen=True):
    """What goes with every request. Parts that the log lacks are None."""

    provider: str | None = None
    model: str | None = None
    config: tuple[tuple[str, Setting], ...] = ()
    notes: tuple[Setting, ...] = ()  # These tell headers apart, but change nothing that is sent.
    system: Part | None = None
    system_digest: int | None = None
    tools: tuple[Part, ...] | None = None
    tool_digests: tuple[int, ...] = ()
    system_tokens: int = 0
    tools_tokens: int = 0

    @property
    def parts(self) -> tuple[Part, ...]:
        return (self.system, *(self.tools or ())) if self.system else self.tools or ()


def same_header(one: Header | None, other: Header | None) -> bool:
    """Whether the two send the same thing, wherever each was logged."""
    if one is None or other is None or one is other:
        return one is other
    return (one.provider, one.model, one.config, one.notes) == (
        other.provider,
        other.model,
        other.config,
        other.notes,
    ) and (one.system_digest, one.tool_digests) == (other.system_digest, other.tool_digests)
