"""The anchor: the last reply, where the provider's count and the estimate meet.

The gauge is the anchor's baseline plus what has changed since. An agent's own meter takes that change at
the fixed estimate, holds the anchor only under the header that it was set under, and discards usage below
the estimate. For other agents the count always stands, and the change is in the sizes of `sizes.py`.
"""

from typing import Literal

from msgspec import Struct

from ..model.items import Header, same_header

type BaselineKind = Literal["none", "estimated", "usage"]
type Weight = tuple[BaselineKind, int, int]  # The baseline's kind and tokens, and the change since.


class Anchor(Struct, frozen=True, gc=False):
    seq: int
    header: Header | None
    usage: int | None  # The provider's total for prompt and reply.
    anchored: int = 0  # The estimate for the same, less the header.
    stands: bool = False  # Even if the usage is below the estimate.
    unexplained: int = 0


def header_tokens(header: Header | None) -> int:
    return header.tools_tokens + header.system_tokens if header else 0


def by_own_meter(anchor: Anchor | None, header: Header | None, surface: int) -> Weight:
    head = header_tokens(header)
    if anchor is not None and same_header(header, anchor.header):
        estimate = head + anchor.anchored
        if anchor.usage is not None and (anchor.usage >= estimate or anchor.stands):
            return "usage", anchor.usage, surface - anchor.anchored
        return "estimated", estimate, surface - anchor.anchored
    return ("none", 0, 0) if header is None and not surface else ("estimated", head + surface, 0)


def by_sizes(anchor: Anchor | None, header: Header | None, total: int) -> Weight:
    if anchor is not None and anchor.usage is not None:
        return "usage", anchor.usage, total - anchor.usage
    return ("none", 0, 0) if header is None and not total else ("estimated", total, 0)
