"""dsh's three projections, and the running state behind two of them.

- tokenUsage sums usage samples. A sample replaces the last of its step, unless a retry came between.
- contextPressure is the newest sample's prompt, and that plus what was added or shadowed since.
- contextBreakdown is always the sum of the nodes' estimates.
"""

from msgspec import Struct

from ..model.events import Shadowed, Step
from ..model.usage import Totals, Usage


class ContextPressure(Struct, frozen=True, rename="camel", omit_defaults=True):
    context_window: int | None = None
    pressure_tokens: int | None = None
    projected_tokens: int | None = None


class ContextBreakdown(Struct, frozen=True, gc=False, rename="camel", omit_defaults=True):
    """A part that the log lacks is None, and what the provider counted beyond the log is unlogged."""

    system_tokens: int | None
    tools_tokens: int | None
    message_tokens: int
    unlogged_tokens: int | None = None

    @property
    def total(self) -> int:
        parts = (self.system_tokens, self.tools_tokens, self.message_tokens, self.unlogged_tokens)
        return sum(part or 0 for part in parts)


class Projections:
    def __init__(self) -> None:
        self.token_usage = Totals()
        self.prompt: int | None = None
        self.since_sample = 0
        self._sample: Usage | None = None
        self._sample_step: Step | None = None
        self._shadow: Shadowed | None = None
        self._shadow_seq = -2

    def sample(self, step: Step | None, usage: Usage, prompt: int | None) -> None:
        if self._sample is not None and step == self._sample_step:
            self.token_usage = self.token_usage.plus(self._sample, -1)
        self.token_usage = self.token_usage.plus(usage)
        self._sample, self._sample_step = usage, step
        if prompt is not None:
            self.prompt, self.since_sample = prompt, 0

    def revise(self, old: Usage | None, new: Usage | None, latest: bool) -> None:
        self.token_usage = self.token_usage.plus(old, -1).plus(new)
        if latest and self._sample == old:
            self._sample = new

    def retried(self) -> None:
        self._sample = None

    def arm(self, shadow: Shadowed, seq: int) -> None:
        self._shadow, self._shadow_seq = shadow, seq

    def shadow_for(self, seq: int) -> Shadowed | None:
        """A shadow price holds for the very next record only."""
        return self._shadow if seq == self._shadow_seq + 1 else None
