"""What depends on the model or on the client's version."""

import re
from functools import lru_cache

from ...model.events import Limit, LimitsSet

KEEPS_REASONING = (5, 6)  # Earlier models drop the last turn's reasoning at a new prompt.
DIVIDES_PROMPTS = ((0, 77), (0, 79))  # These clients could log a prompt over the number of parallel calls.


def _version(text: str) -> tuple[int, ...]:
    found = re.search(r"(\d{1,4})(?:\.(\d{1,4}))?", text)
    return (int(found[1]), int(found[2] or 0)) if found else ()


@lru_cache(maxsize=16)
def drops_reasoning(model: str | None) -> bool:
    name = (model or "").rpartition("/")[2]
    return bool(re.match(r"o\d|codex", name)) or (
        name.startswith("gpt-") and _version(name) < KEEPS_REASONING
    )


def divides_prompts(client: str) -> bool:
    return DIVIDES_PROMPTS[0] <= _version(client) <= DIVIDES_PROMPTS[1]


@lru_cache(maxsize=16)
def limits_of(window: int) -> LimitsSet:
    """The logged window is 95% of the model's nominal one, and compaction starts at 90% of that."""
    nominal = round(window / 0.95)
    return LimitsSet((Limit(window, nominal * 9 // 10), Limit(nominal, nominal * 9 // 10)))


def counted_reasoning(encrypted: int) -> int:
    """What the client takes dropped reasoning to weigh, from its length in base64."""
    return max(0, encrypted * 3 // 4 - 650) // 4
