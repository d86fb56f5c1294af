"""Prints the tables of docs/performance.md: python -m tests.tools.benchmarks [TABLE ...]"""

import os
import sys
import tempfile

from . import commands, database, inputs, memory, screen

LOGS = [name for name in inputs.MAKERS if "sessions" not in name]
SIZES = ["small", "long", "ten times"]
TABLES = {
    "open": lambda: commands.opening(LOGS),
    "launch": lambda: screen.launching([*SIZES, "Claude Code"]),
    "write": lambda: screen.writing([*SIZES, "Claude Code", "Codex"]),
    "database": database.writing,
    "pause": lambda: screen.after_a_pause("long"),
    "flood": lambda: screen.flooding("long", int(os.environ.get("FLOOD_SECONDS", "60"))),
    "keys": lambda: screen.keys(SIZES),
    "commands": lambda: commands.others(SIZES),
    "sessions": lambda: screen.listing("5,000 sessions"),
}
ON_REQUEST = {"soak": memory.soak, "large": memory.large}

if not commands.TOKSCALE:
    print("tokscale is not on PATH or in $TOKSCALE, so it is skipped.\n")
if not inputs.RECORDED.exists():
    print("The recorded long log is not there, so one like it is generated.\n")
with tempfile.TemporaryDirectory() as empty:
    os.environ |= dict.fromkeys(("HOME", "DSH_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"), empty)
    for name in sys.argv[1:] or TABLES:
        for number, row in enumerate((TABLES | ON_REQUEST)[name]()):
            print(
                "| " + " | ".join(row) + " |" + ("\n|---" + "|--:" * (len(row) - 1) + "|") * (number == 0),
                flush=True,
            )
        print()
