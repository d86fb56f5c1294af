"""Where the time of a first read goes, on one core. Each stage is what it adds to the one before."""

from importlib import import_module
from itertools import pairwise
from timeit import repeat

from meter_core import Relatives, Source, identify, open_log
from meter_core.agents import FOLDERS
from meter_core.agents.agent import agent_named
from meter_core.sources.tail import Tail
from tui.cli.output.json import encoded
from tui.cli.output.report_json import report

from . import inputs

STAGES = ("reading and checksums", "JSON decoding", "the agent's reader", "the fold", "the report")


def profile(names):
    names = [name for name in names if inputs.FIELD.exists() or "real" not in name]
    yield "Stage, in ms", *names
    yield from zip(STAGES, *map(_stages, names), strict=True)


def _stages(name):
    sources = [Source(str(path)) for path in inputs.home(name).rglob("*.jsonl*")]
    agent = identify(sources[0]).agent
    decoder = import_module(f"meter_core.agents.{FOLDERS[agent]}.records").RECORD

    def lines(source):
        return (line for batch in Tail(source).new() for line in batch.lines)

    def decode(source):
        for line in lines(source):
            try:
                decoder.decode(line)
            except ValueError:  # A type that no figure needs.
                continue

    def read(source):
        reader, due = agent_named(agent).reader({}), 0
        for line in lines(source):
            due += reader.read(line, due).count

    steps = (lambda source: sum(map(len, lines(source))), decode, read, open_log)
    totals = [_best(step, sources) for step in steps]
    cells = [f"{later - earlier:,.0f}" for earlier, later in pairwise([0, *totals])]
    if "sessions" in name:
        return [*cells, "–"]
    printing = _best(lambda one: encoded(report(one, None, Relatives(), False)), [open_log(sources[0])])
    return [*cells, f"{printing:,.0f}"]


def _best(work, things):
    return min(repeat(lambda: list(map(work, things)), number=1, repeat=5)) * 1000
