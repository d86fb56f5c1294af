"""What every reader shares."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import Annotated, Any, ClassVar

from msgspec import Meta
from msgspec.structs import replace

from ..events import Entry
from ..logs.lines import start_of
from ..options import Options
from ..pricing.estimate import OVERHEAD, json_length, quarter, text_tokens, to_json
from ..values import LABEL, Header, Node, Part, PartKind, Place

# Past these a value is damage, not data.
Count = Annotated[int, Meta(ge=0, le=10**10)]
Size = Annotated[int, Meta(gt=0, le=10**10)]
Delay = Annotated[float, Meta(ge=0, le=1e10)]
LAST_MILLISECOND = 2 * 10**14
Time = Annotated[int, Meta(ge=0, le=LAST_MILLISECOND)]

# Content blocks have no fixed shape, so a wrong one shows as any of these.
BAD_RECORD = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)

IMAGE_TOKENS = 1600  # Stands in for an inline image: about what providers charge for a large one.


_schema_length = lru_cache(maxsize=256)(json_length)  # The same tools are logged again and again.


class Parts:
    """Gathers the parts of one record, and beside them their text."""

    __slots__ = ("bodies", "parts", "place", "spare", "tokens")

    def __init__(self, place: Place, spare: int = 0) -> None:
        self.place = place
        self.parts: list[Part] = []
        self.bodies: list[object] = []
        self.tokens = 0
        self.spare = spare  # A message's own overhead goes to its first part, so that parts add up.

    def add(self, kind: PartKind, name: str, label: str, tokens: int, body: object) -> None:
        tokens += self.spare
        self.spare = 0
        self.tokens += tokens
        self.parts.append(Part(kind, name, label, tokens, self.place, len(self.bodies)))
        self.bodies.append(body)

    def node(self) -> Node:
        return Node(self.place.seq, self.tokens, self.tokens, tuple(self.parts))

    def with_system(self, header: Header, text: str) -> Header:
        """The header with this system prompt."""
        if not text:
            return header
        part = Part("system", "", "system prompt", text_tokens(text), self.place, len(self.bodies))
        self.bodies.append(text)
        return replace(header, system=part, system_digest=hash(text), system_tokens=part.tokens)

    def with_tools(self, header: Header, tools: Sequence[dict[str, Any]]) -> Header:
        """The header with these tools. Each gets its share of the estimate for the whole list."""
        parts, digests = [], []
        size, priced = 1, 0
        for tool in tools:
            text = to_json(tool)
            size += _schema_length(text) + 1
            tokens = OVERHEAD + quarter(size) - priced
            priced += tokens
            name = str(tool.get("name") or tool.get("type"))[:LABEL]
            parts.append(Part("schema", name, name, tokens, self.place, len(self.bodies)))
            digests.append(hash(text))
            self.bodies.append(tool)
        return replace(header, tools=tuple(parts), tool_digests=tuple(digests), tools_tokens=priced)


def carried_over(old: Header | None, new: Header) -> Header:
    """What has not changed keeps its place in the log, which says how long it has been sent."""
    if old is None:
        return new
    if new.system_digest == old.system_digest:
        new = replace(new, system=old.system)
    if new.tools and old.tools:
        known = dict(zip(old.tool_digests, old.tools, strict=True))
        pairs = zip(new.tool_digests, new.tools, strict=True)
        new = replace(
            new, tools=tuple(replace(known.get(key, tool), tokens=tool.tokens) for key, tool in pairs)
        )
    return new


class Reader(ABC):
    """Turns a line into an entry.

    A bad line raises one of BAD_RECORD, and must leave the reader able to go on.
    """

    agent: ClassVar[str]
    # The log holds all that is sent, and the agent meters it by the fixed estimate.
    # Otherwise the provider's count always stands, and what it has beyond the log is "unlogged".
    exact: ClassVar[bool] = False

    def __init__(self, options: Options) -> None:
        self.options = options
        self.span = start_of(None)
        self.line = 0
        self.gathered: Parts | None = None
        self.cwd: str | None = None
        self.out_of_order = False  # Set when a fresh read would put the records in another order.

    @abstractmethod
    def read(self, line: bytes, index: int) -> Entry:
        """`index` is the seq that is due."""

    def read_side(self, line: bytes) -> None:  # noqa: B027 (most logs have no side file)
        """Takes a line of the log's side file."""

    def flush(self) -> Entry | None:
        """What the side file holds beyond the end of the log."""
        return None

    def begin_file(self) -> None:  # noqa: B027 (most sessions are one file)
        """The next line starts another file of the same session."""

    def gather(self, seq: int, spare: int = 0) -> Parts:
        self.gathered = parts = Parts(Place(self.span, self.line, seq), spare)
        return parts


def epoch_ms(stamp: str | None) -> int | None:
    if stamp is None:
        return None
    time = round(datetime.fromisoformat(stamp).timestamp() * 1000)
    if not 0 <= time <= LAST_MILLISECOND:
        raise ValueError("the timestamp is out of range")
    return time
