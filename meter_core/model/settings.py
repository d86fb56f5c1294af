"""What a user may say of a model, over the log and the catalogue."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Annotated

from msgspec import Meta, Struct

_Tokens = Annotated[int, Meta(gt=0, le=10**10)]
_Dollars = Annotated[float, Meta(ge=0, le=10**6)]


class Prices(Struct, frozen=True, forbid_unknown_fields=True):
    """US dollars for a million tokens. Those of the cache are the input's unless given."""

    input: _Dollars
    output: _Dollars
    cache_read: _Dollars | None = None
    cache_write: _Dollars | None = None


class Model(Struct, frozen=True, forbid_unknown_fields=True):
    window: _Tokens | None = None
    compact_at: _Tokens | Annotated[float, Meta(gt=0, le=1)] | None = (
        None  # A float is a share of the window.
    )
    prices: Prices | None = None


_UNSET = Model()


def model_named(name: str | None, models: Mapping[str, Model]) -> Model:
    """The one of that name, or else the first whose pattern fits."""
    if not (name and models):
        return _UNSET
    return models.get(name) or next((one for key, one in models.items() if fnmatchcase(name, key)), _UNSET)
