"""Claude Code's traps. The builder's request holds a system prompt of 104 tokens and tools of 9."""

import json
import shutil

import pytest

from meter_core import Family, Index, Session, Source, Totals, estimate_ratio, open_log
from tests.support.claude_code import ClaudeLog, side_file, stamp, usage, use
from tests.support.log import words

BOTH = pytest.mark.parametrize("current", [True, False])


def unsent(*estimates):
    """Messages that the provider has not counted, at what the model's family starts from."""
    return sum(round(1.5 * tokens + 10) for tokens in estimates)


def outcomes(log):
    return [(attempt.step, attempt.outcome) for attempt in log.snapshot().attempts]


@BOTH
def test_usage_repeated_across_lines_counts_once_with_its_last_output(current):
    log = ClaudeLog(current=current)
    log.user("go")
    log.request()
    log.block("m", use("a"), usage(5, 1, 1000, 200), None)
    log.result("a", words(92))
    assert log.snapshot().attempts[0].usage.provisional
    log.block("m", use("b"), usage(5, 80, 1000, 200), "tool_use")
    snapshot = log.snapshot()
    assert snapshot.billed.own == snapshot.token_usage == Totals(5, 80, 1000, 200)
    assert (len(snapshot.attempts), snapshot.gauge.tokens) == (1, 1285 + unsent(100))


def test_a_huge_result_shows_before_the_next_request_and_its_duplicates_do_not():
    log = ClaudeLog()
    log.user("go")
    log.answer(usage(1000), use("a"), "tool_use")
    log.result("a", words(50_000))
    log.link("attachment", attachment={"type": "prompt_snapshot", "systemPrompt": ["x" * 9000]})
    log.add("api-request-blob", message={"role": "user", "content": "x" * 9000})
    log.link(
        "attachment", attachment={"type": "date", "content": "x" * 9000}, rendered=[{"content": words(16)}]
    )
    assert log.snapshot().gauge.tokens == 1010 + unsent(50_008, 20)


def test_the_providers_count_stands_even_below_the_estimate():
    log = ClaudeLog()
    log.turn(usage(100), words(5000))
    assert (log.snapshot().gauge.tokens, log.snapshot().gauge.measured) == (110, True)


def test_signatures_and_image_data_are_not_text():
    log = ClaudeLog()
    log.user([{"type": "image", "source": {"data": "A" * 10**6}}])
    log.answer(usage(100), {"type": "thinking", "thinking": "", "signature": "A" * 10**5})
    log.answer(usage(100), {"type": "redacted_thinking", "data": "A" * 10**5})
    assert [node.tokens for node in log.snapshot().nodes] == [1604, 8, 8]


@BOTH
def test_a_client_made_error_is_a_failed_attempt_and_leaves_the_gauge(current):
    log = ClaudeLog(current=current)
    log.turn(usage(1000))
    log.user(words(6))
    log.request()
    log.model, log.ref = "<synthetic>", None
    log.block("s", "API Error", usage(0, 0), isApiErrorMessage=True, apiErrorStatus=429, error="rate_limit")
    snapshot = log.snapshot()
    assert (snapshot.gauge.tokens, snapshot.context_pressure.pressure_tokens) == (1010 + unsent(10), 1000)
    assert (snapshot.attempts[-1].failure.status, snapshot.model, snapshot.activity.state) == (
        429,
        "claude-opus-5-6",
        "idle",
    )


def test_requests_are_paired_by_id_and_one_with_no_trace_has_failed():
    log = ClaudeLog()
    log.user("go")
    log.request()
    second, third = log.request(), log.request()
    log.block("a", use("t"), usage(100), "tool_use", requestRef=second)
    log.result("t", "ok")
    log.block("b", "done", usage(200), requestRef=third)
    assert outcomes(log) == [(1, "error"), (1, "ok"), (2, "ok")]
    assert [attempt.prompt for attempt in log.snapshot().attempts] == [None, 100, 200]


def test_a_retry_has_its_status_and_back_off():
    log = ClaudeLog()
    log.user("go")
    log.request()
    log.error(529)
    assert log.snapshot().activity.state == "backoff"
    log.answer(usage(100))
    failed = log.snapshot().attempts[0]
    assert (outcomes(log), failed.failure.status, failed.backoff_ms) == ([(1, "error"), (1, "ok")], 529, 1000)


def test_an_error_logged_after_its_answer_is_no_rewind():
    log = ClaudeLog(current=False)
    prompt, early = log.user("go"), stamp(log.time)
    log.answer(usage(1000))
    log.error(parentUuid=prompt, timestamp=early)
    log.user(words(6))
    snapshot = log.snapshot()
    assert (snapshot.gauge.tokens, snapshot.turns[0].retries, len(snapshot.nodes)) == (
        1010 + unsent(10),
        1,
        3,
    )


def test_parallel_results_are_no_rewind():
    log = ClaudeLog()
    log.user("go")
    log.request()
    first = log.block("m", use("a"), usage(100), "tool_use")
    log.block("m", use("b"), usage(100), "tool_use")
    log.result("b", "x")
    log.result("a", "y", parentUuid=first)
    assert len(log.snapshot().nodes) == 5


def test_a_rewind_drops_the_branch_from_the_context_but_not_from_the_bill():
    log = ClaudeLog()
    end = log.turn(usage(1000))
    log.turn(usage(50_000))
    log.compact()
    log.user(words(6), parentUuid=end)
    assert (log.snapshot().gauge.tokens, log.snapshot().gauge.measured) == (1010 + unsent(10), True)
    assert log.snapshot().billed.own == Totals(51_000, 20)


def test_a_compaction_drops_the_gauge_at_once_whatever_the_estimates_error():
    log = ClaudeLog()
    kept = log.turn(usage(90_000), "购" * 100_000)
    log.compact(keep=[kept], summary=words(96))
    log.user(words(6), parentUuid=kept)
    snapshot = log.snapshot()
    assert (snapshot.gauge.estimate, snapshot.gauge.measured) == (104 + 9 + 9 + 100 + 10, False)
    assert snapshot.gauge.tokens < 2 * snapshot.gauge.estimate
    assert (snapshot.attempts[1].kind, snapshot.attempts[1].usage) == ("summary", None)


def test_what_is_not_logged_is_the_remainder_and_outlasts_a_compaction():
    log = ClaudeLog(current=False)
    log.user(words(96))
    assert log.snapshot().context_breakdown.unlogged_tokens is None
    log.answer(usage(13_100))
    parts = log.snapshot().context_breakdown
    assert (parts.system_tokens, parts.tools_tokens, parts.unlogged_tokens) == (
        None,
        None,
        13_100 - unsent(100),
    )
    log.compact(summary=words(46))
    assert log.snapshot().gauge.tokens == 13_100 - unsent(100) + unsent(50)


def test_the_estimate_is_judged_by_growth_when_part_is_not_logged():
    log = ClaudeLog(current=False)
    for turn in range(4):
        log.turn(usage(13_000 + 2000 * turn), words(987))
    assert estimate_ratio(log.snapshot().attempts) == 2


def test_several_iterations_are_all_billed_but_only_the_last_fills_the_window():
    log = ClaudeLog()
    rounds = [usage(1000), usage(7000, type="advisor_message"), usage(1200, 20)]
    log.turn(usage(2200, 30, iterations=rounds))
    snapshot = log.snapshot()
    assert (snapshot.gauge.tokens, snapshot.context_pressure.pressure_tokens) == (1220, 1200)
    assert snapshot.billed.own == Totals(2200 + 7000, 30 + 10)
    assert [(one.kind, one.purpose) for one in snapshot.attempts] == [("reply", None), ("side", "advisor")]


@BOTH
def test_a_forks_copies_are_inherited(current):
    parent = ClaudeLog(current=current)
    parent.turn(usage(1000))
    fork = ClaudeLog("fork", current=current)
    fork.time, fork.last, fork.count = parent.time + 5000, parent.last, 50
    if not current:
        fork.add("queue-operation")
    fork.records += [record | {"sessionId": "fork"} for record in parent.records if "uuid" in record]
    fork.turn(usage(1200))
    billed = fork.snapshot().billed
    assert (billed.own, billed.inherited) == (Totals(1200, 10), Totals(1000, 10))


def test_a_record_logged_twice_counts_once():
    log = ClaudeLog()
    log.turn(usage(1000))
    before = log.snapshot().gauge.tokens
    log.records += [record for record in log.records if "uuid" in record]
    assert (log.snapshot().gauge.tokens, len(log.snapshot().attempts)) == (before, 1)


@pytest.mark.parametrize("order", ["side first", "log first", "no boundary"])
def test_a_summary_calls_usage_comes_from_the_side_file(home, order):
    log = ClaudeLog()
    log.turn(usage(9000))
    path = log.write(log.path_in(home))
    live = Session(path)
    live.refresh()
    side = log.side_call(usage(9500, 300))
    if order != "no boundary":
        log.compact()
    writes = [lambda: side.write(side_file(path)), lambda: log.write(path)]
    for write in writes[::-1] if order == "log first" else writes:
        write()
        snapshot = live.refresh()
    assert snapshot == open_log(path)
    assert [attempt.kind for attempt in snapshot.attempts] == ["reply", "summary"]
    assert (snapshot.billed.own, snapshot.context_pressure.pressure_tokens) == (Totals(18_500, 310), 9000)


def test_a_summary_call_shows_while_it_runs(home):
    log = ClaudeLog()
    log.turn(usage(9000))
    path = log.write(log.path_in(home))
    side = log.side_call(usage(9500))
    answer = side.records.pop()
    side.write(side_file(path))
    live = Session(path)
    assert live.refresh().activity.state == "compacting"
    side.records.append(answer)
    side.write(side_file(path))
    log.compact()
    log.write(path)
    assert live.refresh() == open_log(path)
    assert [attempt.prompt for attempt in live.snapshot().attempts] == [9000, 9500]


def test_a_refused_request_before_a_compaction_is_an_overflow():
    log = ClaudeLog()
    log.turn(usage(9000))
    log.user("more")
    log.request()
    log.compact("auto")
    snapshot = log.snapshot()
    assert [one.trigger for one in snapshot.moments if one.trigger] == ["overflow"]
    assert snapshot.limits().compact_at == 367_000


def test_subagents_are_children_whether_in_their_own_file_or_inline(home):
    log, child = ClaudeLog(), ClaudeLog(agent="a1")
    log.turn(usage(1000))
    log.block("inline", "x", usage(70), isSidechain=True)
    child.turn(usage(500))
    child.write(child.path_in(home)).with_suffix(".meta.json").write_text(json.dumps({"description": "Look"}))
    session = Session(log.write(log.path_in(home)))
    snapshot = session.refresh()
    relatives = Family(session.source).refresh(snapshot.session)
    assert (snapshot.gauge.tokens, relatives.billed(snapshot)) == (1010, Totals(570, 20))
    assert [(one.title, one.snapshot.gauge.tokens) for one in relatives.children] == [("Look", 510)]


def limits(log):
    found = log.snapshot().limits()
    return found.window, found.compact_at


@pytest.mark.parametrize(
    ("model", "betas", "prompt", "expected"),
    [
        ("claude-opus-5-6", [], 100, (1_000_000, 367_000)),
        ("claude-sonnet-4-6", [], 100, (200_000, 167_000)),
        ("claude-sonnet-4-6", ["context-1m-2025-08-07"], 100, (1_000_000, 1_000_000)),
        ("claude-sonnet-4-6", [], 250_000, (1_000_000, 1_000_000)),
        ("claude-opus-5-6", [], 1_200_000, (None, 367_000)),
        ("homemade", [], 100, (200_000, 167_000)),
    ],
)
def test_the_window_follows_the_clues_and_is_never_one_that_was_exceeded(model, betas, prompt, expected):
    log = ClaudeLog(model=model)
    log.user("go")
    log.request(betas)
    log.block("m", "done", usage(prompt))
    assert limits(log) == expected


def test_old_versions_give_their_window_away_in_command_output():
    log = ClaudeLog(current=False, model="claude-sonnet-4-6")
    log.turn(usage(100))
    shown = "## Context Usage\n\n**Model:** claude-sonnet-4-6  \n**Tokens:** 13.3k / 200k (7%)"
    log.link("system", subtype="local_command", content=shown)
    assert limits(log) == (200_000, 167_000)
    log.user("<local-command-stdout>Set model to claude-sonnet-4-6[1m]</local-command-stdout>")
    log.turn(usage(100))
    assert limits(log) == (1_000_000, 967_000)
    assert len(log.snapshot().turns) == 2


def test_records_of_unknown_types_are_skipped_whatever_they_hold():
    log = ClaudeLog()
    log.turn(usage(100))
    log.add("something-new", message=5, id=[], timestamp=1)
    assert (log.snapshot().revision, log.snapshot().problem_count) == (len(log.records), 0)


def test_a_rewind_over_a_command():
    log = ClaudeLog()
    end = log.turn(usage(1000))
    log.turn(usage(50_000), "<command-message>review</command-message>")
    log.user(words(6), parentUuid=end)
    assert log.snapshot().gauge.tokens == 1010 + unsent(10)


def test_a_new_clue_does_not_bring_back_a_window_that_was_exceeded():
    log = ClaudeLog(current=False, model="claude-sonnet-4-6")
    log.turn(usage(300_000))
    log.current = True
    log.user("go on")
    log.request()
    assert limits(log)[0] == 1_000_000


def test_a_fork_of_a_session_that_began_on_an_old_version():
    parent = ClaudeLog(current=False)
    parent.turn(usage(1000))
    parent.current = True
    parent.turn(usage(2000))
    fork = ClaudeLog("fork")
    fork.records, fork.last = [record for record in parent.records if "uuid" in record], parent.last
    fork.turn(usage(4000))
    assert [attempt.inherited for attempt in fork.snapshot().attempts] == [True, True, False]


def test_a_clock_that_goes_back_makes_no_fork():
    log = ClaudeLog(current=False)
    log.add("queue-operation", content="go")
    log.time -= 5000
    log.turn(usage(1000))
    assert log.snapshot().billed.inherited == Totals()


def test_deferred_tools_are_not_sent():
    log = ClaudeLog()
    log.tools = [{"name": "Read"}, {"name": "Later", "description": "x" * 4000, "defer_loading": True}]
    log.turn(usage(200))
    assert log.snapshot().context_breakdown.tools_tokens == 9


def test_a_gateways_zeros_are_no_usage():
    log = ClaudeLog(current=False, model="homemade")
    log.turn(usage(0, 0), words(40_000))
    snapshot = log.snapshot()
    assert (snapshot.gauge.tokens > 40_000, snapshot.gauge.measured, snapshot.billed_in_full) == (
        True,
        False,
        False,
    )


def test_usage_that_comes_only_on_a_later_line_still_measures():
    log = ClaudeLog(current=False)
    log.turn(usage(1000))
    log.user("go")
    log.block("m", "half", usage(0, 0), None)
    log.block("m", "done", usage(1030, 20))
    assert (log.snapshot().gauge.tokens, log.snapshot().attempts[-1].growth) == (1050, 30)


def test_a_servers_own_rounds_are_billed_but_are_no_reading():
    log = ClaudeLog()
    log.turn(usage(1000))
    log.turn(usage(60_000, server_tool_use={"web_search_requests": 2}))
    assert (log.snapshot().gauge.tokens < 1100, log.snapshot().billed.own.prompt) == (True, 61_000)


def test_placeholder_output_and_a_missing_start_make_a_lower_bound():
    placeholder, cut = ClaudeLog(), ClaudeLog()
    placeholder.user("go")
    placeholder.answer(usage(1000, 1), "done", None)
    cut.last = "not in this file"
    cut.turn(usage(1000))
    assert [(log.snapshot().billed_in_full, log.snapshot().problem_count) for log in (placeholder, cut)] == [
        (False, 0)
    ] * 2


@pytest.mark.parametrize(("theirs", "beyond"), [(1500, 0), (900, 0), (31_500, 30_000)])
def test_the_clients_own_total_is_set_against_the_familys(home, theirs, beyond):
    log, child = ClaudeLog(), ClaudeLog(agent="a1")
    log.user("go")
    log.answer(usage(990), use("t", "Agent"), "tool_use")
    log.user([{"type": "tool_result", "tool_use_id": "t", "content": "ok"}], toolUseResult={"agentId": "a1"})
    log.add(
        "cost-state", totalCostUSD=0.5, modelUsage={"any": {"inputTokens": theirs - 20, "outputTokens": 20}}
    )
    child.turn(usage(490))
    session = Session(log.write(log.path_in(home)))
    snapshot = session.refresh()
    assert Family(session.source).refresh(snapshot.session).missing(snapshot) == 1
    child.write(child.path_in(home))
    relatives = Family(session.source).refresh(snapshot.session)
    assert (relatives.beyond_the_logs(snapshot), relatives.in_full(snapshot)) == (beyond, not beyond)


def test_a_child_that_replays_its_parent_is_billed_only_for_its_own(home):
    log, child = ClaudeLog(current=False), ClaudeLog(current=False, agent="aside_question-1")
    log.turn(usage(1000))
    child.turn(usage(1000))
    child.turn(usage(1200))
    path = log.write(log.path_in(home))
    child.write(child.path_in(home))
    snapshot = open_log(path)
    assert Family(Source(str(path))).refresh(snapshot.session).billed(snapshot) == Totals(1200, 10)


@pytest.mark.parametrize("parent_went_on", [False, True])
def test_an_old_fork_is_told_by_the_parent_beside_it(home, parent_went_on):
    parent, fork = ClaudeLog("parent", current=False), ClaudeLog("fork", current=False)
    parent.add("file-history-snapshot", messageId="a")
    parent.turn(usage(1000))
    fork.records = [record | {"sessionId": "fork"} for record in parent.records if "uuid" in record]
    fork.time, fork.last, fork.count = parent.time + 5000, parent.last, 50
    fork.turn(usage(1200))
    if parent_went_on:
        parent.time += 9000
        parent.turn(usage(1300))
    paths = [log.write(log.path_in(home)) for log in (parent, fork)]
    shutil.copyfile(paths[0], paths[0].with_name("parent (1).jsonl"))
    assert [open_log(path).billed.inherited.total for path in paths] == [0, 1010]


@pytest.mark.parametrize(
    ("fields", "minutes", "cause"),
    [
        ({}, 4, "unexplained"),
        ({}, 6, "idle"),
        ({"cache_creation": {"ephemeral_1h_input_tokens": 50_000}}, 59, "unexplained"),
        ({"cache_creation": {"ephemeral_1h_input_tokens": 50_000}}, 61, "idle"),
    ],
)
def test_the_cache_expires_by_its_own_lifetime(fields, minutes, cause):
    log = ClaudeLog(current=False)
    log.turn(usage(0, write=50_000, **fields))
    log.time += minutes * 60_000
    log.turn(usage(0, write=50_100))
    assert log.snapshot().attempts[-1].cache_miss.cause == cause


def test_the_cause_that_the_provider_states_is_used():
    log = ClaudeLog(current=False)
    log.turn(usage(0, write=50_000))
    log.turn(usage(0, write=50_100))
    log.records[-1]["message"]["diagnostics"] = {"cache_miss_reason": {"type": "tools_changed"}}
    assert log.snapshot().attempts[-1].cache_miss.cause == "tools"


@pytest.mark.parametrize(("block", "reason"), [("done", "completed"), (use("t"), "interrupted")])
def test_a_turn_with_no_logged_end_is_finished_if_its_last_reply_called_no_tool(block, reason):
    log = ClaudeLog(current=False)
    log.user("go")
    log.answer(usage(1000, 1), block, None)
    log.time += 60_000
    log.user("next")
    first = log.snapshot().turns[0]
    assert (first.reason, first.duration_ms) == (reason, 100 if reason == "completed" else None)


def test_a_command_is_the_title_only_if_it_starts_the_work():
    log = ClaudeLog(current=False)
    log.user("<command-name>/clear</command-name>")
    assert log.snapshot().session.title is None
    log.turn(
        usage(1000),
        "<command-name>/plan</command-name><command-args>a coupon</command-args>",
    )
    assert log.snapshot().session.title == log.snapshot().turns[0].asked.label == "/plan a coupon"


def test_only_hooks_that_speak_to_the_model_are_in_the_window():
    log = ClaudeLog(current=False)
    for event in ("PostToolUse", "SessionStart"):
        log.link("attachment", attachment={"type": "hook_success", "hookEvent": event, "content": words(96)})
    assert log.snapshot().context_breakdown.message_tokens == 100


def test_an_inline_childs_last_line_is_the_one_that_is_billed():
    log = ClaudeLog(current=False, model="claude-opus-4-5")
    log.turn(usage(100))
    for id, output in (("a", 1), ("a", 40), ("b", 7)):
        log.block(id, "looking", usage(1000, output), isSidechain=True)
    billed = log.snapshot().billed
    assert (billed.own.total, billed.delegated.total) == (110, 2047)
    assert [(row.purpose, row.model, row.usage.output_tokens) for row in billed.delegations] == [
        ("subagent", "claude-opus-4-5", 40),
        ("subagent", "claude-opus-4-5", 7),
    ]


def test_the_clients_own_error_has_its_code_and_ends_the_turn():
    log = ClaudeLog()
    log.user("go")
    log.request()
    log.model = "<synthetic>"
    log.block(
        "e",
        "Credit is too low",
        usage(0, 0),
        isApiErrorMessage=True,
        error="billing_error",
        apiErrorStatus=400,
    )
    snapshot = log.snapshot()
    failure = snapshot.attempts[0].failure
    assert (failure.code, failure.status, failure.message) == ("billing_error", 400, "Credit is too low")
    assert (snapshot.turns[0].reason, snapshot.activity.state) == ("error", "idle")


@pytest.mark.parametrize("lines", [None, 2])
def test_a_copy_under_any_name_is_no_parent(tmp_path, lines):
    log = ClaudeLog(current=False)
    log.turn(usage(1000))
    log.turn(usage(1200))
    path = log.write(tmp_path / "run.jsonl")
    (copy := tmp_path / "backup.jsonl").write_bytes(b"".join(path.read_bytes().splitlines(True)[:lines]))
    assert (open_log(path).billed.own.total, open_log(copy).billed.inherited.total) == (2220, 0)


@pytest.mark.parametrize("tool", ["web_search_requests", "web_fetch_requests"])
def test_pages_that_the_server_read_are_not_in_the_window(tool):
    log = ClaudeLog()
    log.turn(usage(20_000))
    log.turn(usage(110_000, 100, server_tool_use={tool: 2}))
    assert 20_000 < log.snapshot().gauge.tokens < 20_200


def test_a_prompt_with_a_reminder_after_it_starts_a_turn():
    log = ClaudeLog()
    log.turn(usage(1000), [{"type": "text", "text": text} for text in ("Fix it", "<system-reminder>hm")])
    assert log.snapshot().session.title == "Fix it"


def test_a_stated_cause_that_is_not_known_is_passed_on():
    log = ClaudeLog()
    log.turn(usage(0, write=50_000))
    log.turn(usage(0, write=50_100))
    log.records[-1]["message"]["diagnostics"] = {"cache_miss_reason": {"type": "messages_changed"}}
    assert log.snapshot().attempts[-1].cache_miss.detail == "the provider says messages changed"


def test_a_parent_that_goes_on_after_its_fork_is_still_the_parent(tmp_path):
    parent, fork = ClaudeLog("parent", current=False), ClaudeLog("fork", current=False)
    parent.turn(usage(1000))
    fork.time, fork.last, fork.count = parent.time + 5000, parent.last, 50
    fork.add("queue-operation", content="another way")
    fork.records += [record | {"sessionId": "fork"} for record in parent.records]
    fork.turn(usage(1200), "another way")
    parent.time += 9000
    parent.turn(usage(1300))
    paths = [log.write(log.path_in(tmp_path)) for log in (parent, fork)]
    assert [open_log(path).billed.own.total for path in paths] == [2320, 1210]


def test_a_child_whose_start_is_missing_has_a_lower_bound():
    child = ClaudeLog(current=False, agent="a1")
    child.turn(usage(1000))
    child.turn(usage(1100))
    del child.records[:2]
    assert not child.snapshot().billed_in_full


@pytest.mark.parametrize("name", ["claude-1.bak.jsonl", "claude-1 (1).jsonl", "claude-1_backup.jsonl"])
def test_a_copy_beside_a_log_is_not_listed(home, name):
    log = ClaudeLog()
    log.turn(usage(1000))
    path = log.write(log.path_in(home / ".claude"))
    shutil.copyfile(path, path.with_name(name))
    assert [one.id for one in Index().listings()] == ["claude-1"]


def test_a_null_in_a_detail_of_usage_loses_nothing():
    log, details = ClaudeLog(), {"cache_creation": {"ephemeral_1h_input_tokens": None}}
    log.turn(
        usage(1000, server_tool_use={"web_search_requests": None, "web_fetch_requests": None}, **details)
    )
    assert (log.snapshot().billed.own, log.snapshot().problem_count) == (Totals(1000, 10), 0)
