"""The anchor: the last reply, where the provider's count and the estimate meet.

Occupancy is the anchor's baseline plus the estimate of what changed since. In an agent's own meter,
the anchor holds only for the header it was set under, and usage below the estimate is discarded.
"""

from typing import Literal

from msgspec import Struct

from ..model.items import Header, same_header
from ..model.rules import Rules

BaselineKind = Literal["none", "estimated", "usage"]


class Anchor(Struct, frozen=True, gc=False):
    seq: int
    header: Header | None
    usage: int | None  # The provider's total for prompt and reply.
    anchored: int  # The estimate for the same, less the header.
    unlogged: int = 0  # What the provider's prompt had beyond the estimate.
    stands: bool = False  # Even if the usage is below the estimate.


def header_tokens(header: Header | None) -> int:
    return header.tools_tokens + header.system_tokens if header else 0


def weigh(
    anchor: Anchor | None, header: Header | None, surface: int, rules: Rules, overhead: int
) -> tuple[BaselineKind, int, int]:
    """The baseline's kind and tokens, and the change since. `overhead` is sent but never logged."""
    head = header_tokens(header)
    if anchor is not None and not rules.own_meter:
        if anchor.usage is not None:
            return "usage", anchor.usage, surface - anchor.anchored + head - header_tokens(anchor.header)
    elif anchor is not None and same_header(header, anchor.header):
        estimate = head + anchor.anchored
        if anchor.usage is not None and (anchor.usage >= estimate or anchor.stands):
            return "usage", anchor.usage, surface - anchor.anchored
        return "estimated", estimate, surface - anchor.anchored
    if header is None and not surface:
        return "none", 0, 0
    return "estimated", head + surface + overhead, 0
