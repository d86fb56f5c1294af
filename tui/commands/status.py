"""`ctxtop status`: one line for tmux, a prompt, or Claude Code's status line."""

import os
import re
import select
import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from meter_core import LogError, Snapshot, Source, cost_of, forecast, identify, open_log
from meter_core.logs.json import loose

from .. import formats
from ..safe import clean
from .common import FINE, damage, locate, options

_FIELD = re.compile(r"\{(\w+)\}")
_COLORS = {"good": (32, "green"), "warn": (33, "yellow"), "bad": (31, "red"), "accent": (36, "cyan")}
# tmux, bash and zsh all act on some of these, and no escape suits all three, so look-alikes stand in.
_ACTIVE = str.maketrans("#%$`\\!", "♯⁒﹩ˋ∖ǃ")
_STDIN_WAIT, _STDIN_BYTES = 0.1, 1 << 20


def run(given: Namespace) -> int:
    window = None
    hook = _hook_input(wait=given.session == "-") if given.session in (None, "-") else {}
    if isinstance(transcript := hook.get("transcript_path"), str):
        source = Source(os.path.abspath(transcript))  # noqa: PTH100 (links stay as they are)
        if not Path(source.path).exists() or (identify(source) is None):
            print(f"{formats.UNKNOWN} no context yet")
            return FINE
        about = hook.get("context_window")
        window = about.get("context_window_size") if isinstance(about, dict) else None
    elif given.session == "-":
        raise LogError("the JSON on standard input has no transcript_path")
    else:
        source = locate(given)
    snapshot = open_log(source, **options(given))
    if not given.window and type(window) is int and window >= max(1, snapshot.gauge.peak_prompt):
        snapshot = replace(snapshot, options=replace(snapshot.options, window=window))
    fields = _fields(snapshot, given.color)
    template = given.format if given.format is not None else _default(snapshot)
    if unknown := [name for name in _FIELD.findall(template) if name not in fields]:
        raise LogError(f"--format has no field {{{unknown[0]}}}; the fields are {', '.join(fields)}")
    print(
        _FIELD.sub(lambda found: fields[found[1]](), template)
        + " ⚠ damaged log" * bool(snapshot.problem_count)
    )
    code = damage(snapshot)
    return FINE if hook else code  # Claude Code shows nothing of a command that fails.


def _hook_input(wait: bool) -> dict[str, Any]:
    """Claude Code writes its JSON at once. A pipe that stays silent is somebody else's."""
    if sys.stdin is None or sys.stdin.isatty():
        return {}
    if wait or os.name == "nt":
        return loose(sys.stdin.buffer.read(_STDIN_BYTES))
    data = b""
    while len(data) < _STDIN_BYTES and select.select([sys.stdin], [], [], _STDIN_WAIT)[0]:
        data += (more := os.read(sys.stdin.fileno(), _STDIN_BYTES))
        if not more or not data.lstrip().startswith(b"{") or loose(data):
            break
    return loose(data)


def _default(snapshot: Snapshot) -> str:
    limits = snapshot.limits()
    text = "{bar} {percent} {tokens}" if limits.window else "{tokens} tokens"
    if limits.compact_at is None:
        return text
    return text + (
        " · {left} to compaction" if snapshot.gauge.tokens < limits.compact_at else " · compaction due"
    )


def _fields(snapshot: Snapshot, color: str) -> dict[str, Callable[[], str]]:
    gauge, limits = snapshot.gauge, snapshot.limits()
    window, mark = limits.window, limits.compact_at
    code, name = _COLORS[formats.heat(gauge.tokens, limits.ceiling)]

    def hot(text: str) -> str:
        if color == "tmux":
            return f"#[fg={name}]{text}#[default]"
        wanted = color == "always" or (
            color == "auto" and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        )
        return f"\x1b[{code}m{text}\x1b[0m" if wanted else text

    def logged(text: str | None) -> str:
        return clean((text or formats.UNKNOWN)[:80]).translate(_ACTIVE)

    def steps() -> str:
        ahead = forecast(snapshot.attempts, gauge.tokens, mark)
        return str(ahead.steps) if ahead else formats.UNKNOWN

    own = snapshot.billed.own if snapshot.billed.own.total else None
    return {
        "bar": lambda: hot(formats.bar(gauge.tokens / window, 10)) if window else formats.UNKNOWN,
        "percent": lambda: hot(formats.percent(gauge.tokens, window)),
        "tokens": lambda: formats.context(gauge, formats.short),
        "window": lambda: formats.short(window),
        "left": lambda: formats.short(max(0, mark - gauge.tokens) if mark else None),
        "compact_at": lambda: formats.short(mark),
        "steps": steps,
        "state": lambda: snapshot.activity.state,
        "title": lambda: logged(snapshot.session.title),
        "agent": lambda: snapshot.session.agent,
        "model": lambda: logged(snapshot.model),
        "billed": lambda: formats.billed(snapshot),
        "cached": lambda: formats.cached(own if snapshot.billed.cache_reported else None),
        "cost": lambda: formats.cost(cost_of(snapshot.attempts), snapshot.billed_in_full),
    }
