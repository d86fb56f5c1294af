"""A session survives being interrupted, frees what it held, and scales."""

import gc
import os
import subprocess
import sys

import pytest

from meter_core import Index, LogError, Meter, Session, open_log
from meter_core.agents.reader import Reader
from meter_core.fold.state import State
from meter_core.session import tally
from tests.support import claude_code, codex
from tests.support.dsh import DshLog, tool
from tests.support.generate import any_session
from tests.support.sessions import steady


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
@pytest.mark.parametrize("after", [0, 3, 11])
def test_an_interrupted_refresh_loses_nothing(tmp_path, monkeypatch, after, error):
    live, real, calls = Session(steady(10).write(tmp_path / "log")), tally.apply, []

    def apply(*arguments):
        calls.append(None)
        if len(calls) == after + 1:
            raise error
        real(*arguments)

    monkeypatch.setattr(tally, "apply", apply)
    with pytest.raises(error):
        live.refresh()
    assert (len(live.refresh().attempts), live.snapshot().billed.own.output_tokens) == (10, 100)


@pytest.mark.parametrize("seed", range(7))
@pytest.mark.parametrize("whole", [True, False])
def test_a_fold_is_freed_without_the_collector(tmp_path, seed, whole):
    def folds():
        return sum(isinstance(one, State | Reader) for one in gc.get_objects())

    gc.collect()
    gc.disable()
    try:
        before, session = folds(), Session(any_session(seed).write(tmp_path / "log"))
        session.refresh() if whole else next(done for done in session.read() if done)
        assert folds() > before
        del session
        assert folds() == before
    finally:
        gc.enable()


def test_digests_are_the_same_in_every_process(tmp_path):
    path = DshLog(0).opened(tools=[tool("read")]).write(tmp_path / "log")
    script = "import sys, meter_core; print(meter_core.open_log(sys.argv[1]).gauge.header)"
    printed = {
        subprocess.check_output(
            [sys.executable, "-c", script, path], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(printed) == 1


def lines_run(log):
    """A count of work that, unlike a time, is the same on every run."""
    count, lines = 0, log.lines()

    def trace(*_):
        nonlocal count
        count += 1
        return trace

    meter, old = Meter(), sys.gettrace()
    meter.feed(lines[0])
    sys.settrace(trace)
    try:
        for line in lines[1:]:
            meter.feed(line)
    finally:
        sys.settrace(old)
    return count


def rewinds(count):
    log = claude_code.ClaudeLog()
    for turn in range(count):
        end = log.turn(claude_code.usage(1000 + 30 * turn))
        log.turn(claude_code.usage(1030 + 30 * turn))
        log.last = end
    return log


def preserving_compactions(count):
    log = claude_code.ClaudeLog()
    for _ in range(count):
        head, tail = log.user("go"), log.answer(claude_code.usage(1000))
        about = {"preservedSegment": {"headUuid": head, "tailUuid": tail}}
        log.link("system", subtype="compact_boundary", parentUuid=None, compactMetadata=about)
        log.user("summary", isCompactSummary=True)
    return log


@pytest.mark.parametrize("make", [rewinds, preserving_compactions])
def test_four_times_the_session_is_about_four_times_the_work(make):
    assert lines_run(make(400)) < 4.5 * lines_run(make(100))


def test_a_preserved_segment_stays_in_the_window():
    kinds = [node.parts[0].kind for node in preserving_compactions(3).snapshot().nodes]
    assert kinds == ["user", "reply", "summary"]


def test_a_long_chain_of_forks_is_whole(home):
    log = codex.CodexLog()
    for fork in range(120):
        log.turn(codex.usage(1000 + 30 * fork))
        log.write(log.path_in(home))
        log = codex.CodexLog(
            time=log.time, ordinal=log.ordinal, history_base=log.base(), forked_from_id=log.id
        )
    snapshot = open_log(log.write(log.path_in(home)), strict=True)
    assert (len(snapshot.attempts), snapshot.billed.own.total) == (120, 0)


def test_forks_that_point_at_each_other_end(home):
    first = codex.CodexLog()
    second = codex.CodexLog(time=first.time, history_base=first.base())
    first.records[0]["payload"] |= {"history_base": second.base(), "timestamp": None}
    first.write(first.path_in(home))
    assert "earlier history" in open_log(second.write(second.path_in(home))).problems[0].cause


def test_an_unknown_agent_is_refused():
    with pytest.raises(ValueError, match="claude-code"):
        Index("claude")


def test_a_session_id_alone_does_not_make_a_log_claude_codes(tmp_path):
    (tmp_path / "log").write_text('{"type":"click","sessionId":"a"}\n')
    with pytest.raises(LogError, match="not a session log"):
        open_log(tmp_path / "log")
