"""`ctxtop status`: one line for tmux, a prompt, or Claude Code's status line."""

import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from meter_core import LogError, Snapshot, Source, identify
from meter_core.model.quotas import quota_of
from meter_core.sources.json import loose

from ...text import formats
from ..exit_codes import FINE
from ..output.status_line import status_line
from .common import damage, locate, read

_STDIN_BYTES = 1 << 20
_QUOTAS = {"five_hour": 5 * 60, "seven_day": 7 * 24 * 60}


def run(given: Namespace) -> int:
    hook = loose(sys.stdin.buffer.read(_STDIN_BYTES)) if given.session == "-" and sys.stdin else {}
    if isinstance(transcript := hook.get("transcript_path"), str):
        source = Source(os.path.abspath(transcript))  # noqa: PTH100 (links stay as they are)
        if not Path(source.path).exists() or identify(source) is None:
            print(f"{formats.UNKNOWN} no context yet")
            return FINE
    elif given.session == "-":
        raise LogError("the JSON on standard input has no transcript_path")
    else:
        source = locate(given, given.session)
    snapshot = _told(read(given, source), hook)
    template = given.settings.status_format if given.format is None else given.format
    print(status_line(snapshot, template, given.color))
    code = damage(snapshot)
    return FINE if hook else code  # Claude Code shows nothing of a command that fails.


def _told(snapshot: Snapshot, hook: dict[str, Any]) -> Snapshot:
    """With what Claude Code tells its status line, and does not log."""
    window = _inside(hook, "context_window").get("context_window_size")
    if (
        "window" not in snapshot.options
        and type(window) is int
        and window >= max(1, snapshot.gauge.peak_prompt)
    ):
        snapshot = replace(snapshot, options={**snapshot.options, "window": window})
    spans = [(minutes, _inside(_inside(hook, "rate_limits"), name)) for name, minutes in _QUOTAS.items()]
    quotas = [quota_of(minutes, one.get("used_percentage"), one.get("resets_at")) for minutes, one in spans]
    return replace(snapshot, quotas=tuple(filter(None, quotas)) or snapshot.quotas)


def _inside(fields: dict[str, Any], key: str) -> dict[str, Any]:
    return found if isinstance(found := fields.get(key), dict) else {}
