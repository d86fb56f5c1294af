"""Reads a quota from the loose JSON that clients give it in."""

from typing import cast

from .usage import Quota


def quota_of(minutes: object, used_percent: object, resets_at: object) -> Quota | None:
    """`resets_at` is in epoch seconds."""
    if type(minutes) is not int or not 0 < minutes < 10**7 or not isinstance(used_percent, int | float):
        return None
    known = isinstance(resets_at, int | float) and 0 < resets_at < 10**11
    return Quota(
        minutes,
        min(max(float(used_percent), 0), 999),
        round(cast(float, resets_at) * 1000) if known else None,
    )
