"""The window that Pi gives a model, and where it compacts. Neither is logged."""

import re

from ...catalogue.models import catalogue_window
from ...model.events import Limit, LimitsSet, Reserve

_RESERVE = Reserve(16_384)
# Pi keeps these models below the size at which their price rises. Others have the catalogue's window.
_CAPPED = re.compile(r"gpt-(5\.[4-9]|[6-9](\.\d+)?)(-(astra|luna|sol|terra))?")
_CAP = 272_000


def limits_of(model: str | None) -> LimitsSet:
    capped = _CAPPED.fullmatch(model or "")
    return LimitsSet((Limit(_CAP, _RESERVE.mark(_CAP)),) if capped else (), sure=False, reserve=_RESERVE)


def default_mark(model: str | None) -> int | None:
    """This can load the catalogue, which is slow."""
    window = _CAP if _CAPPED.fullmatch(model or "") else catalogue_window(model)
    return _RESERVE.mark(window) if window else None
