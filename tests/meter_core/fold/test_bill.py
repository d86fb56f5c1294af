"""Whose bill usage goes on, and when that is a lower bound."""

from decimal import Decimal

import pytest

from meter_core import Totals
from tests.support import claude_code
from tests.support.dsh import DshLog, text, usage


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
