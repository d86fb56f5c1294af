"""How the audit shares out what each request paid."""

import pytest

from meter_core import Cost, Model, Prices, audit
from tests.support import dsh
from tests.support.claude_code import ClaudeLog, usage, use
from tests.support.provider import Script

PRICES = {"models": {"*": Model(prices=Prices(1_000_000, 0, 100_000))}}  # $1 a token, or 10¢ if cached.


def spent(snapshot):
    return {one.label: (one.carried_tokens, pytest.approx(one.usd)) for one in audit(snapshot).sources}


@pytest.mark.parametrize(("read", "usd"), [(0, 2000), (500, 50 + 1500), (1500, 150 + 500), (2000, 200)])
def test_an_item_pays_the_cached_rate_as_far_as_the_cache_reached_into_it(read, usd):
    log = ClaudeLog(current=False)
    log.user("go")
    log.answer(usage(5000, 100), use("t", file_path="a.py"), "tool_use")
    log.result("t", "word" * 1500)
    log.answer(usage(2000, 0, 5100))  # So the result is 2,000 tokens, after the first 5,100.
    for _ in range(2):
        log.answer(usage(2000 - read, 0, 5100 + read))
    snapshot = log.snapshot(**PRICES)
    unlogged, found = snapshot.composition.unlogged_tokens, audit(snapshot)
    (result,) = [item for one in found.sources for item in one.items if item.part.kind == "result"]
    assert (result.requests, result.part.basis) == (3, "measured")
    assert result.usd == pytest.approx(2000 + 2 * usd)
    assert spent(snapshot)["system + tools, not logged"] == (4 * unlogged, 1.3 * unlogged)
    assert found.cost == Cost(5000 + 2000 + 3 * 510 + 2 * usd, 0)


def test_growth_that_the_log_lacks_and_side_calls_are_sources_of_their_own():
    log = ClaudeLog(current=False)
    log.user("go")
    log.answer(usage(4000, 0, 1000))
    log.answer(usage(20_000, 0, 5000, iterations=[{"type": "advisor_message", **usage(300, 0, 1000)}]))
    snapshot = log.snapshot(**PRICES)
    sources, unlogged = spent(snapshot), snapshot.composition.unlogged_tokens
    side = snapshot.attempts[-1]
    assert (side.kind, side.outcome, side.attempt, side.prompt) == ("side", "ok", 1, 1300)
    assert sources["calls outside the window"] == (1300, 400)
    assert sources["system + tools, not logged"] == (2 * unlogged, 100 + unlogged - 1000 + unlogged / 10)
    tokens, usd = sources["counted, but not in the log"]
    assert tokens == usd == pytest.approx(20_000, abs=50)


def test_a_request_with_no_price_adds_no_dollars_and_makes_a_lower_bound():
    log = ClaudeLog(model="homemade")
    for model in ("homemade", "homemade", "claude-opus-4-5"):
        log.model = model
        log.turn(usage(100_000, 0, 100_000))
    found = audit(log.snapshot())
    assert (found.prompt_usd, float(found.cost.priced), found.cost.unpriced) == pytest.approx((0.55, 0.55, 2))


def test_a_miss_costs_the_price_above_a_cached_read_however_long_ago_it_was():
    log = ClaudeLog()
    log.turn(usage(0, 0, 50_000))
    log.time += 3600_000
    log.turn(usage(50_000, 0))
    for _ in range(3):
        log.turn(usage(0, 0, 50_000))
    (finding,) = audit(log.snapshot(**PRICES)).findings
    assert (finding.kind, finding.tokens, finding.usd) == ("cache", 50_000, pytest.approx(45_000))


def test_a_text_is_a_repeat_only_while_a_copy_is_in_the_window():
    script = Script("claude-code")
    for _ in range(2):
        script.ask("go")
        for _ in range(3):
            script.call("word " * 500, file_path="a.py")
        script.answer()
        script.summarise("gist")
    items = [item for one in audit(script.snapshot()).sources for item in one.items]
    results = sorted((item for item in items if item.part.kind == "result"), key=lambda i: i.part.place.seq)
    assert [item.repeat for item in results] == [False, True, True] * 2


def test_a_pruned_result_keeps_its_place_in_the_cached_prefix():
    log = dsh.DshLog().opened()
    first = log.step(dsh.usage(118), result=1000, file_path="a.py")
    log.step(dsh.usage(1132), result=3000, file_path="b.py")
    log.step(dsh.usage(4146))
    log.prune(first, 1004, keep=96)
    log.step(dsh.usage(3252))
    log.step(dsh.usage(3262 - 228, read=228))  # The cache ends with what is left of the first result.
    items = [item for one in audit(log.snapshot(**PRICES)).sources for item in one.items]
    results = [(one.part.tokens, one.usd) for one in items if one.part.kind == "result" and one.in_window]
    assert sorted(results) == [(100, pytest.approx(100 + 10)), (3004, pytest.approx(3 * 3004))]
