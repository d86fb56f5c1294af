"""Claude Code's requests: their times, settings and failures, and the calls in the side file."""

import pytest

from meter_core import Failure, Session, Totals, open_log
from tests.support.claude_code import ClaudeLog, side_file, stamp, usage, use
from tests.support.log import START

MINUTE = 60_000


def times(snapshot):
    """The builder stamps its records 100 ms apart."""
    return [(one.outcome, one.started - START, one.duration_ms) for one in snapshot.attempts]


def test_an_attempt_runs_from_its_logged_request():
    log = ClaudeLog()
    log.user("go")
    log.request()  # After its shape.
    log.error()
    log.request()
    log.time += 1000
    log.block("m", "done", usage(100))
    assert times(log.snapshot()) == [("error", 300, 100), ("ok", 500, 1100)]


@pytest.mark.parametrize(
    ("settle", "outcome"),
    [
        (lambda log: log.answer(usage(100)), "ok"),
        (ClaudeLog.error, "error"),
        (
            lambda log: log.link("assistant", message={"model": "<synthetic>"}, isApiErrorMessage=True),
            "error",
        ),
    ],
    ids=["answer", "error", "the client's error"],
)
def test_with_no_logged_request_an_attempt_runs_from_the_last_input(settle, outcome):
    log = ClaudeLog(current=False)
    log.user("go")
    log.time += 1000
    settle(log)
    assert times(log.snapshot()) == [(outcome, 100, 1100)]


def test_requests_that_left_no_trace_each_failed_at_a_time_unknown():
    log = ClaudeLog()
    log.user("go")
    log.request()
    log.request()
    log.answer(usage(100))
    assert times(log.snapshot()) == [("error", 300, None), ("error", 400, None), ("ok", 500, 100)]
    assert all(one.failure.message for one in log.snapshot().attempts[:2])


def test_an_answer_does_not_end_a_turn_that_has_sent_another_request():
    log = ClaudeLog()
    log.user("go")
    first = log.request()
    log.request()
    log.block("m", "done", usage(100), requestRef=first)
    assert log.snapshot().turns[0].reason is None


@pytest.mark.parametrize("late", [False, True])
@pytest.mark.parametrize(
    ("error", "failure"),
    [
        (
            {"status": 529, "error": {"type": "error", "error": {"type": "overloaded", "message": "Busy"}}},
            Failure("overloaded", 529, "Busy"),
        ),
        (
            {"connection": {"code": "ECONNRESET"}, "message": "raw", "formatted": "No link", "error": {}},
            Failure("ECONNRESET", None, "No link"),
        ),
        ({"status": "teapot"}, Failure()),
        ({"status": 0}, Failure()),
        ({"status": 5000}, Failure()),
        ("text", Failure()),
    ],
)
def test_a_failure_is_read_at_any_depth_even_if_it_is_logged_after_the_answer(error, failure, late):
    log = ClaudeLog(current=False)
    log.user("go")
    when = stamp(log.time + 50)
    if late:
        log.answer(usage(100))
    log.link("system", subtype="api_error", error=error, retryInMs=500, timestamp=when)
    row = log.snapshot().attempts[-1]
    assert (row.outcome, row.failure, row.backoff_ms) == ("error", failure, 500)


@pytest.mark.parametrize(
    ("params", "detail"),
    [
        ({"thinking": {"type": "disabled"}}, "thinking adaptive → disabled"),
        ({"output_config": {"effort": "low"}}, "effort high → low"),
    ],
)
def test_a_change_of_thinking_or_effort_explains_a_miss(params, detail):
    log, usual = ClaudeLog(), {"thinking": {"type": "adaptive"}, "output_config": {"effort": "high"}}
    for settings in (usual, usual | params):
        log.turn(usage(0, write=50_000))
        log.records[-2]["params"] |= settings
    miss = log.snapshot().attempts[-1].cache_miss
    assert (miss.cause, miss.detail) == ("config", detail)


@pytest.mark.parametrize("system", ["s" * 400, [{"text": "s" * 200}] * 2], ids=["text", "blocks"])
def test_what_a_new_shape_repeats_has_been_sent_since_the_first(system):
    log = ClaudeLog()
    log.turn(usage(500))
    log.add(
        "api-request-shape", shapeHash="h", shape={"system": system, "tools": [*log.tools, {"type": "web"}]}
    )
    shaped = len(log.records) - 1
    log.turn(usage(600))
    header = log.snapshot().gauge.header
    assert [(one.label, one.place.seq) for one in header.parts] == [
        ("system prompt", 1),
        ("Read", 1),
        ("web", shaped),
    ]
    assert header.system_tokens == 4 + 100


def test_an_attempt_has_the_model_that_answered_and_the_session_the_one_asked_for():
    log = ClaudeLog(model="opus")
    log.turn(usage(100))
    log.records[-1]["message"]["model"] = "claude-opus-5-6"
    assert (log.snapshot().attempts[0].model, log.snapshot().model) == ("claude-opus-5-6", "opus")


def test_a_reply_that_names_no_model_leaves_the_last():
    log = ClaudeLog(current=False)
    log.turn(usage(100))
    log.model = None
    log.turn(usage(200))
    assert [one.model for one in log.snapshot().attempts] == ["claude-opus-5-6"] * 2


@pytest.mark.parametrize(
    ("requested", "written", "minutes"),
    [("1h", 10, 60), ("5m", 0, 5), (None, 0, 60), (None, 10, 5)],
)
def test_the_caches_life_is_the_one_requested_or_else_that_of_the_last_write(requested, written, minutes):
    log = ClaudeLog(current=False)
    log.turn(usage(0, write=900, cache_creation={"ephemeral_1h_input_tokens": 900}))
    log.turn(usage(5, read=900, write=written))
    log.records[-1]["promptCacheRequested"] = requested
    assert log.snapshot().attempts[-1].cache_ms == minutes * MINUTE


def test_the_details_of_usage():
    log = ClaudeLog()
    details = {"output_tokens_details": {"thinking_tokens": 7}, "server_tool_use": {"web_fetch_requests": 1}}
    log.turn(usage(100, cache_creation={"ephemeral_1h_input_tokens": 9}, **details))
    found = log.snapshot().attempts[0].usage
    assert (found.reasoning_tokens, found.searches, found.cache_write_1h_tokens) == (7, 0, 0)


def test_each_advice_is_billed_once_and_the_last_round_fills_the_window():
    log, advice = ClaudeLog(), usage(7000, type="advisor_message")
    rounds = [usage(1000), advice, usage(1100), advice, usage(1200)]
    for _ in range(2):
        log.turn(usage(3300, 30, iterations=rounds))
    snapshot = log.snapshot()
    assert snapshot.billed.own == Totals(2 * (3300 + 2 * 7000), 2 * (30 + 2 * 10))
    assert (snapshot.gauge.tokens, snapshot.billed_in_full) == (1210, True)


def test_an_inline_child_has_its_own_model_and_time_and_only_its_replies_are_billed():
    log = ClaudeLog(current=False)
    log.turn(usage(100))
    log.link("system", isSidechain=True)
    log.user("look", isSidechain=True)
    log.model = "claude-haiku-5"
    log.block("c", "found", usage(70), isSidechain=True)
    assert [(one.model, one.started) for one in log.snapshot().billed.delegations] == [(log.model, log.time)]


def test_a_result_that_is_logged_as_text_names_no_child():
    log = ClaudeLog()
    log.user("go")
    log.answer(usage(100), use("t"), "tool_use")
    log.user([{"type": "tool_result", "tool_use_id": "t", "content": "no"}], toolUseResult="Error: no")
    assert (log.snapshot().nodes[-1].parts[0].kind, log.snapshot().billed_in_full) == ("result", True)


def model_call(side, source, **half):
    side.link("attachment", attachment={"type": "model_call", "source": source, **half})


def opened(home):
    log = ClaudeLog()
    log.turn(usage(9000))
    side = ClaudeLog(agent="model-calls")
    side.time = log.time
    return log, side, log.write(log.path_in(home))


def test_other_calls_in_the_side_file_are_billed_apart_from_the_session(home):
    log, side, path = opened(home)
    side.link("user")
    side.link("attachment", attachment={"type": "date", "came": {"usage": usage(1)}})
    model_call(side, "search", sent={"model": "claude-haiku-5"})
    model_call(side, "search", came={"usage": usage(300)})
    model_call(side, "fetch", came={"usage": usage(400), "model": "claude-sonnet-5"}, sent=None)
    side.records[-1]["timestamp"] = side.records[-2]["timestamp"]
    model_call(side, "fetch", came={})
    side.write(side_file(path))
    log.time += 5000
    log.user("more")
    snapshot = open_log(log.write(path), strict=True)
    assert [(one.purpose, one.model, one.prompt) for one in snapshot.billed.delegations] == [
        ("search", "claude-haiku-5", 300),
        ("fetch", "claude-sonnet-5", 400),
    ]
    assert snapshot.billed.delegations[0].gauge.tokens == 9010
    assert (snapshot.billed.own, snapshot.billed.delegated) == (Totals(9000, 10), Totals(700, 20))


@pytest.mark.parametrize(("came", "outcome"), [({"usage": usage(9500)}, "ok"), ({}, "error")])
def test_a_summary_call_has_its_own_model_time_and_outcome(home, came, outcome):
    _, side, path = opened(home)
    model_call(side, "compact", sent={"model": "claude-haiku-5"})
    side.time += 7000
    model_call(side, "compact", came=came)
    side.write(side_file(path))
    snapshot = open_log(path, strict=True)
    row = snapshot.attempts[-1]
    assert (row.kind, row.model, times(snapshot)[-1]) == ("summary", "claude-haiku-5", (outcome, 500, 7100))
    assert snapshot.revision == 4  # The side file's records are not the log's.


def test_an_answer_whose_call_was_lost_is_still_billed(home):
    _, side, path = opened(home)
    model_call(side, "compact", came={"usage": usage(9500)})
    side.write(side_file(path))
    assert open_log(path, strict=True).billed.summaries == Totals(9500, 10)


@pytest.mark.parametrize("lag", [-50, 0, 50])
@pytest.mark.parametrize("side_first", [True, False])
def test_a_summary_call_has_the_same_place_whichever_file_is_written_first(home, side_first, lag):
    log, side, path = opened(home)
    live = Session(path)
    live.refresh()
    log.turn(usage(9100))
    side.time = log.time - 100 + lag
    model_call(side, "compact", sent={})
    model_call(side, "compact", came={"usage": usage(9500)})
    log.time += 1000
    writes = [lambda: side.write(side_file(path)), lambda: log.write(path)]
    for write in writes if side_first else writes[::-1]:
        write()
        live.refresh()
    assert live.snapshot() == open_log(path)
    assert (live.snapshot().attempts[-1].kind == "summary") == (lag > 0)


def test_only_the_compaction_after_a_refusal_is_an_overflow(home):
    log, _, path = opened(home)
    log.user("more")
    log.request()
    log.side_call(usage(9500)).write(side_file(path))
    log.compact("auto")
    log.turn(usage(500))
    log.compact("auto")
    snapshot = open_log(log.write(path))
    assert [one.trigger for one in snapshot.moments if one.trigger] == ["overflow", "pressure"]
    assert snapshot.attempts[1].failure is not None


def test_a_refusal_is_remembered_while_the_summary_call_runs(home):
    log, _, path = opened(home)
    log.user("more")
    log.request()
    side, live = log.side_call(usage(9500)), Session(log.write(path))
    answer = side.records.pop()
    side.write(side_file(path))
    live.refresh()
    side.records.append(answer)
    side.write(side_file(path))
    log.compact("auto")
    log.write(path)
    assert [one.trigger for one in live.refresh().moments if one.trigger] == ["overflow"]


def test_an_old_error_that_is_logged_in_time_is_the_first_attempt_at_its_step():
    log = ClaudeLog(current=False)
    log.turn(usage(100))
    log.user("more")
    log.error()
    log.answer(usage(200))
    rows = log.snapshot().attempts[1:]
    assert [(one.turn, one.step, one.attempt) for one in rows] == [(2, 1, 1), (2, 1, 2)]


def test_a_placeholder_count_in_a_round_measures_no_reply():
    log = ClaudeLog()
    log.user("go")
    log.answer(usage(200, 1, iterations=[usage(200, 1)]), "done", None)
    assert log.snapshot().nodes.parts()[-1].basis == "estimated"


def test_an_empty_total_of_the_clients_does_not_hide_an_earlier_one():
    log = ClaudeLog()
    log.turn(usage(100))
    log.add("cost-state", modelUsage={"any": {"inputTokens": 90_000}})
    log.add("cost-state", modelUsage={})
    assert not log.snapshot().billed_in_full


def test_a_call_that_is_written_late_gets_its_place_though_a_timely_one_follows(home):
    log, side, path = opened(home)
    log.turn(usage(9100))
    live = Session(log.write(path))
    live.refresh()
    model_call(side, "compact", came={"usage": usage(9500)})
    side.time += 9000
    model_call(side, "search", came={"usage": usage(300)})
    side.write(side_file(path))
    assert [one.kind for one in live.refresh().attempts] == ["reply", "summary", "reply"]


def test_a_call_from_before_the_first_message_leaves_the_session_its_id(home):
    _, side, path = opened(home)
    side.time = START - 1000
    model_call(side, "search", came={"usage": usage(300)})
    side.write(side_file(path))
    snapshot = open_log(path)
    assert (snapshot.session.id, snapshot.billed.delegated) == ("claude-1", Totals(300, 10))
