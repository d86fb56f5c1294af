"""Whole commands, and the library, timed on each input."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from statistics import median

from meter_core import open_log
from tests.support.terminal import CTXTOP

from . import inputs

TOKSCALE = os.environ.get("TOKSCALE") or shutil.which("tokscale")
_HOMES = {"dsh": "DSH_HOME", "claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME"}


def timed(command, env=None):
    """Milliseconds, with a new empty home so that nothing can be cached."""
    with tempfile.TemporaryDirectory() as empty:
        env = (
            os.environ
            | dict.fromkeys(
                ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", *_HOMES.values()), empty
            )
            | (env or {})
        )
        start = time.perf_counter()
        subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, env=env, check=True)
        return (time.perf_counter() - start) * 1000


def _tokscale_agrees(client, env, name):
    """Its time means nothing if it has not read the whole log."""
    done = subprocess.run(
        [TOKSCALE, "--json", "-c", client, "--no-spinner"], capture_output=True, env=os.environ | env
    )
    return json.loads(done.stdout)["totalOutput"] == open_log(inputs.log(name)).billed.own.output_tokens


def opening(names):
    yield "`report --json` on", "ctxtop", "tokscale", "ratio"
    for name in names:
        client = inputs.MAKERS[name][0]
        env = {_HOMES[client]: str(inputs.home(name)), "TOKSCALE_PRICING_CACHE_ONLY": "1"}
        ours, theirs = [], []
        for _ in range(7):  # In turns, so that the machine's moods hit both.
            ours.append(timed([CTXTOP, "report", "--json", inputs.log(name)]))
            if TOKSCALE:
                theirs.append(timed([TOKSCALE, "--json", "-c", client, "--no-spinner"], env))
        peer = (f"{median(theirs):,.0f} ms", f"{median(ours) / median(theirs):.2f}") if theirs else ("–", "–")
        if theirs and not _tokscale_agrees(client, env, name):
            peer = ("other totals", "–")
        yield name, f"{median(ours):,.0f} ms", *peer


def others(names):
    yield "Command", *names
    for command in (
        "status",
        "report",
        "report --csv",
        "report --json --cost",
        "check --max-occupancy 100",
        "trace",
    ):
        times = [
            median(timed([CTXTOP, *command.split(), inputs.log(name)]) for _ in range(3)) for name in names
        ]
        yield f"`{command}`", *(f"{ms:,.0f} ms" for ms in times)
    snapshots = [open_log(inputs.log(name)) for name in names]
    for label, header in (("`measure()`", None), ("`measure(header)`", {"config": {"model": "other"}})):
        cells = []
        for snapshot in snapshots:
            start = time.perf_counter()
            for _ in range(200):
                snapshot.measure(header)
            cells.append(f"{(time.perf_counter() - start) * 5000:,.1f} µs")
        yield label, *cells
