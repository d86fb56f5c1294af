"""Prints the tables of docs/performance.md: python -m tests.tools.benchmarks [TABLE ...]"""

import os
import sys
import tempfile

from . import again, commands, database, homes, inputs, memory, screen, stages

LOGS = [name for name in inputs.MAKERS if "sessions" not in name]
SIZES = ["small", "long", "ten times"]
TABLES = {
    "open": lambda: commands.opening(LOGS),
    "stages": lambda: stages.profile(["long", "Claude Code", "Codex", *homes.REAL]),
    "again": lambda: again.status(["small", "long", "Claude Code", "Codex"]),
    "launch": lambda: again.launching([*SIZES, "Claude Code"]),
    "write": lambda: screen.writing([*SIZES, "Claude Code", "Codex"]),
    "database": database.writing,
    "pause": lambda: screen.after_a_pause("long"),
    "flood": lambda: screen.flooding("long", int(os.environ.get("FLOOD_SECONDS", "60"))),
    "keys": lambda: screen.keys(SIZES),
    "commands": lambda: commands.others(["small", "long", "Claude Code"]),
    "library": lambda: commands.library(SIZES),
    "real": homes.real,
    "many": homes.many,
    "growth": memory.homes,
}
ON_REQUEST = {"soak": memory.soak, "large": memory.large}

if not commands.TOKSCALE:
    print("tokscale is not on PATH or in $TOKSCALE, so it is skipped.\n")
if not inputs.RECORDED.exists():
    print("The recorded long log is not there, so one like it is generated.\n")
with tempfile.TemporaryDirectory() as empty:
    os.environ |= commands.alone(empty)
    for name in sys.argv[1:] or TABLES:
        for number, row in enumerate((TABLES | ON_REQUEST)[name]()):
            print(
                "| " + " | ".join(row) + " |" + ("\n|---" + "|--:" * (len(row) - 1) + "|") * (number == 0),
                flush=True,
            )
        print()
