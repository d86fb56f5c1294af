"""What the agent is doing and since when, and what grows stale with time."""

from meter_core import Activity
from tests.support import codex
from tests.support.dsh import DshLog, call, text, usage


def test_each_state_has_its_time_and_counts_as_work_for_ten_minutes():
    log = DshLog().opened()
    for act, state in (
        (log.start_step, "waiting"),
        (lambda: (log.fail(), log.retry()), "waiting"),
        (lambda: log.reply([call("c")], usage(300)), "tool"),
        (lambda: log.result("c", text(500)), "waiting"),
        (lambda: (log.end_step(), log.add("compaction/start", {"turn": 1})), "compacting"),
        (log.end_turn, "idle"),
    ):
        act()
        activity = log.snapshot().activity
        assert (activity.state, activity.since) == (state, log.time)
        assert [activity.is_at_work(log.time + ms) for ms in (599_999, 600_000)] == [state != "idle", False]
    row = log.snapshot().attempts[-1]
    assert (row.kind, row.outcome, row.duration_ms) == ("summary", "interrupted", None)


def test_a_tool_can_run_before_its_replys_usage_is_logged():
    log = codex.CodexLog()
    log.start_turn()
    log.item({"type": "function_call", "name": "exec", "call_id": "c", "arguments": '{"cmd": "make"}'})
    assert log.snapshot().activity == Activity("tool", log.time, "exec make")


def test_a_quota_holds_until_it_is_reset():
    log = codex.CodexLog()
    assert (log.snapshot().quotas, log.snapshot().last_ended) == ((), None)
    hours = {"window_minutes": 300, "used_percent": 40, "resets_at": 2000}
    week = {"window_minutes": 10_080, "used_percent": 7}
    log.event("token_count", rate_limits={"primary": hours, "secondary": week})
    held = [(one.minutes, one.holds_at(1_999_999), one.holds_at(2_000_000)) for one in log.snapshot().quotas]
    assert held == [(300, True, False), (10_080, True, True)]
