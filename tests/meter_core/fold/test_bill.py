"""Whose bill usage goes on, and when that is a lower bound."""

from decimal import Decimal

import pytest

from meter_core import Totals
from tests.support import claude_code
from tests.support.dsh import DshLog, chunks, text, usage


@pytest.mark.parametrize(("tokens", "spawns", "whole"), [(1520, 0, True), (1521, 0, False), (9000, 2, True)])
def test_the_clients_higher_total_makes_a_lower_bound_unless_it_may_be_a_childs(tokens, spawns, whole):
    log = claude_code.ClaudeLog()
    log.turn(claude_code.usage(1000))
    log.block("child", "done", claude_code.usage(500), isSidechain=True)
    for _ in range(spawns):
        log.user([{"type": "tool_result", "tool_use_id": "t"}], toolUseResult={"agentId": "a1"})
    log.add("cost-state", totalCostUSD=9.0, modelUsage={log.model: {"inputTokens": tokens}})
    snapshot = log.snapshot()
    client = snapshot.billed.client
    assert (client.tokens, client.beyond, client.time) == (tokens, tokens - 1010 - 510, log.time)
    assert list(snapshot.billed.spawned) == ["a1"][:spawns]
    assert snapshot.billed_in_full == snapshot.priced_in_full(Decimal(1)) == whole


def test_every_answer_without_its_usage_is_counted_as_unreported():
    log = DshLog().opened()
    result = log.step(None, result=50)
    log.summary(result, result, 54, usage(0, 0))
    log.start_step()
    log.reply([text(6)], usage(0, 0), finish="max-tokens")
    billed = log.snapshot().billed
    assert (billed.unreported, billed.cache_reported) == (3, False)


@pytest.mark.parametrize(("read", "reported"), [(None, False), (0, True)])
def test_summary_calls_are_a_share_of_the_bill_and_a_cache_is_shown_only_if_reported(read, reported):
    log = DshLog().opened()
    result = log.step(usage(300, read=read), result=50)
    log.summary(result, result, 54, usage(90, 5, read))
    billed = log.snapshot().billed
    assert (billed.own, billed.summaries, billed.cache_reported) == (Totals(390, 15), Totals(90, 5), reported)


@pytest.mark.parametrize("copied", [False, True])
def test_usage_that_is_streamed_is_billed_before_its_reply_ends(copied):
    log = DshLog(0, **{"parentSession": "parent", "seedLength": 99} if copied else {}).opened()
    log.start_step()
    log.chunk({"type": "usage", "usage": usage(300)})
    snapshot = log.snapshot()
    (row,), billed = snapshot.attempts, snapshot.billed
    assert (row.provider, row.model) == (snapshot.provider, "deepseek-flash")
    assert (row.outcome, row.prompt, row.usage.output_tokens, row.inherited) == ("running", 300, 10, copied)
    assert (billed.own.total, billed.inherited.total) == ((0, 310) if copied else (310, 0))
    assert snapshot.context_pressure.pressure_tokens == 300


@pytest.mark.parametrize("known_at_once", [False, True])
def test_all_that_a_fork_copied_is_marked_as_inherited(known_at_once):
    log = DshLog(parentSession="parent", isSeeded=known_at_once).opened()
    for copied in (True, False):
        result = log.step(usage(300), result=50)
        log.summary(result, result, 54, usage(90, 5))
        log.start_step()
        log.fail()
        log.end_step()
        log.end_turn("error")
        if copied:
            log.add("session/end-seed", {"inherited": True})
            log.start_turn()
    snapshot = log.snapshot()
    assert [turn.inherited for turn in snapshot.turns] == [True, False]
    assert [moment.inherited for moment in snapshot.moments] == [True, True, False, False]
    assert (snapshot.billed.inherited, snapshot.billed.summaries) == (Totals(390, 15), Totals(180, 10))


def test_a_reply_in_several_lines_ends_with_the_last_and_has_the_usage_of_the_last():
    log = claude_code.ClaudeLog()
    log.turn(claude_code.usage(0, write=9000))
    log.user("go")
    log.request()
    for lines, prompt in enumerate((0, 9100, 9100, 9200), 1):
        log.block("m", "so", claude_code.usage(prompt, 50 if prompt else 0), "tool_use")
        row = (snapshot := log.snapshot()).attempts[-1]
        assert (row.duration_ms, row.prompt) == (100 * lines, prompt or None)
        assert snapshot.gauge.last_prompt == (prompt or 9000)
    assert (snapshot.gauge.tokens, snapshot.billed.own) == (9250, Totals(9200, 60, 0, 9000))
    assert [(one.kind, one.attempt) for one in snapshot.moments] == [("miss", 1)]


def test_a_copied_reply_that_is_revised_is_inherited_once():
    log = DshLog(0, parentSession="parent", seedLength=99).opened()
    log.start_step()
    log.reply([text(6)], usage(300, 50), chunks([text(6)], usage(300, 1)))
    log.header(system="s" * 400, model="other")
    log.end_step()
    log.start_step()
    log.fail()
    snapshot = log.snapshot()
    assert (snapshot.billed.inherited, snapshot.billed.own) == (Totals(300, 50), Totals())
    assert [(one.kind, one.inherited) for one in snapshot.moments] == [("model", True), ("failure", True)]


def test_a_late_line_of_an_earlier_reply_changes_the_bill_but_not_the_window_or_its_time():
    log = claude_code.ClaudeLog(current=False)
    log.user("go")
    log.block("early", claude_code.use("t"), claude_code.usage(5000, 10), "tool_use")
    log.result("t", "word" * 500)
    log.answer(claude_code.usage(5700))
    log.block("early", "", claude_code.usage(5000, 90), "tool_use")
    snapshot = log.snapshot()
    assert (snapshot.billed.own, snapshot.gauge.last_prompt) == (Totals(10_700, 100), 5700)
    assert (snapshot.attempts[0].duration_ms, snapshot.measure().baseline.tokens) == (100, 5710)


@pytest.mark.parametrize(
    ("counts", "stop", "outcome"),
    [
        (claude_code.usage(5000), "max_tokens", "max-tokens"),
        (claude_code.usage(60_000, server_tool_use={"web_fetch_requests": 1}), "end_turn", "ok"),
    ],
)
def test_a_replys_last_line_says_how_it_ended_even_if_it_is_no_reading(counts, stop, outcome):
    log = claude_code.ClaudeLog(current=False)
    log.user("go")
    log.block("m", "so", claude_code.usage(5000), "tool_use")
    log.block("m", "then", counts, stop)
    snapshot = log.snapshot()
    assert (snapshot.attempts[0].outcome, snapshot.billed_in_full) == (outcome, True)
    assert snapshot.gauge.tokens == 5010
    assert (snapshot.gauge.last_prompt, snapshot.measure().baseline.tokens) == (5000, 5010)


def test_a_reply_whose_usage_came_late_is_what_the_next_one_grows_from():
    log = claude_code.ClaudeLog(current=False)
    log.user("go")
    log.block("m", "so", claude_code.usage(0, 0), None)
    for advice in (700, 900):
        rounds = [{"type": "advisor_message", **claude_code.usage(advice)}]
        log.block("m", "then", claude_code.usage(5000, iterations=rounds))
    log.turn(claude_code.usage(5030))
    rows = [(row.kind, row.prompt, row.growth) for row in log.snapshot().attempts]
    assert rows == [("reply", 5000, None), ("side", 900, None), ("reply", 5030, 30)]


def test_a_later_line_with_only_the_output_count_keeps_the_prompt():
    log = claude_code.ClaudeLog()
    log.user("go")
    log.block("m", "half", claude_code.usage(5000, 1), None)
    log.block("m", "the rest", claude_code.usage(0, 50))
    snapshot = log.snapshot()
    assert (snapshot.billed.own, snapshot.billed_in_full) == (Totals(5000, 50), True)
    assert (snapshot.gauge.last_prompt, snapshot.measure().baseline.tokens) == (5000, 5050)


def test_a_reply_with_no_prompt_count_is_no_anchor():
    log = claude_code.ClaudeLog()
    log.turn(claude_code.usage(0, 50))
    assert not log.snapshot().gauge.measured
