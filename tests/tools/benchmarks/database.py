"""From a commit to OpenCode's database to the screen, with 10,000 messages in the session and 1 GB in all."""

import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.support import opencode
from tests.support.terminal import Terminal

from . import inputs, screen
from .commands import alone

MESSAGES = 10_000
DATABASE_BYTES = 1 << 30


def fill(connection, log, prose, messages):
    """Returns the size of the last prompt."""
    prompt, asked = 9000, None
    while len(log.ids) < messages:
        if prompt > 800_000:
            log.compact(prose.text(900), opencode.usage(prompt, 900), keep=asked, auto=True)
            prompt = 30_000
        asked = log.user(prose.text(14))
        for step in range(24):
            output = prose.text(prose.size(60, 200, 1500))
            log.request()
            log.block("reasoning", prose.text(prose.size(60, 200)))
            log.call("read", filePath=f"src/file{(len(log.ids) + step) % 900}.py")
            log.result(output)
            log.finish(opencode.usage(900, 300, prompt - 900))
            prompt += 300 + len(output) // 4
        log.answer(opencode.usage(900, 300, prompt - 900))
        log.commit(connection)
    return prompt


class Writer:
    """Each write is a turn, committed row by row as the client does. It is timed from the last commit."""

    def __init__(self, version, path):
        self.connection, prose = opencode.connect(path), inputs.Prose(inputs.LATIN)
        self.log = version("ses_watched")
        self.log.create(self.connection)
        self.tokens = fill(self.connection, self.log, prose, MESSAGES) + 1000
        number = 0
        while path.stat().st_size < DATABASE_BYTES:
            number += 1
            fill(self.connection, version(f"ses_{number}", f"/srv/project{number % 50}"), prose, 500)
        self.connection.executescript("pragma wal_checkpoint(truncate); pragma synchronous = normal")

    def next_write(self):
        log = self.log
        self.tokens += 113
        log.user()
        log.request()
        log.block("text", "done")
        log.finish(opencode.usage(100, read=self.tokens - 110))
        while len(log.writes) > 1:
            log.commit(self.connection, 1)

    def append(self, _):
        self.log.commit(self.connection)
        return time.perf_counter()


def writing():
    yield "Commit to screen, median / p99 in ms", *screen.TABS, "first figures", "again", "idle CPU"
    inputs.ROOT.mkdir(parents=True, exist_ok=True)
    for name, version in (("OpenCode 2", opencode.OpenCode2), ("OpenCode 1", opencode.OpenCode1)):
        with tempfile.TemporaryDirectory(dir=inputs.ROOT) as folder:
            path = Path(folder) / "opencode.db"
            writer = Writer(version, path)
            session, env = f"{path}:{writer.log.id}", alone(folder)
            with closing(writer.connection), Terminal(session, env=env) as terminal:
                first = terminal.written("billed") - terminal.started
                terminal.drain(5)  # For the prices.
                cells = []
                for number in range(1, len(screen.TABS) + 1):
                    terminal.press(str(number))
                    cells.append(screen.latencies(terminal, writer, 100))
                terminal.drain(15)  # For the check of the older messages.
                idle = screen.idle_cpu(terminal)
            with Terminal(session, env=env) as terminal:
                again = terminal.written("billed") - terminal.started
            yield name, *cells, f"{first:.2f} s", f"{again:.2f} s", idle
