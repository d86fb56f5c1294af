"""What a caller may set."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import TypedDict, cast

from .model.rules import Routes
from .model.settings import Model

NEWEST_DSH_FORMAT = 4


class OptionNames(TypedDict, total=False):
    """The keyword arguments of `Meter`, `Session` and the like. None is the same as leaving one out."""

    window: int | None
    compact_at: int | float | None  # Tokens; or, as a float, a share of the window.
    strict: bool
    assume_format: int | None
    home: str | None
    routes: Routes
    checkpoints: str | None  # A folder to keep them in.
    fork: bool  # Whether a second process may help with the first read of a large log.
    models: Mapping[str, Model]  # By name or pattern.


def checked(options: OptionNames) -> OptionNames:
    """A copy that cannot be changed. Raises TypeError or ValueError for what is wrong."""
    if unknown := options.keys() - OptionNames.__optional_keys__:
        raise TypeError(f"there is no option {min(unknown)!r}")
    window, mark, version = options.get("window"), options.get("compact_at"), options.get("assume_format")
    if window is not None and not _is_positive(window):
        raise ValueError(f"window must be a positive integer, not {window!r}")
    if not (mark is None or _is_positive(mark) or (isinstance(mark, float) and 0 < mark <= 1)):
        raise ValueError(f"compact_at must be a positive integer or a share up to 1.0, not {mark!r}")
    if version is not None and (type(version) is not int or not 0 <= version <= NEWEST_DSH_FORMAT):
        raise ValueError(f"assume_format must be 0 to {NEWEST_DSH_FORMAT}, not {version!r}")
    if not isinstance(options.get("routes", {}), Mapping):
        raise TypeError("routes must map (provider, model) to a function")
    models = options.get("models") or {}
    if not isinstance(models, Mapping) or not all(isinstance(one, Model) for one in models.values()):
        raise TypeError("models must map names to a Model")
    given = {name: value for name, value in options.items() if value is not None and value is not False}
    return cast(OptionNames, MappingProxyType(given))


def _is_positive(value: object) -> bool:
    return type(value) is int and value > 0
