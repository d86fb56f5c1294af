"""What the gauge is made of, as counts come in."""

import pytest

from meter_core import Baseline, ContextPressure, audit
from tests.support import claude_code, dsh


def test_the_overhead_is_unknown_until_a_reply_shows_what_is_not_logged():
    log = claude_code.ClaudeLog(current=False)
    log.user("go")
    before = log.snapshot()
    assert (before.gauge.whole, before.measure().baseline.kind) == (False, "estimated")
    log.answer(claude_code.usage(5000))
    log.user("word" * 1000)
    snapshot = log.snapshot(window=9000)
    assert (snapshot.gauge.whole, snapshot.measure().baseline) == (True, Baseline("usage", 5010))
    assert snapshot.context_pressure == ContextPressure(9000, 5000, snapshot.gauge.tokens)


def test_where_dshs_meter_is_below_the_count_every_part_gives_way_alike():
    log = dsh.DshLog().opened(tools=[dsh.tool("read", 4000)])
    log.step(dsh.usage(2 * log.snapshot().gauge.estimate))
    counted = log.snapshot().composition
    log.header([dsh.tool("read", 4000)], maxTokens=5)  # The meter falls back to its estimate.
    shown = log.snapshot().composition
    halves = (counted.system_tokens / 2, counted.tools_tokens / 2)
    assert (shown.system_tokens, shown.tools_tokens) == pytest.approx(halves, rel=0.02)


def test_another_model_counts_what_is_not_logged_anew_too():
    log = claude_code.ClaudeLog(current=False)
    log.turn(claude_code.usage(9000, 1000))
    before = log.snapshot().composition.unlogged_tokens
    log.model = "claude-opus-4-6"
    log.turn(claude_code.usage(12_000))
    snapshot = log.snapshot()
    assert snapshot.composition.unlogged_tokens == pytest.approx(1.2 * before, rel=0.01)
    reply = next(part for part in snapshot.nodes.parts() if part.kind == "reply")
    assert (reply.tokens, reply.basis) == (pytest.approx(1200, rel=0.01), "shared")
    assert snapshot.gauge.tokens == 12_010
    log.model = "claude-opus-4-8"
    log.turn(claude_code.usage(2 * 12_000))
    replies = next(one for one in audit(log.snapshot()).sources if one.kind == "reply")
    assert replies.carried_tokens == pytest.approx(1200 + 2400 + 20, rel=0.01)
