"""What a caller may set."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import TypedDict

from msgspec import Struct, structs

from .pricing.attachments import IMAGE_ROUTES, Routes


class OptionNames(TypedDict, total=False):
    """The keyword arguments of `Meter` and `Session`."""

    window: int | None
    compact_at: int | float | None
    strict: bool
    assume_format: int | None
    home: str | None
    routes: Routes


class Options(Struct, frozen=True, kw_only=True):
    window: int | None = None
    compact_at: int | float | None = None  # Tokens; or, as a float, a share of the window.
    strict: bool = False
    assume_format: int | None = None
    home: str | None = None
    routes: Routes = IMAGE_ROUTES

    def __post_init__(self) -> None:
        if self.window is not None and not _is_positive(self.window):
            raise ValueError(f"window must be a positive integer, not {self.window!r}")
        mark = self.compact_at
        if not (mark is None or _is_positive(mark) or (isinstance(mark, float) and 0 < mark <= 1)):
            raise ValueError(f"compact_at must be a positive integer or a share up to 1.0, not {mark!r}")
        if self.assume_format is not None and (
            type(self.assume_format) is not int or self.assume_format not in range(NEWEST_DSH_FORMAT + 1)
        ):
            raise ValueError(f"assume_format must be 0 to {NEWEST_DSH_FORMAT}, not {self.assume_format!r}")
        if not isinstance(self.routes, Mapping):
            raise TypeError("routes must map (provider, model) to a function")
        structs.force_setattr(self, "routes", MappingProxyType({**IMAGE_ROUTES, **self.routes}))


NEWEST_DSH_FORMAT = 4


def _is_positive(value: object) -> bool:
    return type(value) is int and value > 0
