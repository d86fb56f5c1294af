"""The registry. An agent is a folder here whose `__init__` has an `AGENT`, and a line below.

This module imports none of them, so that `--help` can list their names at no cost.
"""

FOLDERS = {
    "dsh": "dsh",
    "claude-code": "claude_code",
    "codex": "codex",
    "pi": "pi",
    "opencode": "opencode",
}
AGENTS = tuple(FOLDERS)
