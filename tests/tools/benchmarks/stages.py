"""Where the time of a first read goes. Each stage is what it adds to the one before."""

from importlib import import_module
from itertools import pairwise
from timeit import repeat

import orjson

from meter_core import Relatives, Source, open_log
from meter_core.agents import FOLDERS
from meter_core.agents.agent import agent_named
from meter_core.sources.tail import Tail
from tui.cli.output.report_json import report

from . import inputs

STAGES = ("reading and checksums", "JSON decoding", "the agent's reader", "the fold", "the report")


def profile(names):
    yield "Stage, in ms", *names
    yield from zip(STAGES, *map(_stages, names), strict=True)


def _stages(name):
    source = Source(str(inputs.log(name)))
    snapshot = open_log(source)
    agent = snapshot.session.agent
    decoder = import_module(f"meter_core.agents.{FOLDERS[agent]}.records").RECORD

    def lines():
        return (line for batch in Tail(source).new() for line in batch.lines)

    def decode():
        for line in lines():
            try:
                decoder.decode(line)
            except ValueError:  # A type that no figure needs.
                continue

    def read():
        reader, due = agent_named(agent).reader({}), 0
        for line in lines():
            due += reader.read(line, due).count

    steps = (lambda: sum(map(len, lines())), decode, read, lambda: open_log(source))
    added = [later - earlier for earlier, later in pairwise([0, *map(_best, steps)])]
    added.append(_best(lambda: orjson.dumps(report(snapshot, source, Relatives(), priced=False))))
    return [f"{ms:,.0f}" for ms in added]


def _best(work):
    return min(repeat(work, number=1, repeat=7)) * 1000
