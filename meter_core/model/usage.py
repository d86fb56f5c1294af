"""What a provider reports of a request."""

from typing import Annotated, Literal, final

from msgspec import Meta, Struct

type Outcome = Literal["running", "ok", "max-tokens", "error", "aborted", "interrupted"]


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
    understated: bool = False  # The client logged less than the whole prompt.
    searches: int = 0  # That the provider's own server made.
    tier: str | None = None  # A speed or priority that has its own price.
    region: str | None = None
    usd: float | None = None  # The client's own price.

    @property
    def whole(self) -> bool:
        return not (self.provisional or self.understated)

    @property
    def prompt(self) -> int:
        return self.uncached_input_tokens + (self.cache_read_tokens or 0) + (self.cache_write_tokens or 0)

    def unless_zero(self) -> Usage | None:
        """Some agents and gateways log zeros for usage that never came."""
        return self if self.output_tokens or self.prompt else None


@final
class Totals(Struct, frozen=True, gc=False, rename="camel"):
    """A sum of usage."""

    uncached_input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    def plus(self, other: Usage | Totals | None, times: int = 1) -> Totals:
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


@final
class Quota(Struct, frozen=True, rename="camel"):
    """A subscriber's allowance over some span of time."""

    minutes: int
    used_percent: float
    resets_at: int | None

    def holds_at(self, now: int) -> bool:
        """One that has been reset since it was logged says nothing."""
        return self.resets_at is None or self.resets_at > now
