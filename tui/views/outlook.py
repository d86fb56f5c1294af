"""What lies ahead: the cache's expiry, a summary now, and the quotas."""

from meter_core import CompactNow, Quota, cache_expiry

from ..text import formats
from ..text.formats import dollars, short, when
from ..text.lines import Line, dotted
from .scene import Scene


def cache_line(scene: Scene, expired: bool = True) -> Line:
    """Only while no request is keeping it warm."""
    expiry = cache_expiry(scene.snapshot, priced=scene.priced)
    if expiry is None or scene.snapshot.activity.state != "idle":
        return []
    cold = f"{short(expiry.tokens)} uncached"
    if expiry.cold_usd is not None:
        cold = f"{dollars(expiry.cold_usd)}, not {dollars(expiry.warm_usd)}"
    if (left := expiry.at - scene.now) <= 0:
        return [(f"has expired: the next prompt is {cold}", "dim")] if expired else []
    return [
        (f"expires in {formats.age(left)}", "warn" if left < 60_000 else ""),
        (f"; then the next prompt is {cold}", "dim"),
    ]


def compact_now_line(ahead: CompactNow) -> Line:
    return [
        (f"{dollars(ahead.step_usd)} a step now, ~{dollars(ahead.step_usd_after)} after", ""),
        (f"; pays back in ~{formats.plural(ahead.steps_to_pay, 'step')}", ""),
    ]


def compact_now_assumes(ahead: CompactNow) -> str:
    basis = "as here before" if ahead.from_summaries else "as is typical"
    return f"Assumes {short(ahead.tokens_after)} left, {basis}; a warm cache; nothing read again."


def quota_name(quota: Quota) -> str:
    return "week" if quota.minutes == 7 * 24 * 60 else formats.age(quota.minutes * 60_000)


def quota_line(scene: Scene, resets: bool) -> Line:
    def one(quota: Quota) -> Line:
        heat = formats.heat(round(quota.used_percent), 100).replace("good", "")
        left = formats.age((quota.resets_at or 0) - scene.now)
        return [
            (f"{quota_name(quota)} ", "dim"),
            (f"{quota.used_percent:.0f}%", heat),
            (when(resets and quota.resets_at, f", resets in {left}"), "dim"),
        ]

    return dotted(*(one(quota) for quota in scene.snapshot.quotas if quota.holds_at(scene.now)))
