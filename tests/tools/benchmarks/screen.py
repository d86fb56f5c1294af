"""The screen, driven through a pseudo-terminal. A time ends when the bytes that show the result are read."""

import re
import shutil
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from random import Random
from statistics import median, quantiles

from meter_core import open_log
from tests.support import claude_code, codex, dsh
from tests.support.log import frame
from tests.support.terminal import Terminal

from . import inputs

TABS = {
    "Attempts": "added since",
    "Contents": "largest first",
    "Turns": "asked",
    "Events": "what happened",
    "Audit": "Findings",
}
_GAUGE = re.compile(rb"(\d{1,3}(?:,\d{3})+)\x1b\[0m\x1b\[[\d;]+m of ")


class Writer:
    """Goes on with a copy of a log. Each write is a whole step, after which the gauge has a known value."""

    def __init__(self, name, folder):
        self.path = Path(shutil.copyfile(inputs.log(name), Path(folder) / inputs.log(name).name))
        snapshot = open_log(self.path)
        self.start = snapshot.gauge.tokens
        self.tokens = self.start + 50_000  # Above the estimate, so that dsh's rules take the usage.
        self.agent = snapshot.session.agent
        self.log = {"dsh": dsh.DshLog, "codex": codex.CodexLog}.get(
            self.agent, lambda: claude_code.ClaudeLog("more")
        )()
        self.log.records.clear()
        if self.agent == "claude-code":
            self.log.last, self.log.count = "in the copy", 10**7  # Ids that the copy does not have.
        elif self.agent == "codex":
            self.log.ordinal = 10**7
        else:
            self.log.seq = snapshot.revision - 1
            self.log.version = 0 if name == "format 0" else 4
            self.log.at = {"turn": 10_000, "step": 0}
            self.log.start_turn()

    def next_write(self):
        self.tokens += 13
        if self.agent == "dsh":
            self.log.step(dsh.usage(100, read=self.tokens - 110))
        else:
            self.log.turn((codex if self.agent == "codex" else claude_code).usage(self.tokens - 10))
        data = b"".join(self.log.lines())
        self.log.records.clear()
        return frame(data) if self.path.suffix == ".zstd" else data

    def append(self, data):
        with self.path.open("ab") as file:
            file.write(data)
        return time.perf_counter()


@contextmanager
def opened(writer, size=(80, 24), env=None):
    with Terminal(writer.path, size=size, env=env) as terminal:
        terminal.first_frame = terminal.written("quit") - terminal.started
        if f"{writer.start:,}".encode() not in terminal.output:
            terminal.written(f"{writer.start:,}")
        terminal.first_figures = time.perf_counter() - terminal.started
        while b"list" not in terminal.output and time.perf_counter() < terminal.started + 10:
            terminal.read(0.1)  # Prices come last.
        terminal.drain(0.3)
        yield terminal


@contextmanager
def watching(name, size=(80, 24)):
    with tempfile.TemporaryDirectory() as folder, opened(writer := Writer(name, folder), size) as terminal:
        terminal.drain(2)  # The audit and the checkpoint come after that.
        yield terminal, writer


def memory(terminal, field):
    """In MB."""
    return (
        int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{terminal.process.pid}/status").read_text())[1])
        / 1024
    )


def idle_cpu(terminal, seconds=10):
    def used():
        return sum(
            int(path.read_text().split()[0])
            for path in Path(f"/proc/{terminal.process.pid}/task").glob("*/schedstat")
        )

    terminal.drain(1)
    before = used()
    terminal.drain(seconds)
    return f"{(used() - before) / seconds / 1e7:.2f}%"


def latencies(terminal, writer, count, pause=0.0):
    random, times = Random(1), []
    for _ in range(count):
        terminal.drain(pause + random.uniform(0.02, 0.06))
        sent = writer.append(writer.next_write())
        times.append((terminal.written(f"{writer.tokens:,}") - sent) * 1000)
    return f"{median(times):.0f} / {quantiles(times, n=100, method='inclusive')[98]:.0f}"


def _key(terminal, keys, shows):
    terminal.drain(0.15)
    terminal.press(keys)
    sent = time.perf_counter()
    return (terminal.written(shows) - sent) * 1000


def writing(names):
    yield "Write to screen, median / p99 in ms", *TABS, "Search", "by cost"
    for name, size in [*((name, (80, 24)) for name in names), (names[1], (200, 50))]:
        with watching(name, size) as (terminal, writer):
            cells = []
            for keys in [*map(str, range(1, len(TABS) + 1)), "/file12\r", "1o"]:
                terminal.press(keys)
                terminal.drain(5 if keys[0] == "/" else 0.5)
                cells.append(latencies(terminal, writer, 100))
            yield name + " at 200×50" * (size != (80, 24)), *cells


def after_a_pause(name):
    yield "After a pause, median / p99 in ms", "of 1.2 s", "of 6 s"
    with watching(name) as (terminal, writer):
        yield name, latencies(terminal, writer, 30, pause=1.2), latencies(terminal, writer, 10, pause=6)


def keys(names):
    steps = [(f"{tab} tab", str(number), shows) for number, (tab, shows) in enumerate(TABS.items(), 1)]
    steps = [*steps[2:], steps[0], ("details", "\r", "uncached"), (None, "q", "added since")]
    steps += [
        ("dearest first", "o", "by time"),
        ("Contents tab", "2", TABS["Contents"]),
        ("step back in time", "[", "PAST"),
        ("sort", "o", "longest carried"),
        (None, "f", "done"),
        ("filter", "§", "matches"),
        (None, "\r/", "past and present"),
        ("a search's first hits", "re", "Sent "),
    ]
    columns = []
    for name in names:
        with watching(name) as (terminal, _):
            columns.append([_key(terminal, pressed, shows) for _, pressed, shows in steps])
    yield "Key to screen", *names
    for at, (label, _, _) in enumerate(steps):
        if label:
            yield label, *(f"{column[at]:.0f} ms" for column in columns)


def flooding(name, seconds):
    with watching(name) as (terminal, writer):
        writes = [(writer.next_write(), writer.tokens) for _ in range(1000 * seconds)]
        sent, lags, answers = {}, [], []

        def write():
            start = time.perf_counter()
            for number, (data, tokens) in enumerate(writes):
                time.sleep(max(0, start + number / 1000 - time.perf_counter()))
                sent[tokens] = writer.append(data)

        thread = threading.Thread(target=write)
        thread.start()
        shown, pressed, tab, due = writes[0][1] - 13, None, 0, 0
        while shown < writes[-1][1]:
            data, now = terminal.read(0.01), time.perf_counter()
            if found := _GAUGE.findall(data):
                # The oldest write that was not yet on the screen has waited longest.
                lags.append(now - sent.get(shown + 13, now))
                shown = max(shown, int(found[-1].replace(b",", b"")))
            if pressed and list(TABS.values())[tab].encode() in data:
                answers.append(now - pressed)
                pressed, due = None, now + 0.5
            elif not pressed and now > due:
                tab, pressed = 1 - tab, time.perf_counter()
                terminal.press(str(tab + 1))
            del terminal.output[:]
        thread.join()
    yield f"1,000 writes a second for {seconds} s", "median", "worst"
    for label, times in (("behind the log", lags), ("keys answer in", answers)):
        yield label, f"{median(times) * 1000:.0f} ms", f"{max(times) * 1000:.0f} ms"
