"""`ctxtop status`: one line for tmux, a prompt, or Claude Code's status line."""

import os
import select
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from meter_core import LogError, Source, identify, open_log
from meter_core.sources.json import loose

from ...text import formats
from ..exit_codes import FINE
from ..output.status_line import status_line
from .common import damage, locate, options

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
        snapshot = replace(snapshot, options={**snapshot.options, "window": window})
    print(status_line(snapshot, given.format, given.color))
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
