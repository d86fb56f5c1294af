"""Homes with many sessions."""

import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.support.terminal import CTXTOP, Terminal

from . import inputs
from .commands import HOMES, against_tokscale, alone, timed
from .screen import idle_cpu

AGENTS = ("dsh", "claude", "codex")
REAL = ("real Claude Code sessions", "real Codex sessions")


def real():
    yield "`sessions --json`, first time", "ctxtop", "tokscale", "ratio"
    for name in REAL if inputs.FIELD.exists() else ():
        yield name, *against_tokscale(["sessions", "--json"], name, 11)


def many():
    def ms(count, *command):
        homes = [{HOMES[agent]: str(inputs.home(f"{count:,} {agent} sessions"))} for agent in AGENTS]
        return [
            f"{median(timed([CTXTOP, *command], env, tempfile.gettempdir()) for _ in range(3)):,.0f} ms"
            for env in homes
        ]

    yield "Among 5,000 sessions of", "dsh", "Claude Code", "Codex"
    yield "`sessions --json`", *ms(5000, "sessions", "--json")
    yield "the same among 500", *ms(500, "sessions", "--json")
    yield "`status` in a folder with no session", *ms(5000, "status")
    columns = [list(_watched(agent)) for agent in AGENTS]
    for cells in zip(*columns, strict=True):
        yield cells[0][0], *(figure for _, figure in cells)


def _watched(agent):
    with tempfile.TemporaryDirectory() as folder:
        home = Path(shutil.copytree(inputs.home(f"5,000 {agent} sessions"), Path(folder) / "agent"))
        env = alone(folder) | {HOMES[agent]: str(home)}

        def appears(terminal, number, shows=None, **header):
            log, project = inputs.short_session(agent, number, **header)
            began = time.perf_counter()
            log.write(log.path_in(home, *project))
            return f"{terminal.written(shows or f'Task {number}') - began:.1f} s"

        with Terminal("--all", env=env) as terminal:
            yield "`--all` is up after", f"{terminal.written('Task 4999') - terminal.started:.1f} s"
            terminal.drain(8)
            yield "its idle CPU", idle_cpu(terminal, 20)
            yield "a new session is in it after", appears(terminal, 7001)
        (work := Path(folder) / "work").mkdir()
        log, project = inputs.short_session(agent, 7050, str(work))
        path = log.write(log.path_in(home, *project))
        yield "`report` of one", f"{timed([CTXTOP, 'report', path], env):,.0f} ms"
        with Terminal(env=env, cwd=work) as terminal:
            terminal.written("Task 7050")
            terminal.drain(6)
            yield "idle CPU when watching one", idle_cpu(terminal, 20)
            if agent == "dsh":
                yield (
                    "a new child shows after",
                    appears(terminal, 7002, "1 child", parentSession=log.id, origin="subagent"),
                )
            else:
                yield "a new child shows after", "–"
            yield "the folder's new session shows after", appears(terminal, 7100, cwd=str(work))
