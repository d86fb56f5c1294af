"""How the audit shares out what each request paid."""

import pytest

from meter_core import Auditor, Cost, Model, Prices, audit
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
    log.user(dsh.text(6))
    log.step(dsh.usage(3262))
    log.step(dsh.usage(3272 - 228, read=228))  # The cache ends with what is left of the first result.
    items = [item for one in audit(log.snapshot(**PRICES)).sources for item in one.items]
    results = [(one.part.tokens, one.usd) for one in items if one.part.kind == "result" and one.in_window]
    (left, usd), whole = sorted(results)
    assert (left, usd) == (pytest.approx(100, abs=10), pytest.approx(left + left / 10))
    assert whole == (3004, pytest.approx(3 * 3004))


@pytest.mark.parametrize(
    "prompts",
    [
        (1000, 2000),
        (1000, 2000, 3000, 4100),
        (1000, 2000, 3000, 4500, 5000, 6000),
        (1100, 2100, 3100, 4100, 5100, 6100, 7100, 8100),
    ],
    ids=["shorter", "cut and revised", "revised", "longer"],
)
def test_an_auditor_starts_over_when_the_history_is_no_longer_what_it_saw(prompts):
    auditor = Auditor()
    for history in ((1000, 2000, 3000, 4000, 5000, 6000), prompts):
        log = ClaudeLog()
        for tokens in history:
            log.turn(usage(tokens))
        found = auditor.audit(log.snapshot(**PRICES))
    assert (found.carried_tokens, found.cost) == (sum(prompts), Cost(sum(prompts)))
    assert found.prompt_usd == pytest.approx(sum(prompts))


def test_growth_that_the_log_lacks_pays_only_what_the_parts_did_not():
    log = ClaudeLog(current=False)
    log.turn(usage(5000, 1000))
    log.turn(usage(21_000, 0, 5000))
    sources = spent(log.snapshot(**PRICES))
    assert sources["replies"] == (1000, 1000)
    tokens, usd = sources["counted, but not in the log"]
    assert tokens == usd == pytest.approx(20_000, abs=50)


def test_a_miss_with_no_price_takes_nothing_off_those_that_have_one():
    log = ClaudeLog(model="homemade")
    for model in ("homemade", "claude-opus-4-5"):
        log.model = model
        log.turn(usage(0, 0, 100_000))
        log.time += 3600_000
        log.turn(usage(100_000, 0))
    (finding,) = audit(log.snapshot()).findings
    assert (finding.tokens, finding.usd) == (200_000, pytest.approx(0.5 - 0.05))


@pytest.mark.parametrize("summarised", [False, True])
def test_a_change_of_tools_is_no_waste_just_after_a_summary(summarised):
    log = dsh.DshLog().opened(tools=[dsh.tool("read")])
    log.user(dsh.text(50_000))
    last = log.step(dsh.usage(0, 10, write=50_200))
    if summarised:
        log.summary(last, last, 10)
    log.header([dsh.tool("bash")])
    log.step(dsh.usage(50_200))
    snapshot = log.snapshot(**PRICES)
    assert snapshot.attempts[-1].cache_miss.cause == "tools"
    assert [one.kind for one in audit(snapshot).findings] == ([] if summarised else ["cache"])


def test_a_text_is_a_repeat_while_any_of_its_copies_is_left():
    log = dsh.DshLog().opened()
    first = log.step(dsh.usage(118), result=1000)
    log.step(dsh.usage(1132), result=1000)
    log.step(dsh.usage(2146))
    log.prune(first, 1004)
    log.step(dsh.usage(1166), result=1000)
    log.step(dsh.usage(2180))
    items = [item for one in audit(log.snapshot()).sources for item in one.items if item.part.tokens > 900]
    assert [one.repeat for one in sorted(items, key=lambda one: one.part.place.seq)] == [False, True, True]


def test_a_tool_that_comes_late_is_cached_before_any_message():
    log = dsh.DshLog().opened()
    log.user(dsh.text(5000))
    log.step(dsh.usage(5122))
    log.header([dsh.tool("read", 4000)])
    log.step(dsh.usage(6132))
    log.step(dsh.usage(6142 - 1200, read=1200))
    assert spent(log.snapshot(**PRICES))["read"] == (2 * 1000, 1000 + 100)


def test_a_tool_that_was_there_from_the_start_was_on_every_request():
    log = dsh.DshLog().opened(tools=[dsh.tool("deploy", 8000)])
    for step in range(12):
        log.step(dsh.usage(2200 + 10 * step))
    (finding,) = audit(log.snapshot(**PRICES)).findings
    assert (finding.kind, finding.text.endswith("on every request")) == ("unused-tools", True)
