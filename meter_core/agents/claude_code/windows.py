"""The window that each version of the client gives each model, and where it compacts."""

import re
from functools import lru_cache

from msgspec import Struct

from ...model.events import Limit, LimitsSet

type Version = tuple[int, ...]
NARROW, WIDE = 200_000, 1_000_000
RESERVE = 33_000  # The client compacts this far below its auto-compact window.
LOGS_REQUESTS: Version = (2, 1, 358)

_200K, _1M = Limit(NARROW, NARROW - RESERVE), Limit(WIDE, WIDE - RESERVE)
_1M_AT_400K = Limit(WIDE, 400_000 - RESERVE)
_FULL_200K, _FULL_1M = Limit(NARROW, NARROW), Limit(WIDE, WIDE)  # It compacts only when it is refused.


class Policy(Struct, frozen=True):
    client: Version  # This and later ones.
    families: str  # A pattern.
    model: Version  # This and later ones.
    plain: Limit
    wide: Limit  # With `[1m]`. Some plans get this with no clue in the log, unless the row is `sure`.
    sure: bool = True


_CLAUDE = "opus|sonnet|haiku|fable|claude"
# The first row that fits applies.
_POLICIES = (
    Policy(LOGS_REQUESTS, "opus", (4, 8), _1M_AT_400K, _1M_AT_400K),
    Policy(LOGS_REQUESTS, _CLAUDE, (5,), _1M_AT_400K, _1M_AT_400K),
    Policy((2, 1, 117), "opus", (4, 7), _1M, _1M),
    Policy(LOGS_REQUESTS, "opus", (4, 6), _200K, _1M),
    Policy(LOGS_REQUESTS, "sonnet", (4, 6), _200K, _FULL_1M),
    Policy(LOGS_REQUESTS, _CLAUDE, (), _FULL_200K, _FULL_1M),
    Policy(LOGS_REQUESTS, "deepseek", (4,), _1M, _FULL_1M),
    Policy(LOGS_REQUESTS, "glm", (5, 2), _1M, _FULL_1M),
    Policy(LOGS_REQUESTS, "kimi", (3,), _1M, _FULL_1M),
    Policy((2, 1, 75), _CLAUDE, (4, 6), _200K, _1M, sure=False),
    Policy((2, 1, 18), _CLAUDE, (), _200K, _1M),
    Policy((2, 1, 18), ".*", (), _200K, _1M, sure=False),
    Policy((), ".*", (), Limit(NARROW, 155_000), Limit(WIDE, 955_000)),
)
# `claude-opus-4-5-20251101`, `us.anthropic.claude-opus-4-5-v1:0`, `anthropic/claude-opus-4.5`, `kimi-k3`.
_MODEL = re.compile(r"(?:claude-([a-z]+)|(claude|deepseek|glm|kimi))-[vk]?(\d{1,2})(?:[-.](\d{1,2})(?!\d))?")


@lru_cache(maxsize=32)
def named(model: str) -> tuple[str, Version]:
    """A model's family and version, however its provider spells them."""
    found = _MODEL.search(model.lower())
    if found is None:
        return model, ()
    family = (found[1] if found[1] in _CLAUDE.split("|") else "claude") if found[1] else found[2]
    return family, tuple(int(number) for number in found.groups()[2:] if number)


@lru_cache(maxsize=32)
def limits_of(client: Version, model: str, wide: bool, auto_window: int | None, reserve: int) -> LimitsSet:
    """`auto_window` is what a command showed or set. The client compacts by it, whatever the window."""
    family, version = named(model)
    policy = next(
        one
        for one in _POLICIES
        if client >= one.client and version >= one.model and re.fullmatch(one.families, family, re.S)
    )
    choices: tuple[Limit, ...] = (policy.wide,) if wide else (policy.plain, policy.wide)
    if auto_window is None:
        return LimitsSet(choices, policy.sure or wide)
    mark = auto_window - reserve if auto_window > reserve else None
    fitting = [one for one in choices if (one.window or 0) >= auto_window] or [Limit(auto_window, None)]
    sure = policy.sure or wide or auto_window >= NARROW
    return LimitsSet(
        (Limit(fitting[0].window, mark), *(Limit(one.window, mark) for one in fitting[1:])), sure
    )
