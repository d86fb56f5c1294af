"""The window that OpenCode gives a model, and where it compacts. Neither is logged."""

import re

from ...model.events import Limit, LimitsSet, Reserve

# These models keep part of their window for output. Other models have the catalogue's window.
_INPUT_LIMITED = re.compile(r"gpt-[5-9](?!.*chat)")
_OUTPUT = 128_000
_WIDE = re.compile(r"gpt-(5\.[4-9]|[6-9])(?!.*(mini|nano|cyber))")
_WIDE_WINDOW = 1_050_000


def limits_of(version: int, model: str | None) -> LimitsSet:
    name = (model or "").rpartition("/")[2]
    output = _OUTPUT if _INPUT_LIMITED.match(name) else 0
    if version == 1:
        # It leaves room for the model's longest reply, which nearly always reaches its cap of 32,000.
        reserve = Reserve(20_000 if output else 32_000, output=output)
    else:
        reserve = Reserve(16_000, percent=15, least_window=32_000, output=output)
    wide = Limit(_WIDE_WINDOW, reserve.mark(_WIDE_WINDOW))
    return LimitsSet((wide,) if _WIDE.match(name) else (), sure=False, reserve=reserve)
