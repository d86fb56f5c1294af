"""`ctxtop sessions` on a home that is shared out among the cores."""

import json
import os
from random import Random

import pytest

from tests.support.dsh import DshLog, usage
from tests.support.terminal import run
from tui.cli.output.json import encoded, write_json_array


def test_children_stand_under_their_parents_however_far_apart_they_were_written(home):
    random, parents = Random(1), {}
    for age in range(300):
        parent = parents[age] = random.randrange(200) if age >= 200 else None
        header = {} if parent is None else {"parentSession": f"s{parent}", "origin": "subagent"}
        log = DshLog(id=f"s{age}", **header).opened()
        log.step(usage(50_000 + age, 0))
        os.utime(log.write(log.path_in(home / ".dsh")), (10**9 - age,) * 2)
    expected = []
    for top in range(200):
        expected += [(top, 0), *((age, 1) for age, parent in parents.items() if parent == top)]
    rows = json.loads(run("sessions", "--json").stdout)
    assert [(one["id"], one["depth"], one["billed"]["uncachedInputTokens"]) for one in rows] == [
        (f"s{age}", depth, 50_000 + age) for age, depth in expected
    ]
    table = run("sessions").stdout.splitlines()[1:]
    assert [line.split()[0] for line in table] == [one["id"] for one in rows]
    assert json.loads(run("sessions", "--json", "--limit", 70).stdout) == rows[:70]


@pytest.mark.parametrize("indent", [False, True])
@pytest.mark.parametrize("items", [[], [[]], [{"a": [1, {"b": "]\n"}]}, [2], None]])
def test_an_array_that_is_written_an_item_at_a_time_has_the_same_bytes(capsysbinary, items, indent):
    write_json_array(iter(items), indent)
    assert capsysbinary.readouterr().out == encoded(items, indent)
