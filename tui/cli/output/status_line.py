"""One line for tmux, a prompt, or Claude Code's status line."""

import os
import re
import sys
import time
from collections.abc import Callable
from functools import partial

from meter_core import Limits, LogError, Snapshot, cache_expiry, cost_of, forecast

from ...text import formats
from ...text.formats import UNKNOWN, assumed, short, when
from ...text.safe import clean

_FIELD = re.compile(r"\{(\w+)\}")
_COLORS = {"good": (32, "green"), "warn": (33, "yellow"), "bad": (31, "red"), "accent": (36, "cyan")}
_COLORED = ("bar", "percent", "left")
# tmux, bash and zsh all act on some of these, and no escape suits all three, so look-alikes stand in.
_ACTIVE = str.maketrans("#%$`\\!", "♯⁒﹩ˋ∖ǃ")


def status_line(snapshot: Snapshot, template: str | None, color: str) -> str:
    limits = snapshot.limits()
    template = _default(snapshot, limits) if template is None else template
    if unknown := [name for name in _FIELD.findall(template) if name not in FIELDS]:
        raise LogError(f"the status format has no field {{{unknown[0]}}}; the fields are {', '.join(FIELDS)}")

    def filled(found: re.Match[str]) -> str:
        text = FIELDS[found[1]](snapshot, limits)
        heat = formats.heat(snapshot.gauge.tokens, limits.ceiling)
        return _colored(text, heat, color) if found[1] in _COLORED and text != UNKNOWN else text

    line = _FIELD.sub(filled, template)
    return f"{line} ⚠ damaged log" if snapshot.problem_count else line


def _default(snapshot: Snapshot, limits: Limits) -> str:
    gauge = snapshot.gauge
    has_share = formats.occupancy(gauge, limits) != UNKNOWN
    text = "{bar} {percent} {tokens}" if has_share else "{tokens} tokens"
    if not gauge.whole:
        text += " · overhead not known yet"
    elif limits.compact_at is not None:
        text += " · {left} to compaction" if gauge.tokens < limits.compact_at else " · compaction due"
    return text + when(has_share and limits.window_assumed, f" ({short(limits.window)} assumed)")


def _colored(text: str, heat: str, color: str) -> str:
    code, name = _COLORS[heat]
    if color == "tmux":
        return f"#[fg={name},bg=black]{text}#[default]"  # tmux's own bar is green.
    wanted = color == "always" or (color == "auto" and sys.stdout.isatty() and not os.environ.get("NO_COLOR"))
    return f"\x1b[{code}m{text}\x1b[0m" if wanted else text


def _logged(text: str | None) -> str:
    return clean((text or UNKNOWN)[:80]).translate(_ACTIVE)


def _bar(snapshot: Snapshot, limits: Limits) -> str:
    return formats.bar(snapshot.gauge.tokens, limits, 10) if limits.window else UNKNOWN


def _state(snapshot: Snapshot, _: Limits) -> str:
    activity = snapshot.activity
    return "silent" if activity.state != "idle" and activity.is_old(_now()) else activity.state


def _cache(snapshot: Snapshot, _: Limits) -> str:
    if (expiry := cache_expiry(snapshot, priced=False)) is None:
        return UNKNOWN
    return formats.age(expiry.at - _now()) if expiry.at > _now() else "expired"


def _quota(minutes: int, resets: bool, snapshot: Snapshot, _: Limits) -> str:
    quota = next((one for one in snapshot.quotas if one.minutes == minutes and one.holds_at(_now())), None)
    if quota is None or (resets and quota.resets_at is None):
        return UNKNOWN
    return formats.age((quota.resets_at or 0) - _now()) if resets else f"{quota.used_percent:.0f}%"


def _now() -> int:
    return int(time.time() * 1000)


def _steps(snapshot: Snapshot, limits: Limits) -> str:
    ahead = forecast(snapshot.attempts, snapshot.gauge.tokens, limits.compact_at)
    return assumed(str(ahead.steps), limits.mark_assumed) if ahead else UNKNOWN


FIELDS: dict[str, Callable[[Snapshot, Limits], str]] = {
    "bar": _bar,
    "percent": lambda snapshot, limits: formats.occupancy(snapshot.gauge, limits),
    "tokens": lambda snapshot, _: formats.context(snapshot.gauge, short),
    "window": lambda _, limits: assumed(short(limits.window), limits.window_assumed),
    "left": lambda snapshot, limits: formats.distance(snapshot.gauge, limits),
    "compact_at": lambda _, limits: assumed(short(limits.compact_at), limits.mark_assumed),
    "steps": _steps,
    "state": _state,
    "title": lambda snapshot, _: _logged(snapshot.session.title),
    "agent": lambda snapshot, _: snapshot.session.agent,
    "model": lambda snapshot, _: _logged(snapshot.model),
    "billed": lambda snapshot, _: formats.billed(snapshot.billed.own, snapshot.billed_in_full),
    "cached": lambda snapshot, _: formats.cached(
        snapshot.billed.own if snapshot.billed.cache_reported else None
    ),
    "cost": lambda snapshot, _: formats.own_cost(cost_of(snapshot.attempts), snapshot),
    "cache": _cache,
    "cold_cost": lambda snapshot, _: formats.dollars(
        one.cold_usd if (one := cache_expiry(snapshot)) else None
    ),
    "quota_5h": partial(_quota, 5 * 60, False),
    "resets_5h": partial(_quota, 5 * 60, True),
    "quota_week": partial(_quota, 7 * 24 * 60, False),
    "resets_week": partial(_quota, 7 * 24 * 60, True),
}
