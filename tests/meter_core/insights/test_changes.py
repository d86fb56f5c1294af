"""What changed between two moments, across a compaction, and between two sessions."""

from collections import Counter

import pytest

from meter_core import (
    cache_ended_at,
    changes_before,
    changes_between,
    changes_of_start,
    compaction_of,
    start_of_session,
)
from tests.support.dsh import DshLog, text, tool, usage
from tests.support.generate import any_session
from tests.support.provider import AGENTS, Script


def brief(changes):
    return [(one.change, one.part.kind, one.part.label) for one in changes]


@pytest.mark.parametrize("agent", AGENTS)
def test_an_attempt_lists_what_was_added_at_its_true_size(agent):
    script = Script(agent)
    script.ask("go")
    size = script.call("word " * 900, file_path="a.py")
    script.answer()
    changes = changes_before(script.snapshot(), 1)
    assert brief(changes) == [("added", "result", "read a.py"), ("added", "call", "read a.py")]
    assert changes[0].tokens == size


@pytest.mark.parametrize("agent", AGENTS)
def test_a_summary_lists_the_users_messages_first(agent):
    script = Script(agent)
    for prompt in ("first", "second"):
        script.ask(prompt)
        script.call("word " * 900, file_path=f"{prompt}.py")
        script.answer()
    script.summarise("the gist")
    script.ask("third")
    script.answer()
    snapshot = script.snapshot()
    done = compaction_of(next(one for one in snapshot.moments if one.kind == "summary"), snapshot)
    assert [(part.kind, part.label) for part in done.dropped[:2]] == [("user", "first"), ("user", "second")]
    assert [part.kind for part in done.dropped[2:4]] == ["result"] * 2
    assert (done.summary.kind, done.cut, done.kept) == ("summary", (), ())


def test_a_prune_cuts_one_result_and_keeps_the_rest_and_the_cache_ends_there():
    log = DshLog().opened()
    log.step(usage(118), result=1000, file_path="a.py")
    large = log.step(usage(1010, read=118), result=5000, file_path="b.py")
    log.step(usage(5010, read=1128))
    log.prune(large, 5004, id=f"c{large - 2}", keep=100)
    log.step(usage(100, read=1152))
    snapshot = log.snapshot()
    done = compaction_of(snapshot.moments[0], snapshot)
    assert (done.dropped, brief(done.cut)) == ((), [("changed", "result", "read b.py")])
    assert -4950 < done.cut[0].tokens < -4850 and "read a.py" in [part.label for part in done.kept]
    assert cache_ended_at(snapshot, 3).label == "read b.py"


def started(rules, tools):
    log = DshLog().opened(tools=tools)
    log.user("# AGENTS.md\n" + rules, kind="agent-instructions")
    log.step(usage(log.snapshot().gauge.tokens))
    return start_of_session(log.snapshot())


def test_two_starts_differ_by_what_was_edited_and_turned_off():
    before = started("word" * 1000, [tool("read", 400), tool("mcp__db__query", 2000)])
    after = started("word" * 300, [tool("read", 400)])
    changes = changes_of_start(before, after)
    assert brief(changes) == [("changed", "injected", "AGENTS.md"), ("removed", "schema", "mcp__db__query")]
    assert changes[0].tokens == -700 and sum(one.tokens for one in changes) == pytest.approx(
        after.prompt - before.prompt, rel=0.01
    )
    assert changes_of_start(before, before) == []


def test_a_schema_that_was_edited_is_changed():
    log = DshLog().opened(tools=[tool("read", 40), tool("bash")])
    log.step(usage(200))
    log.header([tool("read", 440), tool("bash")])
    log.user(text(10))
    log.step(usage(330))
    (changed,) = [one for one in changes_before(log.snapshot(), 1) if one.change != "added"]
    assert (changed.change, changed.part.label, changed.earlier.label) == ("changed", "read", "read")


@pytest.mark.parametrize("seed", range(21))
def test_the_changes_turn_one_window_into_the_other(seed):
    snapshot = any_session(seed).snapshot()
    start, end = snapshot.revision // 3, snapshot.revision - 1
    held = Counter(part.digest for part in snapshot.nodes.at(start).parts())
    for one in changes_between(snapshot, start, end):
        held[one.part.digest] += -1 if one.change == "removed" else 1
        if one.change == "changed":
            held[one.earlier.digest] -= 1
    assert +held == Counter(part.digest for part in snapshot.nodes.parts()) and not -held
