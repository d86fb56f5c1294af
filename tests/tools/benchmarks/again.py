"""What a checkpoint gains."""

import tempfile
from statistics import median

from tests.support.terminal import CTXTOP

from .commands import alone, timed
from .screen import Writer, idle_cpu, memory, opened


def status(names):
    yield "`status` again after a write", "time", "times small's"
    with tempfile.TemporaryDirectory() as top:
        env, times = alone(top), {name: [] for name in names}
        writers = {name: Writer(name, tempfile.mkdtemp(dir=top)) for name in names}
        for _ in range(10):
            for name, writer in writers.items():
                writer.append(writer.next_write())
                times[name].append(timed([CTXTOP, "status", writer.path], env))
    for name in names:
        yield name, f"{median(times[name]):.0f} ms", f"{median(times[name]) / median(times[names[0]]):.2f}"


def launching(names):
    yield "Watching", "first frame", "first figures", "again", "peak memory", "idle CPU"
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            writer = Writer(name, folder)
            with opened(writer, env=alone(folder)) as terminal:
                first = f"{terminal.first_frame:.2f} s", f"{terminal.first_figures:.2f} s"
                terminal.drain(3)
                rest = f"{memory(terminal, 'VmHWM'):.0f} MB", idle_cpu(terminal)
            with opened(writer, env=alone(folder)) as terminal:
                yield name, *first, f"{terminal.first_figures:.2f} s", *rest
