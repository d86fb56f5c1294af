"""What Codex's events say of turns and requests. The builder writes a record every 100 ms."""

import pytest

from meter_core import LogError, Quota, open_log
from tests.support.codex import CodexLog, message, usage
from tests.support.log import START, line

SPANS = {
    "primary": {"used_percent": 12.5, "window_minutes": 300, "resets_at": 1_800_000_000},
    "secondary": {"used_percent": 40, "window_minutes": 10_080},
}


@pytest.mark.parametrize(("about", "shown"), [({}, 2), ({"limit_id": "codex"}, 2), ({"limit_id": "mini"}, 0)])
def test_quotas_are_the_subscriptions_and_stand_until_others_come(about, shown):
    log = CodexLog()
    for limits in (SPANS | about, {"primary": None}, None):
        log.event("token_count", info=None, rate_limits=limits)
    assert log.snapshot().quotas == (Quota(300, 12.5, 1_800_000_000_000), Quota(10_080, 40, None))[:shown]


def test_a_request_runs_from_its_last_input_to_its_usage_and_a_turn_ends_as_logged():
    log = CodexLog()
    log.start_turn()
    log.item(message("assistant", "done"))
    log.add("token_usage_record", {"usage": usage(1000), "model": "gpt-5.5-mini"})
    log.event("task_complete")
    for end, error in (("task_complete", None), ("turn_aborted", None), ("task_complete", "broke")):
        log.start_turn()
        if not error:
            log.item(message("assistant", "half"))
        log.event(end, error=error)
    snapshot = log.snapshot()
    assert [turn.reason for turn in snapshot.turns] == ["completed", "completed", "aborted", "error"]
    rows = [(one.outcome, one.started - START, one.duration_ms) for one in snapshot.attempts]
    assert rows == [("ok", 400, 200), ("ok", 1000, None), ("aborted", 1500, 200), ("error", 2000, 100)]
    assert snapshot.turns[0].routes == (("openai", "gpt-5.5-mini"),)
    assert snapshot.limits().window == 258_400


@pytest.mark.parametrize("prompt_first", [True, False])
@pytest.mark.parametrize(("code", "trigger"), [("context_window_exceeded", "overflow"), ("x", "pressure")])
def test_a_compaction_after_a_turn_that_overflowed_is_put_down_to_that(prompt_first, code, trigger):
    log = CodexLog()
    log.start_turn()
    log.event("task_complete", error={"codex_error_info": code})
    log.start_turn("go" if prompt_first else None)
    log.add("compacted", {"message": "short"})
    log.item(message("user", "go on"))
    log.item({"type": "function_call", "name": "exec"})
    log.bill(usage(1000))  # The window has room again, and this call was no summary.
    log.add("compacted", {"message": "short"})
    snapshot = log.snapshot()
    assert [one.trigger for one in snapshot.moments if one.kind == "summary"] == [trigger, "pressure"]
    assert [(a.kind, a.outcome) for a in snapshot.attempts[2:]] == [("reply", "ok"), ("summary", "ok")]


@pytest.mark.parametrize(
    ("written", "effort", "cause"), [(0, "low", "idle"), (500, "low", "unexplained"), (0, "high", "config")]
)
def test_a_cache_that_was_written_to_outlasts_ten_minutes_and_effort_is_a_setting(written, effort, cause):
    log = CodexLog()
    for each in ("low", effort):
        log.time += 600_000
        log.start_turn(None)
        log.add("turn_context", {"model": "gpt-6", "effort": each})
        log.answer(usage(20_000, cached=5000, written=written))
    assert log.snapshot().attempts[-1].cache_miss.cause == cause
    assert cause != "config" or log.snapshot().attempts[-1].cache_miss.detail == "effort low → high"


def test_a_review_has_the_sessions_tier_but_leaves_its_window_alone_and_can_be_cancelled():
    log = CodexLog(current=False)
    log.event("thread_settings_applied", thread_settings={"service_tier": "priority"})
    log.start_turn()
    log.event("item_completed", item={"type": "EnteredReviewMode"})
    log.count(usage(3000), 3010)
    log.records[-1]["payload"]["info"]["model_context_window"] = 95_000
    log.event("turn_aborted")
    assert log.snapshot().limits().window == 258_400
    log.event("thread_settings_applied", thread_settings={"service_tier": "default"})
    log.turn(usage(1000))
    snapshot = log.snapshot()
    rows = (*snapshot.billed.delegations, *snapshot.attempts)
    assert [one.usage.tier for one in rows] == ["priority", None]


def test_only_a_record_that_figures_rest_on_can_be_damaged():
    log = CodexLog()
    log.add("world_state", {"type": "token_count"})
    log.event("error", info="anything")
    log.event("token_count", info="anything")
    log.item({"type": "message", "content": 5})
    assert [problem.line for problem in log.snapshot(strict=False).problems] == [4, 5]


def test_an_old_log_has_its_window_from_its_counts_and_each_rollback_drops_whole_turns():
    log = CodexLog(current=False)
    for tokens in (1000, 3000, 5000, 7000, 9000):
        log.item(message("user", f"task {tokens}"))
        log.item(message("assistant", "done"))
        log.bill(usage(tokens))
    for left in (7010, 5010):
        log.event("thread_rolled_back", num_turns=1)
        assert (log.snapshot().gauge.tokens, log.snapshot().limits().window) == (left, 258_400)
    assert log.snapshot().session.title == "task 1000"


def test_a_manual_compaction_stays_so_after_later_prompts_and_names_its_call():
    log = CodexLog()
    log.start_turn(None)
    log.add("token_usage_record", {"response_id": "r", "usage": usage(1000)})
    log.add("compacted", {"message": "short", "compaction_response_id": "r"})
    log.start_turn()
    log.item(message("user", "and this"))
    assert [one.trigger for one in log.snapshot().moments] == ["manual"]
    assert [one.kind for one in log.snapshot().attempts] == ["summary"]


@pytest.mark.parametrize(
    ("version", "calls", "prompt", "divided"),
    [
        ("0.76.9", 2, 5000, False),
        ("0.79.3", 2, 5000, True),
        ("0.77.0", 1, 5000, False),
        ("0.77.0", 2, 8999, True),
        ("0.77.0", 2, 9000, False),
    ],
)
def test_a_prompt_is_divided_if_it_has_parallel_calls_and_lost_over_a_tenth(version, calls, prompt, divided):
    log = CodexLog(current=False, cli_version=version)
    log.turn(usage(9000, 1000))
    log.start_turn()
    for id in range(calls):
        log.item({"type": "function_call", "name": "exec", "call_id": str(id)})
    log.bill(usage(prompt))
    snapshot = log.snapshot()
    assert (snapshot.gauge.tokens > 10_000, snapshot.billed_in_full) == (divided, not divided)


@pytest.mark.parametrize(
    ("action", "searches"),
    [({"type": "search"}, 2), (None, 2), ({"type": "open_page"}, 0), ({"type": "find_in_page"}, 0)],
)
def test_a_search_is_counted_but_reading_a_page_is_not(action, searches):
    log = CodexLog()
    log.start_turn()
    for _ in range(2):
        log.item({"type": "web_search_call", "action": action})
    log.answer(usage(1000))
    assert log.snapshot().attempts[0].usage.searches == searches


def test_each_of_a_reviewers_requests_is_billed_and_its_result_is_injected():
    log = CodexLog(current=False)
    log.event("thread_settings_applied", thread_settings={"service_tier": "auto"})
    log.event("entered_review_mode")
    log.bill(usage(3000))
    log.bill(usage(4000))
    log.event("exited_review_mode")
    log.item(message("assistant", "fine"))
    snapshot = log.snapshot()
    rows = [(a.purpose, a.prompt, a.usage.searches, a.usage.tier) for a in snapshot.billed.delegations]
    assert rows == [("review", 3000, 0, None), ("review", 4000, 0, None)]
    assert [(one.kind, one.name) for one in snapshot.nodes[-1].parts] == [("injected", "review")]


def test_a_turn_is_exact_by_its_total_where_cache_writes_are_not_logged():
    log = CodexLog(current=False)
    log.turn(usage(1000) | {"cache_write_input_tokens": None})
    assert log.snapshot().turns[0].exact


def test_a_childs_cut_stream_is_a_failure_with_a_reason_and_the_retry_starts_at_the_same_input():
    log = CodexLog(source={"subagent": "review"})
    log.turn(usage(1000))
    log.start_turn()
    asked = log.time
    log.item(message("assistant", "half"))
    log.count()
    log.bill(usage(1100))
    _, cut, retry = log.snapshot().attempts
    assert (cut.outcome, bool(cut.failure.message), retry.started) == ("error", True, asked)


def test_an_error_with_no_code_has_none():
    log = CodexLog()
    log.start_turn()
    log.event("task_complete", error={"message": "broke"})
    assert log.snapshot().attempts[0].failure.code is None


def test_a_compaction_before_the_first_reply_is_from_pressure():
    log = CodexLog()
    log.start_turn()
    log.add("compacted", {"message": "short"})
    assert [one.trigger for one in log.snapshot().moments] == ["pressure"]


def test_a_rollback_of_no_turns_or_with_none_to_drop_changes_nothing():
    log = CodexLog(current=False)
    log.event("thread_rolled_back", num_turns=1)
    log.turn(usage(1000))
    log.event("thread_rolled_back", num_turns=0)
    assert (log.snapshot().gauge.tokens, len(log.snapshot().moments)) == (1010, 0)


def test_another_programs_records_with_a_payload_are_no_rollout(home):
    (home / "log").write_bytes(line({"type": "click", "payload": {}}))
    with pytest.raises(LogError):
        open_log(home / "log")


@pytest.mark.parametrize(("prompt", "window"), [(258_400, 258_400), (260_000, 272_000)])
def test_a_prompt_beyond_the_logged_window_shows_the_nominal_one(prompt, window):
    log = CodexLog()
    log.turn(usage(prompt))
    assert log.snapshot().limits().window == window


def test_a_first_reply_can_reason_and_call_in_parallel_with_no_prompt_before_it():
    log = CodexLog(current=False, cli_version="0.77.0")
    log.add("turn_context", {"model": "gpt-5"})
    log.item({"type": "reasoning"})
    for id in "ab":
        log.item({"type": "function_call", "name": "exec", "call_id": id})
    log.bill(usage(1000))
    assert (log.snapshot().gauge.tokens, log.snapshot().billed_in_full) == (1010, True)
