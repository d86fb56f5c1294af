"""OpenCode's requests: when they ran, where they went, and how they ended."""

import pytest

from meter_core import Failure, Totals, cache_expiry, open_log, read_text
from tests.support.log import START
from tests.support.opencode import OpenCode1, OpenCode2, usage

BOTH = pytest.mark.parametrize("version", [OpenCode1, OpenCode2])
SENT = START + 60_000
MODEL = {"providerID": "anthropic", "id": "claude-sonnet-4-6"}


def asked(version, **about):
    log = version(**about)
    log.user()
    return log


def times(**offsets):
    return {name: SENT + offset for name, offset in offsets.items()}


def timed_reply(version, tool):
    """Its first block comes after 1 s and its last after 3. A tool runs until 8, and the row ends at 9."""
    log, whole = version(), times(created=0, completed=9000)
    if version is OpenCode1:
        log.user()
        log.request(time=times(created=0))
        log.part({"type": "text", "text": "so", "time": times(start=1000, end=2000)})
        if tool:
            state = {"status": "completed", "output": "ok", "time": times(start=3000, end=8000)}
            log.part({"type": "tool", "tool": "bash", "callID": "c", "state": state})
        log.finish(usage(1000), time=whole)
        return log
    blocks = [{"type": "text", "text": "so", "time": times(created=1000)}]
    if tool:
        call = {"type": "tool", "id": "c", "name": "bash", "time": times(created=2500, completed=8000)}
        blocks.append(call | {"state": {"status": "completed"}})
        whole |= times(streamed=3000)
    log.user()
    log.add("assistant", model=MODEL, content=blocks, tokens=usage(1000), time=whole)
    return log


@BOTH
def test_a_replys_time_leaves_out_its_tools(version):
    snapshot = timed_reply(version, tool=True).snapshot()
    (row,) = snapshot.attempts
    assert (row.started, row.first_token_ms, row.duration_ms) == (SENT, 1000, 3000)
    assert (snapshot.activity.state, snapshot.activity.since) == ("waiting", SENT + 8000)


@BOTH
def test_a_reply_with_no_tool_ends_with_its_row_and_so_does_the_turn(version):
    snapshot = timed_reply(version, tool=False).snapshot()
    turn = snapshot.turns[0]
    assert (snapshot.attempts[0].duration_ms, turn.started + turn.duration_ms) == (9000, SENT + 9000)
    assert snapshot.gauge.measured


def test_version_1s_first_output_can_be_a_call():
    log = asked(OpenCode1)
    log.request(time=times(created=0))
    state = {"status": "completed", "time": times(start=3000, end=8000)}
    log.part({"type": "tool", "tool": "bash", "callID": "c", "state": state})
    log.finish(usage(1000))
    assert log.snapshot().attempts[0].first_token_ms == 3000


@BOTH
def test_a_tool_runs_from_when_its_arguments_are_whole(version):
    log = asked(version)
    log.request()
    if version is OpenCode1:
        part = {"type": "tool", "tool": "bash", "callID": "c"}
        id = log.part(part | {"state": {"status": "pending"}})
        before = log.snapshot()
        log.part(part | {"state": {"status": "running", "time": times(start=0)}}, id)
    else:
        block = {"type": "tool", "name": "bash", "id": "c", "time": times(created=0)}
        log.update(content=[block | {"state": {"status": "streaming"}}])
        before = log.snapshot()
        log.update(content=[block | {"state": {"status": "running"}}])
    activity = log.snapshot().activity
    assert (before.activity.state, activity.state, activity.since) == ("waiting", "tool", SENT)


@BOTH
def test_a_call_that_was_never_finished_is_still_in_the_window(version):
    log = asked(version)
    log.request()
    if version is OpenCode1:
        log.part({"type": "tool", "tool": "bash", "callID": "c", "state": {"status": "pending"}})
    else:
        log.update(content=[{"type": "tool", "name": "bash", "id": "c", "state": {"status": "streaming"}}])
    log.finish(usage(1000))
    parts = log.snapshot().nodes.parts()
    assert [(part.kind, part.name) for part in parts[1:]] == [("call", "bash"), ("result", "bash")]


@pytest.mark.parametrize(
    ("version", "counts", "fields", "outcome", "failure", "reason"),
    [
        (OpenCode1, usage(900), {"finish": "length"}, "max-tokens", None, "max-tokens"),
        (OpenCode1, usage(900), {"finish": None}, "ok", None, "completed"),
        (OpenCode1, None, {"finish": "stop"}, "ok", None, "completed"),
        (OpenCode1, usage(900), {"finish": "tool-calls"}, "ok", None, None),
        (OpenCode1, usage(900), {"finish": "unknown"}, "ok", None, None),
        (OpenCode1, None, {"error": {"name": "MessageAbortedError"}}, "aborted", None, "aborted"),
        (
            OpenCode1,
            None,
            {"error": {"name": "APIError", "data": {"statusCode": 529, "message": "busy"}}},
            "error",
            Failure("APIError", 529, "busy"),
            "error",
        ),
        (OpenCode2, usage(900), {"finish": "length"}, "max-tokens", None, "max-tokens"),
        (OpenCode2, None, {"error": {"type": "aborted"}}, "aborted", None, "aborted"),
        # Only an idle row ends the turn after a failure.
        (
            OpenCode2,
            None,
            {"error": {"type": "provider.busy", "status": 529, "message": "busy"}},
            "error",
            Failure("provider.busy", 529, "busy"),
            None,
        ),
        (
            OpenCode2,
            None,
            {"error": {"status": 200, "message": "cut"}},
            "error",
            Failure(message="cut"),
            None,
        ),
    ],
)
def test_how_a_reply_and_its_turn_end(version, counts, fields, outcome, failure, reason):
    log = asked(version)
    log.request()
    log.block("text", "so")
    log.finish(counts, **fields)
    snapshot = log.snapshot()
    (row,) = snapshot.attempts
    assert (row.outcome, row.failure, snapshot.turns[0].reason) == (outcome, failure, reason)
    assert snapshot.billed_in_full == bool(counts)


@pytest.mark.parametrize(
    ("outcome", "reason"), [("failed", "error"), ("interrupted", "aborted"), ("paused", "paused")]
)
def test_version_2s_idle_row_says_why_and_when_a_turn_ended(outcome, reason):
    log = asked(OpenCode2)
    began = log.time
    log.step(usage(1000), "text")
    log.idle(outcome)
    turn = log.snapshot().turns[0]
    assert (turn.reason, turn.started, turn.duration_ms) == (reason, began, log.time - began)


def test_version_1_goes_on_after_a_tool_whatever_the_finish_says():
    log = asked(OpenCode1)
    log.request()
    log.call("bash", command="ls")
    log.result("a.py")
    log.finish(usage(1000), finish="stop")
    assert log.snapshot().activity.state == "waiting"


def test_version_1s_turn_that_is_blocked_ends_with_its_row():
    log = asked(OpenCode1)
    log.request()
    log.call("question")
    log.result("", status="error", error="The user dismissed this question")
    log.finish(usage(1000), time=times(created=0, completed=9000))
    turn = log.snapshot().turns[0]
    assert (turn.reason, turn.started + turn.duration_ms) == ("blocked", SENT + 9000)


@BOTH
def test_a_failure_with_usage_is_billed_but_leaves_the_gauge(version):
    log = version()
    log.turn(usage(1000))
    log.user()
    log.request()
    log.finish(usage(9000), error={"name": "APIError", "type": "provider.busy"})
    snapshot = log.snapshot()
    assert (snapshot.gauge.last_prompt, snapshot.gauge.measured) == (1000, True)
    assert snapshot.billed.own.prompt == 10_000


def test_version_1_has_an_attempt_for_each_start_of_a_stream():
    log = asked(OpenCode1)
    log.request(time=times(created=0))
    log.part({"type": "text", "text": "half", "time": times(start=1000, end=2000)})
    log.cut()
    log.cut()
    rows = log.snapshot().attempts
    assert [(row.outcome, bool(row.failure), row.billed) for row in rows] == [
        ("error", True, True),
        ("error", True, False),
        ("running", False, False),
    ]
    # Only the first is known to have been sent when the row was made.
    assert (rows[0].duration_ms, [row.started for row in rows]) == (2000, [SENT, None, None])


def test_version_1_bills_each_step_of_a_message_by_its_own_part():
    log = asked(OpenCode1)
    log.request()
    log.part({"type": "step-finish", "tokens": usage(1000), "cost": 0.25})
    log.cut()
    log.part({"type": "step-finish", "tokens": usage(1200), "cost": 0.5})
    log.finish(tokens=usage(1200), finish="stop")
    assert [(row.outcome, row.failure, row.prompt, row.usage.usd) for row in log.snapshot().attempts] == [
        ("ok", None, 1000, 0.25),
        ("ok", None, 1200, 0.5),
    ]


def test_version_1_takes_usage_from_the_message_where_no_part_has_it():
    log = asked(OpenCode1)
    log.request()
    log.finish(tokens=usage(1000), finish="stop")
    snapshot = log.snapshot()
    assert (snapshot.billed.own, snapshot.attempts[0].usage.usd) == (Totals(1000, 10), None)


@pytest.mark.parametrize("status", ["pending", "running"])
def test_version_1_holds_a_cut_attempt_open_until_its_tool_has_ended(status):
    log = asked(OpenCode1)
    log.request()
    part = {"type": "tool", "tool": "bash", "callID": "c"}
    id = log.part(part | {"state": {"status": status}})
    log.cut()
    assert [row.outcome for row in log.snapshot().attempts] == ["running"]
    log.part(part | {"state": {"status": "completed", "output": "ok"}}, id)
    assert [row.outcome for row in log.snapshot().attempts] == ["error", "running"]


def test_version_2s_back_off_fails_the_open_attempt():
    log = asked(OpenCode2)
    log.request()
    log.back_off(2000)
    (row,) = log.snapshot().attempts
    assert (row.outcome, row.failure, row.backoff_ms) == ("error", Failure(None, 429, "later"), 2000)


@BOTH
def test_a_change_of_variant_or_provider_is_an_event(version):
    log = version()
    log.turn(usage(1000))
    for provider in ("anthropic", "bedrock"):
        log.user()
        log.request()
        route = {"providerID": provider, "variant": "high"}
        log.finish(usage(1000), **route if version is OpenCode1 else {"model": MODEL | route})
    assert [(one.kind, one.detail) for one in log.snapshot().moments] == [
        ("config", "variant default → high"),
        ("model", "anthropic → bedrock"),
    ]


def test_version_2_shows_a_switch_of_model_before_any_request_uses_it():
    log = OpenCode2()
    log.turn(usage(1000))
    log.add("model-switched", model={"providerID": "router", "id": "openai/gpt-5.5", "variant": "low"})
    switched = log.time
    log.user("next")
    snapshot = log.snapshot()
    assert [(one.detail, one.time) for one in snapshot.moments] == [
        ("claude-sonnet-4-6 → openai/gpt-5.5", switched),
        ("variant default → low", switched),
    ]
    assert (snapshot.provider, snapshot.nodes.parts()[-1].label) == ("router", "next")
    assert (snapshot.limits().window, snapshot.limits().compact_at) == (1_050_000, 783_700)


def test_version_2_keeps_16000_free_from_a_window_of_32000_on():
    log = OpenCode2()
    log.turn(usage(1000))
    assert log.snapshot(window=32_000).limits().compact_at == 16_000


@BOTH
def test_the_caches_lifetime_shows_in_a_write_and_holds_until_the_model_changes(version):
    log = version()
    log.turn(usage(5, write=5000))
    log.turn(usage(50, read=5000))
    snapshot = log.snapshot()
    assert cache_expiry(snapshot, priced=False).at == snapshot.attempts[1].started + 5 * 60_000
    log.model = "my-own"
    log.turn(usage(5100))
    assert cache_expiry(log.snapshot(), priced=False) is None


@BOTH
def test_only_the_tool_that_delegates_names_a_child(version):
    log, delegating = asked(version), "task" if version is OpenCode1 else "subagent"
    log.request()
    for name, child in ((delegating, None), ("browser", "tab_1"), (delegating, "ses_b")):
        log.call(name)
        log.result("ok", child)
    log.finish(usage(1000))
    assert list(log.snapshot().billed.spawned) == ["ses_b"]


@pytest.mark.parametrize("name", ["docs_find_page", "mcp__docs__find"])
def test_a_server_is_named_by_the_start_of_its_tools(name):
    log = asked(OpenCode2)
    log.step(usage(1000), "text", name)
    origin = log.snapshot().nodes.parts()[-1].origin
    assert (origin.kind, origin.name) == ("mcp", "docs")


def test_version_2_sends_a_tools_error_before_its_output(tmp_path):
    log = asked(OpenCode2)
    log.request()
    log.call("bash", command="make")
    log.result("so far", status="error", error={"message": "timed out"})
    log.finish(usage(1000))
    assert read_text(open_log(log.store(tmp_path / "opencode.db")).nodes.parts()[-1]) == "timed out\nso far"
