"""Memory over a long watch, on very large input, and on large homes."""

import os
import subprocess
import sys
import tempfile
from compression.zstd import ZstdFile
from pathlib import Path

from tests.support.dsh import DshLog, text, usage
from tests.support.log import frame
from tests.support.terminal import CTXTOP

from . import inputs
from .commands import HOMES, alone
from .screen import memory, watching

WRITES = 100_000
# A small process starts the command, which would inherit this one's peak.
_LAUNCHER = """
import resource, subprocess, sys, time
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
start = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, code)
"""


def soak():
    yield f"{WRITES:,} writes, watched", "at the start", "half way", "at the end", "for each write"
    for label, keeps in (("that add nothing to keep", False), ("that each add an attempt and a node", True)):
        with watching("small") as (terminal, writer):
            sizes = [memory(terminal, "VmRSS")]
            for number in range(1, WRITES + 1):
                half = number % (WRITES // 2) == 0
                if keeps or half:
                    writer.append(writer.next_write())
                else:
                    writer.log.add("plugin/note", {"text": "x" * 500})
                    writer.append(frame(writer.log.lines()[0]))
                    writer.log.records.clear()
                if half:
                    terminal.written(f"{writer.tokens:,}")
                    sizes.append(memory(terminal, "VmRSS"))
                elif number % 5 == 0:
                    terminal.read(0.001)
                    del terminal.output[:]
        each = (sizes[2] - sizes[1]) * 2**20 / (WRITES // 2)
        yield label, *(f"{size:.0f} MB" for size in sizes), f"{each:,.0f} bytes"


def _gigabyte():
    log = DshLog().opened()
    for step in range(10_000):
        log.step(usage(30_000 * step), result=25_000)
        log.user(text(10))
        yield b"".join(log.lines())
        log.records.clear()


def _bomb():
    yield from (bytes(1 << 20) for _ in range(4096))


def large():
    yield "`report --json` within 2 GB of address space", "time", "peak memory", "exit code"
    head = frame(b"".join(DshLog().opened().lines()))
    for label, chunks, packed in (
        ("1 GB, plain", _gigabyte, False),
        ("1 GB, as one zstd frame", _gigabyte, True),
        ("a frame that expands to 4 GB", _bomb, True),
    ):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "log"
            path.write_bytes(head * (chunks is _bomb))
            with ZstdFile(path, "a", level=1) if packed else path.open("ab") as file:
                for chunk in chunks():
                    file.write(chunk)
            yield label, *_measured("report", "--json", path)


def homes():
    yield "`sessions --json`, time / peak memory", "a home", "ten times the sessions"
    real = [(f"real {agent}", agent, inputs.field_home, 1) for agent in ("claude-code", "codex")]
    short = [(f"500 short {agent}", agent, inputs.many_sessions, 500) for agent in HOMES]
    for name, agent, make, count in real + short if inputs.FIELD.exists() else short:
        cells = []
        for times in (1, 10):
            with tempfile.TemporaryDirectory() as folder:
                make(agent, count * times, home := Path(folder) / "agent")
                env = alone(folder) | {HOMES[agent.removesuffix("-code")]: str(home)}
                cells.append(" / ".join(_measured("sessions", "--json", env=os.environ | env)[:2]))
        yield name, *cells


def _measured(*arguments, env=None):
    """Its time, the peak memory of its largest process, and its exit code."""
    command = [sys.executable, "-c", _LAUNCHER, CTXTOP, *arguments]
    seconds, kilobytes, code = subprocess.check_output(command, env=env, text=True).split()
    return f"{float(seconds):.1f} s", f"{int(kilobytes) / 1024:.0f} MB", code
