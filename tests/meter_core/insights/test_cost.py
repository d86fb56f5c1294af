from datetime import UTC, datetime
from decimal import Decimal

import genai_prices
import pytest
from hypothesis import given, strategies as st

import meter_core as core
from tests.support import claude_code, codex, pi
from tests.support.dsh import DshLog, usage
from tests.support.log import START
from tests.support.sessions import steady


def test_money_is_at_each_requests_own_time_and_model():
    log = DshLog().opened()
    log.time += 3600_000
    log.step(usage(1_000_000, 1000, read=500))
    log.time += 39 * 3600_000  # Into DeepSeek's peak hours, on Monday.
    log.step(usage(1_000_000, 1000, read=500))
    log.header(model="homemade")
    log.step(usage(1000))
    attempts = log.snapshot().attempts
    counts = genai_prices.Usage(input_tokens=1_000_500, cache_read_tokens=500, output_tokens=1000)
    times = [datetime.fromtimestamp(attempt.started / 1000, UTC) for attempt in attempts[:2]]
    listed = [
        genai_prices.calc_price(counts, "deepseek-flash", genai_request_timestamp=t).total_price
        for t in times
    ]
    assert [core.price_of(attempt) for attempt in attempts] == [*listed, None]
    assert core.cost_of(attempts) == core.Cost(sum(listed, Decimal()), 1)
    assert core.cost_of(attempts[2:]) == core.Cost(None, 1)


def test_the_till_keeps_up_with_a_growing_session():
    till = core.Till()
    for steps in (100, 300):
        attempts = steady(steps).snapshot().attempts
        assert till.cost(attempts) == core.cost_of(attempts)
        assert till.cost(attempts, range(70, steps - 5)) == core.cost_of(attempts[70:-5])


def priced(model, counts, time=START, **more):
    log = claude_code.ClaudeLog(current=False, model=model)
    log.time = time
    log.turn(claude_code.usage(*counts, **more))
    return core.cost_of(log.snapshot().attempts)


@pytest.mark.parametrize(
    ("more", "usd"),
    [
        ({}, "4 + 20 + 0.2 + 5"),
        ({"cache_creation": {"ephemeral_1h_input_tokens": 250_000}}, "4 + 20 + 0.2 + 3.75 + 2"),
        ({"speed": "fast"}, "8 + 40 + 0.4 + 10"),
        (
            {"inference_geo": "us", "server_tool_use": {"web_search_requests": 3}},
            "4.4 + 22 + 0.22 + 5.5 + 0.03",
        ),
    ],
)
def test_tiers_regions_searches_and_one_hour_writes(more, usd):
    assert priced("claude-opus-5-5", [10**6] * 4, **more) == core.Cost(sum(map(Decimal, usd.split(" + "))), 0)


def test_a_tier_with_no_listed_price_makes_a_lower_bound():
    assert priced("claude-haiku-4-5", [10**5, 0], speed="fast") == core.Cost(Decimal("0.1"), 1)


@pytest.mark.parametrize(
    ("model", "usd"),
    [
        ("us.anthropic.claude-opus-4-5-20251101-v1:0", "0.55"),
        (
            "arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-opus-4-5-20251101-v1:0",
            "0.5",
        ),
        ("claude-opus-4-5@20251101", "0.5"),
        ("anthropic/claude-opus-4.5", "0.5"),
        ("gateway/claude-opus-4-5[1m]", "0.5"),
    ],
)
def test_models_as_clouds_and_routers_name_them(model, usd):
    assert priced(model, [10**5, 0]) == core.Cost(Decimal(usd), 0)


@pytest.mark.parametrize(
    ("hours", "usd"), [(-32, "0.3"), (-8, "0.15"), (16, "0.15"), (40, "0.3"), (48, "0.15")]
)
def test_deepseeks_peak_hours_are_on_weekdays(hours, usd):
    assert priced("deepseek-flash", [10**6, 0], START + hours * 3600_000).priced == Decimal(usd)


def test_codexs_service_tier_sets_the_price():
    log = codex.CodexLog()
    for tier in ("priority", "default"):
        log.event("thread_settings_applied", thread_settings={"service_tier": tier})
        log.turn(codex.usage(100_000, 0))
    assert [core.price_of(row) for row in log.snapshot().attempts] == [Decimal("1.25"), Decimal("0.5")]


@given(
    st.sampled_from(["claude-opus-4-6", "gpt-5.5", "gpt-6.3-astra", "gemini-2.5-pro", "glm-5.1"]),
    st.lists(st.sampled_from([1, 70_000, 199_998, 271_999]), min_size=4, max_size=4),
    st.integers(0, 700),
)
def test_prices_equal_the_catalogues_own_sums(model, counts, days):
    time = START - days * 86_400_000
    listed = genai_prices.Usage(
        input_tokens=counts[0] + counts[2] + counts[3],
        output_tokens=counts[1],
        cache_read_tokens=counts[2],
        cache_write_tokens=counts[3],
    )
    expected = genai_prices.calc_price(
        listed, model, genai_request_timestamp=datetime.fromtimestamp(time / 1000, UTC)
    )
    assert priced(model, counts, time).priced == expected.total_price


def test_zeros_are_no_bill():
    rollout, log = codex.CodexLog(), DshLog().opened()
    rollout.turn(codex.usage(0, 0))
    log.step(usage(0, 0))
    for snapshot in (rollout.snapshot(), log.snapshot()):
        assert (snapshot.billed_in_full, core.cost_of(snapshot.attempts)) == (False, core.Cost(None, 1))


def test_searches_with_no_listed_fee_make_a_lower_bound():
    counts = {"server_tool_use": {"web_search_requests": 3}}
    assert priced("us.anthropic.claude-opus-4-6-v1", (1000,), **counts).unpriced == 1


@pytest.mark.parametrize(
    ("clients", "more", "options", "whole"),
    [
        (0.75, {}, {}, True),
        (4.5, {}, {}, False),
        (4.5, {"hasUnknownModelCost": True}, {}, True),
        (4.5, {}, {"models": {"*": core.Model(prices=core.Prices(1, 1))}}, True),
    ],
)
def test_a_client_that_has_a_higher_price_for_the_same_tokens(clients, more, options, whole):
    log = claude_code.ClaudeLog(model="claude-opus-4-5")
    log.turn(claude_code.usage(100_000, 10_000))  # At $5 and $25 a million.
    counts = {log.model: {"inputTokens": 100_000, "outputTokens": 10_000}}
    log.add("cost-state", totalCostUSD=clients, modelUsage=counts, **more)
    snapshot = log.snapshot(**options)
    assert snapshot.priced_in_full(core.cost_of(snapshot.attempts).priced) == whole


@pytest.mark.parametrize(("clients", "unpriced"), [(0.1, 0), (0.75, 0), (1.5, 1)])
def test_a_request_that_the_client_prices_higher(clients, unpriced):
    log = pi.PiLog(model="claude-opus-4-5")
    log.user()
    log.reply(pi.usage(100_000, 10_000, cost={"total": clients}))
    assert core.cost_of(log.snapshot().attempts) == core.Cost(Decimal("0.75"), unpriced)


def test_redaction_keeps_the_price_of_a_call_to_an_unnamed_model():
    log = pi.PiLog()
    log.user()
    log.result("a", "ok", usage=pi.usage(500, cost={"total": 0.25}))
    assert core.cost_of(core.Redactor()(log.snapshot()).attempts) == core.Cost(Decimal("0.25"))
