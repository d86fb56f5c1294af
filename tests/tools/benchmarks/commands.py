"""Whole commands, and the library, timed on each input."""

import os
import shutil
import subprocess
import tempfile
import time
from functools import partial
from statistics import median
from timeit import repeat

from meter_core import Contents, audit, changes_before, open_log
from tests.support.terminal import CTXTOP

from . import inputs

TOKSCALE = os.environ.get("TOKSCALE") or shutil.which("tokscale")
HOMES = {"dsh": "DSH_HOME", "claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME"}


def alone(folder):
    """An environment whose homes and caches are all in that folder."""
    names = ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", *HOMES.values())
    return dict.fromkeys(names, str(folder))


def timed(command, env=None, cwd=None):
    """Milliseconds. Unless `env` says otherwise it has a new empty home, so nothing is cached."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
        env = os.environ | alone(empty) | (env or {})
        start = time.perf_counter()
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=env,
            cwd=cwd,
        )
        took = (time.perf_counter() - start) * 1000
        assert done.returncode in (0, 1) or b"no session for" in done.stderr, done.stderr
        time.sleep(took / 3000)  # A checkpoint may still be being written.
        return took


def against_tokscale(command, name, runs):
    client = inputs.MAKERS[name][0]
    env = {HOMES[client]: str(inputs.home(name)), "TOKSCALE_PRICING_CACHE_ONLY": "1"}
    ours, theirs = [], []
    for _ in range(runs):  # In turns, so that the machine's moods hit both.
        ours.append(timed([CTXTOP, *command], env))
        if TOKSCALE:
            theirs.append(timed([TOKSCALE, "--json", "-c", client, "--no-spinner"], env))
    peer = (f"{median(theirs):,.0f} ms", f"{median(ours) / median(theirs):.2f}") if theirs else ("–", "–")
    return f"{median(ours):,.0f} ms", *peer


def opening(names):
    yield "`report --json`, first time", "ctxtop", "tokscale", "ratio"
    for name in names:
        ours, *peer = against_tokscale(["report", "--json", inputs.log(name)], name, 11)
        yield name, ours, *(("reads no tokens", "–") if name == "ten times" else peer)


COMMANDS = (
    "status",
    "report",
    "report --json --cost",
    "report --at LATE",
    "check --max-occupancy 100",
    "audit",
    "diff --from 20",
    "search nowhere",
    "search re",
    "trace",
)


def others(names):
    yield "First time / again, in ms", *names
    late = {name: str(open_log(inputs.log(name)).revision * 9 // 10) for name in names}
    for command in COMMANDS:
        cells = []
        for name in names:
            line = [CTXTOP, *command.replace("LATE", late[name]).split(), inputs.log(name)]
            with tempfile.TemporaryDirectory() as folder:
                first, *again = (timed(line, alone(folder)) for _ in range(3))
            cells.append(f"{first:,.0f} / {min(again):,.0f}")
        yield f"`{command}`", *cells


def library(names):
    snapshots = [open_log(inputs.log(name)) for name in names]
    calls = {
        "measure()": lambda one: one.measure(),
        "Contents().show(…)": lambda one: Contents().show(one.nodes, one.gauge),
        "changes_before(…)": lambda one: changes_before(one, len(one.attempts) // 2),
        "audit(…)": audit,
    }
    yield "In the library, in ms", *names
    for label, call in calls.items():
        yield (
            f"`{label}`",
            *(f"{min(repeat(partial(call, one), number=1, repeat=3)) * 1000:,.3g}" for one in snapshots),
        )
