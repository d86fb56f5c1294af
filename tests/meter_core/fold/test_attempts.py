import pytest

from meter_core import Failure, Totals
from tests.support import claude_code
from tests.support.dsh import DshLog, call, text, usage

FORMATS = pytest.mark.parametrize("version", range(5))


def rows(log):
    return [(a.turn, a.step, a.attempt, a.kind, a.outcome) for a in log.snapshot().attempts]


@FORMATS
def test_a_failure_and_its_retry_are_both_billed(version):
    log = DshLog(version).opened()
    log.start_step()
    log.fail(counts=usage(300, 0))
    log.retry()
    log.reply([text(6)], usage(300))
    snapshot = log.snapshot()
    assert rows(log) == [(1, 1, 1, "reply", "error"), (1, 1, 2, "reply", "ok")]
    assert (snapshot.attempts[0].failure, snapshot.attempts[0].backoff_ms) == (
        Failure("RATE_LIMIT", 429, "slow down"),
        500,
    )
    assert snapshot.token_usage == snapshot.billed.own == Totals(600, 10)


@FORMATS
def test_after_an_overflow_the_step_is_tried_again_with_no_retry_event(version):
    log = DshLog(version).opened()
    big = log.user(text(500))
    log.start_step()
    log.fail("CONTEXT_WINDOW_EXCEEDED", 400, usage(700, 0))
    log.summary(big, big, 504, usage(40, 5))
    assert [row[3:] for row in rows(log)] == [("reply", "error"), ("summary", "ok"), ("reply", "running")]
    log.reply([text(6)], usage(200))
    snapshot = log.snapshot()
    assert rows(log)[-1] == (1, 1, 2, "reply", "ok")
    assert snapshot.token_usage == Totals(200, 10)  # dsh keeps the step's last sample, and no summary's.
    assert snapshot.billed.own == Totals(940, 15)
    assert [one.trigger for one in snapshot.moments if one.kind == "summary"] == ["overflow"]


@FORMATS
@pytest.mark.parametrize("reason", ["interrupted", "aborted"])
def test_the_end_of_the_turn_tells_a_crash_from_a_cancel(version, reason):
    log = DshLog(version).opened()
    log.start_step()
    assert rows(log) == [(1, 1, 1, "reply", "running")]
    log.end_step()
    log.end_turn(reason)
    assert rows(log) == [(1, 1, 1, "reply", reason)]


def test_a_cancelled_reply_keeps_its_usage():
    log = DshLog(0).opened()
    log.start_step()
    log.reply([text(6)], usage(300), stream=[], interrupted=True)
    assert [(a.outcome, a.prompt) for a in log.snapshot().attempts] == [("aborted", 300)]


def test_a_failed_summary_call_has_a_row():
    log = DshLog().opened()
    log.add("compaction/start", {"turn": 1})
    assert rows(log) == [(1, None, 1, "summary", "running")]
    log.add("compaction/end", {"turn": 1, "error": "no luck"})
    assert [(a.outcome, a.failure.message) for a in log.snapshot().attempts] == [("error", "no luck")]


@FORMATS
def test_a_forks_copied_history_fills_its_context_but_is_not_its_bill(version):
    log = DshLog(version, parentSession="parent").opened()
    for _ in range(2):  # Its parent was a fork too.
        log.step(usage(300))
        if version >= 2:
            log.add("session/end-seed", {"inherited": True})
    log.records[0] |= {"isSeeded": True} if version >= 2 else {"seedLength": log.seq + 1}
    log.add("session/end-seed")
    log.step(usage(400))
    snapshot = log.snapshot()
    assert [a.inherited for a in snapshot.attempts] == [True, True, False]
    assert (snapshot.billed.own, snapshot.billed.inherited) == (Totals(400, 10), Totals(600, 20))
    assert snapshot.token_usage == Totals(1000, 30)


def test_what_the_agent_is_doing():
    log, seen = DshLog().opened(), []
    for act in (
        log.start_step,
        lambda: (log.fail(), log.back_off()),
        lambda: (log.add("llm/retry-started"), log.reply([call("c", "bash", command="make")], usage(300))),
        lambda: (log.result("c", text(5)), log.end_step(), log.add("compaction/start", {"turn": 1})),
        lambda: (log.add("compaction/end"), log.end_turn()),
    ):
        act()
        seen.append((log.snapshot().activity.state, log.snapshot().activity.tool))
    assert seen == [
        ("waiting", None),
        ("backoff", None),
        ("tool", "bash make"),
        ("compacting", None),
        ("idle", None),
    ]


def test_growth_what_was_added_and_timing():
    log = DshLog().opened()
    log.step(usage(300), result=50, file_path="/srv/shop/src/cart.py")
    log.step(usage(380, 30))
    attempt = log.snapshot().attempts[1]
    assert attempt.growth == 80
    assert [(part.kind, part.label) for node in attempt.added for part in node.parts] == [
        ("call", "read src/cart.py"),
        ("result", "read src/cart.py"),
    ]
    assert (attempt.duration_ms, attempt.first_token_ms, attempt.tokens_per_second) == (100, 40, 500)


def test_a_clock_that_goes_back_gives_no_duration():
    log = DshLog().opened()
    log.start_step()
    log.time -= 60_000
    log.reply([text(6)], usage(300))
    assert log.snapshot().attempts[0].duration_ms is None


def test_a_turn_sums_its_attempts_but_not_its_summary_calls():
    log = DshLog().opened()
    big = log.step(usage(300, reasoningTokens=4), result=50)
    log.summary(big, big, 54, usage(9000))
    log.header(model="deepseek-v4-pro")
    log.start_step()
    log.fail(counts=usage(100, 0))
    log.retry()
    log.reply([text(6)], usage(100, read=200))
    log.end_step()
    assert not log.snapshot().turns[0].exact
    log.end_turn()
    turn = log.snapshot().turns[0]
    assert (turn.exact, turn.steps, turn.retries, turn.prompt_tokens) == (True, 2, 1, 700)
    assert (turn.usage.output_tokens, turn.usage.reasoning_tokens) == (20, None)
    assert [model for _, model in turn.routes] == ["deepseek-flash", "deepseek-v4-pro"]
    assert turn.duration_ms == log.time - log.records[1]["time"]


@pytest.mark.parametrize(
    ("counts", "exact"),
    [
        (usage(300), True),
        (None, False),
        (usage(300, reasoningTokens=11), False),
        (usage(300, totalTokens=310), True),
        (usage(300, totalTokens=311), False),
        (usage(300, write=None), False),
        (usage(300, write=None, totalTokens=400), True),
        (usage(300, write=None, totalTokens=309), False),
    ],
)
def test_a_turn_is_exact_only_if_all_its_usage_is_consistent(counts, exact):
    log = DshLog().opened()
    log.step(usage(200))
    log.step(counts)
    log.end_turn()
    assert log.snapshot().turns[0].exact is exact


@FORMATS
def test_a_retry_after_a_prune_has_a_row_unless_a_summary_comes_first(version):
    log = DshLog(version).opened()
    result = log.step(usage(300), result=500)
    log.start_step()
    log.fail("CONTEXT_WINDOW_EXCEEDED", 400, usage(900, 0))
    pruned = log.prune(result, 504)
    assert rows(log)[2:] == [(1, 2, 2, "reply", "running")]
    log.summary(pruned, pruned, 50)
    log.reply([text(6)], usage(200), stream=[{"type": "finish", "reason": {"kind": "stop"}}])
    assert [row[2:] for row in rows(log)[2:]] == [(1, "summary", "ok"), (2, "reply", "ok")]
    assert log.snapshot().token_usage == Totals(500, 20)


def test_failures_in_a_row_do_not_each_keep_all_that_was_added():
    log = DshLog().opened()
    for _ in range(600):
        log.user("again")
        log.start_step()
        log.fail()
        log.end_step()
    assert max(len(attempt.added) for attempt in log.snapshot().attempts) < 300


def test_a_back_off_settles_a_request_whose_failure_was_not_logged():
    log = DshLog().opened()
    log.start_step()
    log.failure = {"code": "SERVER", "status": 500, "message": "oops"}
    seq = log.back_off()
    snapshot = log.snapshot()
    (row,), (moment,) = snapshot.attempts, snapshot.moments
    assert (row.outcome, row.failure, row.backoff_ms) == ("error", Failure("SERVER", 500, "oops"), 500)
    assert (moment.kind, moment.seq, moment.attempt, moment.detail) == ("failure", seq, 0, "oops")
    assert (snapshot.activity.state, snapshot.activity.since) == ("backoff", log.time)


def test_a_summary_that_the_user_asked_for_does_not_make_the_next_manual():
    log = DshLog().opened()
    for manual in (True, False):
        result = log.step(usage(9000), result=100)
        log.summary(result, result, 100, usage(500), manual)
    snapshot = log.snapshot()
    assert [one.trigger for one in snapshot.moments if one.trigger] == ["manual", "pressure"]
    assert {row.model for row in snapshot.attempts} == {"deepseek-flash"}


def test_output_with_no_prompt_is_a_lower_bound():
    log = DshLog().opened()
    log.step(usage(0, 70))
    assert (log.snapshot().billed.own, log.snapshot().billed_in_full) == (Totals(0, 70), False)


def test_a_later_line_revises_a_reply_and_its_side_call():
    log = claude_code.ClaudeLog()
    log.user("go")
    log.request()
    for output, stop in ((5, None), (90, "max_tokens")):
        advice = {"type": "advisor_message", "model": "claude-opus-4-5", **claude_code.usage(400, output)}
        log.block("m", "so", claude_code.usage(1000, output, iterations=[advice]), stop)
    reply, side = log.snapshot().attempts
    assert (reply.outcome, side.model) == ("max-tokens", "claude-opus-4-5")
    assert log.snapshot().billed.own == Totals(1400, 180)


@FORMATS
@pytest.mark.parametrize("output", [0, 7])
def test_dshs_own_pressure_takes_a_count_of_zero(version, output):
    log = DshLog(version).opened()
    log.step(usage(900))
    log.step(usage(0, output))
    assert log.snapshot().context_pressure.pressure_tokens == 0
