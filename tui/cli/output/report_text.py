"""The plain report: the screen's own views, one under the other."""

import time
from collections.abc import Iterator
from typing import Any

from meter_core import Contents, Relatives, Snapshot, Till

from ...text.lines import Line, width_of
from ...text.table import Table
from ...views import overview
from ...views.attempts import attempts_table
from ...views.contents import ContentsView, contents_table
from ...views.events import events_table
from ...views.family import family_table, reconciliation
from ...views.scene import Scene
from ...views.turns import turns_table
from .text import print_lines, terminal_width

LAST = 10


def print_report(snapshot: Snapshot, relatives: Relatives, priced: bool, past: bool) -> None:
    till = Till() if priced else None
    scene = Scene(
        snapshot,
        (past and snapshot.activity.since) or int(time.time() * 1000),
        relatives=relatives,
        till=till,
        cost=till.cost(snapshot.attempts) if till else None,
        catalogue=True,
        cut_short=past,
        mono=True,
    )
    print_lines(report_lines(scene, terminal_width()))


def report_lines(scene: Scene, width: int) -> Iterator[Line]:
    yield from filter(width_of, overview.summary(scene, width, 24))
    yield from overview.problems(scene)
    contents = contents_table(scene, Contents(), ContentsView(preview=2))
    yield from _section("Contents", contents, width, len(contents.items))
    yield from _section("Attempts", attempts_table(scene, width), width, LAST)
    yield from _section("Turns", turns_table(scene), width, LAST)
    yield from _section("Events", events_table(scene), width, 2 * LAST)
    if children := scene.relatives.children:
        yield from _section("Family", family_table(scene), width, len(children) + 2)
    else:
        yield from ([], *reconciliation(scene))


def _section(title: str, table: Table[Any], width: int, most: int) -> Iterator[Line]:
    count = len(table.items)
    if not count:
        return
    yield from ([], [(title + (f" (the last {most} of {count:,})" if count > most else ""), "")])
    grid = table.grid(width)
    yield grid.heading()
    yield from map(grid.row, table.items[-most:])
    yield from grid.footing()
