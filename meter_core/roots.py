"""The agents' home folders."""

import os
from pathlib import Path

_HOMES = {
    "dsh": ("DSH_HOME", ".dsh"),
    "claude-code": ("CLAUDE_CONFIG_DIR", ".claude"),
    "codex": ("CODEX_HOME", ".codex"),
}


def home_of(agent: str) -> Path:
    variable, default = _HOMES[agent]
    given = os.environ.get(variable, "").strip()
    return Path(given).expanduser().absolute() if given else Path.home() / default
