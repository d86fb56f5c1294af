"""How full the window is at one moment, and with what."""

from msgspec import Struct

from ..model.items import Header
from ..tokens.estimate import apportion
from .limits import Limits
from .projections import ContextBreakdown


class Sized(Struct, frozen=True, gc=False):
    """Sums of the sizes in `sizes.py`."""

    total: int
    system: int
    tools: int
    unexplained: int
    replies: int  # With their reasoning and calls.
    results: int


class Gauge(Struct, frozen=True, gc=False):
    """The window after one seq."""

    seq: int
    tokens: int
    measured: bool  # It rests on the provider's count.
    estimate: int  # The fixed estimate of everything logged.
    breakdown: ContextBreakdown  # By the fixed estimate.
    sized: Sized
    last_prompt: int | None
    header: Header | None
    logged_limits: Limits
    peak_prompt: int

    @property
    def whole(self) -> bool:
        """False until a reply has shown the size of a system prompt or tools that are not logged."""
        parts = self.breakdown
        return parts.unlogged_tokens is not None or None not in (parts.system_tokens, parts.tools_tokens)

    @property
    def composition(self) -> ContextBreakdown:
        """The breakdown by true sizes. It adds up to `tokens`, even where an agent's own meter is off."""
        sized, logged = self.sized, self.breakdown
        system, tools = sized.system, sized.tools
        if self.tokens < sized.total:
            system, tools, _ = apportion(self.tokens, [system, tools, sized.total - system - tools])
        return ContextBreakdown(
            None if logged.system_tokens is None else system,
            None if logged.tools_tokens is None else tools,
            self.tokens - system - tools - (logged.unlogged_tokens or 0),
            logged.unlogged_tokens,
        )
