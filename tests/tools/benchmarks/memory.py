"""Memory over a long watch, and on very large input."""

import subprocess
import tempfile
import time
from pathlib import Path

from zstandard import ZstdCompressor

from tests.support.dsh import DshLog, text, usage
from tests.support.log import frame
from tests.support.terminal import CTXTOP

from .screen import memory, watching

WRITES = 100_000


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
            with path.open("wb") as file, ZstdCompressor(1).stream_writer(file) if packed else file as sink:
                file.write(head * (chunks is _bomb))
                for chunk in chunks():
                    sink.write(chunk)
            # The shell is there so that the peak is not that of this process, which a fork would inherit.
            script = 'ulimit -v 2097152; "$0" report --json "$1" >/dev/null 2>&1 & echo $!; wait $!'
            start, peak = time.perf_counter(), 0.0
            with subprocess.Popen(["sh", "-c", script, CTXTOP, path], stdout=subprocess.PIPE) as shell:
                status = Path(f"/proc/{int(shell.stdout.readline())}/status")
                while shell.poll() is None:
                    peak = max(peak, _peak(status))
                    time.sleep(0.005)
            yield label, f"{time.perf_counter() - start:.1f} s", f"{peak:.0f} MB", str(shell.returncode)


def _peak(status):
    try:
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 1024
    except (OSError, IndexError):
        return 0
