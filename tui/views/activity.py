"""What an agent is doing, in words."""

from meter_core import Activity

from ..text import formats
from ..text.lines import Line


def doing(activity: Activity, now: int, brief: bool = False) -> Line:
    since = "" if activity.since is None else " " + formats.age(now - activity.since)
    if activity.state == "backoff" and activity.until is not None and activity.until > now:
        return [
            (
                f"◌ {'' if brief else 'backing off, '}retry in {formats.age(activity.until - now + 999)}",
                "warn",
            )
        ]
    tool = (activity.tool or "").partition(" ")[0][:16]
    if activity.state != "idle" and activity.is_old(now):
        return [(f"○ silent{since}" + formats.when(tool and not brief, f", last in {tool}"), "dim")]
    sign, style, words, word = {
        "idle": ("○", "dim", "idle", "idle"),
        "waiting": ("●", "accent", "waiting on model", "waiting"),
        "tool": ("●", "good", f"running {tool}", tool if len(tool) <= 12 else tool[:11] + "…"),
        "backoff": ("◌", "warn", "backing off", "retry"),
        "compacting": ("▼", "summary", "compacting", "compacting"),
    }[activity.state]
    return [(f"{sign} {word if brief else words}", style), (since, "dim")]
