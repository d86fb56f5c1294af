"""Which rates a request is priced at."""

from datetime import datetime
from decimal import Decimal

import pytest

from meter_core import Cost, Model, Prices, Redactor, Till, cache_expiry, cost_of
from tests.support import codex, pi
from tests.support.claude_code import ClaudeLog, usage
from tests.support.log import START

M = 10**6
HALF_FOR_AN_HOUR = {"cache_creation": {"ephemeral_1h_input_tokens": M // 2}}


def answered(model, counts, time=START, **options):
    log = ClaudeLog(current=False, model=model)
    log.time = time
    log.turn(counts)
    return log.snapshot(**options)


@pytest.mark.parametrize("model", ["homemade", "claude-opus-4-5"])
@pytest.mark.parametrize(
    ("prices", "read", "write"), [(Prices(2, 10), 2, 2), (Prices(2, 10, 0.5, 3), 0.5, 3)]
)
def test_the_users_prices_win_and_the_caches_are_the_inputs_unless_given(model, prices, read, write):
    snapshot = answered(model, usage(M, M, M, M, **HALF_FOR_AN_HOUR), models={"*": Model(prices=prices)})
    assert cost_of(snapshot.attempts) == Cost(Decimal(2 + 10 + read + write), 0)
    expiry = cache_expiry(snapshot)
    assert (expiry.warm_usd, expiry.cold_usd) == pytest.approx((4 * read, 4 * write))


@pytest.mark.parametrize(
    ("model", "counts", "usd"),
    [
        ("openrouter/anthropic/claude-opus-4.5:batch", usage(M, 0), "2.5"),
        ("team/gateway/claude-opus-4-5", usage(M, 0), "5"),
        ("us.anthropic.claude-opus-4-6-v1[1m]", usage(M, 0), "5.5"),
        ("publishers/anthropic/models/claude-3-5-sonnet-v2@20241022", usage(M, 0), "3"),
        (
            "publishers/anthropic/models/claude-opus-4@20250514",
            usage(M, 0),
            "15",
        ),  # Only Vertex spells it so.
        ("us.anthropic.claude-opus-4-1", usage(M, 0), "15"),
        ("gpt-4[1m]", usage(M, 0), "30"),
        ("anthropic.claude-v2:1", usage(M, 0), "8"),  # Not listed for Bedrock, so at its maker's price.
        ("parallel/decisions-fast", usage(1000, 0), "0.001"),  # It costs $1 for a thousand requests.
        ("gpt-4", usage(0, 0, M, M), "60"),  # It has no price for the cache.
        ("anthropic/claude-opus-4.5", usage(0, 0, 0, M, **HALF_FOR_AN_HOUR), "6.25"),  # Nor this for an hour.
    ],
)
def test_list_prices(model, counts, usd):
    assert cost_of(answered(model, counts).attempts) == Cost(Decimal(usd), 0)


def test_a_redacted_snapshot_has_its_price_but_not_its_text():
    snapshot = Redactor()(answered("claude-opus-4-5", usage(M, 0)))
    assert cost_of(snapshot.attempts) == Cost(5, 0)
    assert [part.label for part in snapshot.nodes.parts()] == ["user 1", "reply 1"]


@pytest.mark.parametrize(
    ("model", "sent", "usd"),
    [
        ("claude-opus-4-6", "2026-03-12T23:59:59.850Z", "10"),  # Its reply ends after midnight.
        ("claude-opus-4-6", "2026-03-13T00:00Z", "5"),  # The premium for long prompts has gone.
        ("deepseek-chat", "2025-06-07T00:29Z", "0.135"),
        ("deepseek-chat", "2025-06-07T00:30Z", "0.27"),  # That year, Saturdays had peak hours too.
    ],
)
def test_a_request_has_the_price_of_the_minute_that_it_was_sent(model, sent, usd):
    time = round(datetime.fromisoformat(sent).timestamp() * 1000)
    assert cost_of(answered(model, usage(M, 0), time).attempts).priced == Decimal(usd)


@pytest.mark.parametrize(("model", "cost"), [("gpt-5.2", Cost(Decimal("0.0875"))), ("gpt-4", Cost(None, 1))])
def test_the_standard_price_is_no_lower_bound_for_a_cheaper_tier(model, cost):
    log = codex.CodexLog()
    log.event("thread_settings_applied", thread_settings={"service_tier": "flex"})
    log.start_turn(model=model)
    log.answer(codex.usage(100_000, 0))
    assert cost_of(log.snapshot().attempts) == cost


@pytest.mark.parametrize(
    ("tokens", "clients", "short"), [(2 * M, 10.19, 0), (2 * M, 10.21, 1), (10, 5e-5, 0)]
)
def test_the_clients_price_must_be_over_two_percent_higher_to_make_a_lower_bound(tokens, clients, short):
    log = pi.PiLog(model="claude-opus-4-5")
    log.user()
    log.reply(pi.usage(tokens, 0, cost={"total": clients}))
    assert cost_of(log.snapshot().attempts).unpriced == short


def test_the_till_sums_any_span_and_counts_what_has_no_price():
    log = pi.PiLog()
    for at in range(140):
        log.model = "claude-opus-4-5" if at % 2 else "homemade"
        log.reply(pi.usage(200_000, 0))  # A dollar.
    attempts = log.snapshot().attempts
    assert (Till().cost(attempts), Till().cost(attempts, range(130, 136))) == (Cost(70, 70), Cost(3, 3))


def test_a_request_with_no_time_has_no_list_price():
    log = ClaudeLog(current=False, model="claude-opus-4-5")
    log.turn(usage(M, 0))
    for record in log.records:
        del record["timestamp"]
    assert cost_of(log.snapshot().attempts) == Cost(None, 1)


def test_the_outlook_has_the_rates_of_when_the_last_request_was_sent():
    sent = round(datetime.fromisoformat("2026-03-12T23:59:59.850Z").timestamp() * 1000)
    expiry = cache_expiry(answered("claude-opus-4-6", usage(0, 0, 0, M), sent))
    assert (expiry.warm_usd, expiry.cold_usd) == pytest.approx(
        (1, 12.5)
    )  # With the premium for long prompts.
