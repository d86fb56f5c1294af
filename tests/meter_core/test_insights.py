from datetime import UTC, datetime
from decimal import Decimal

import genai_prices
import pytest

import meter_core as core
from tests.support.dsh import DshLog, text, tool, usage


def warm():
    """A session whose cache holds 20,000 tokens. Returns it, and the seq of a result of 5,004."""
    log = DshLog().opened(tools=[tool("read")])
    result = log.step(usage(14_000), result=5000)
    log.step(usage(6000, read=14_000))
    return log, result


def pause(log, _):
    log.time += 6 * 60_000


@pytest.mark.parametrize(
    ("act", "cause", "detail"),
    [
        (lambda log, _: log.header([tool("bash")], model="big"), "model", "deepseek-flash → big"),
        (
            lambda log, _: (log.system("new"), log.header([tool("read", 9), tool("bash")])),
            "tools",
            "+bash, read changed",
        ),
        (lambda log, _: log.header(), "tools", "−read"),
        (lambda log, seq: (log.system("new"), log.prune(seq, 5004)), "system", "system prompt changed"),
        (lambda log, seq: log.summary(2, log.prune(seq, 5004), 50), "summary", "history summarised"),
        (
            lambda log, seq: (log.prune(seq, 5004), log.header([tool("read")], maxTokens=5)),
            "prune",
            "1 tool result pruned",
        ),
        (
            lambda log, seq: log.add("image/offload", {"targets": [{"seq": seq, "imageIndexes": [0]}]}),
            "offload",
            "1 image offloaded",
        ),
        (
            lambda log, _: (pause(log, _), log.header([tool("read")], maxTokens=5)),
            "config",
            "maxTokens None → 5",
        ),
        (pause, "idle", "6 min since the last request"),
        (lambda log, _: log.header([tool("read")]), "unexplained", "nothing in the log changed"),
    ],
)
def test_a_miss_gets_the_first_cause_that_applies(act, cause, detail):
    log, result = warm()
    act(log, result)
    log.step(usage(20_000, read=1000))
    assert log.snapshot().attempts[-1].cache_miss == core.CacheMiss(cause, 19_000, detail)


@pytest.mark.parametrize("counts", [usage(50_000, read=19_500), usage(20_100, read=None, write=None)])
def test_new_text_a_small_shortfall_and_unreported_reads_are_no_miss(counts):
    log, _ = warm()
    log.step(counts)
    assert [attempt.cache_miss for attempt in log.snapshot().attempts] == [None] * 3


def test_cache_writes_with_no_reads_reported_are_a_miss():
    log, _ = warm()
    log.step(usage(5, read=None, write=20_100))
    assert log.snapshot().attempts[-1].cache_miss.tokens == 20_000


def test_a_provider_that_never_caches_has_no_misses():
    log = DshLog().opened()
    for _ in range(3):
        pause(log, None)
        log.step(usage(20_000))
    assert [attempt.cache_miss for attempt in log.snapshot().attempts] == [None] * 3


def test_a_round_of_pruning_says_what_it_freed_cost_and_gained():
    log, first = warm()
    second = log.step(usage(100, read=20_000), result=3000)
    log.prune(first, 5004)
    log.prune(second, 3004)
    log.step(usage(3000, read=12_000))
    log.step(usage(100, read=15_000))
    log.summary(2, 2, 14)
    snapshot = log.snapshot()
    prune, summary = (one for one in snapshot.moments if one.trigger)
    added = sum(node.tokens for node in snapshot.attempts[3].added)
    assert (prune.count, core.round_of(prune, snapshot)) == (2, core.Round(8008 - 28, 3000 - added, 2, False))
    assert core.round_of(summary, snapshot) == core.Round(14 - 24, None, 0, True)


def mark(log, **options):
    limits = log.snapshot(**options).limits()
    return limits.compact_at, limits.compact_at_source


@pytest.mark.parametrize(
    ("version", "window", "max_tokens", "expected"),
    [
        (4, 1_000_000, 256_000, 678_464),
        (4, 1_000_000, 8192, 800_000),
        (4, 86_000, 8192, None),
        (4, 8000, 8192, None),
        (3, 128_000, 8192, 102_400),
    ],
)
def test_the_default_mark(version, window, max_tokens, expected):
    assert mark(DshLog(version).opened(window, maxTokens=max_tokens)) == (expected, expected and "default")


def filled(tokens):
    log = DshLog().opened(maxTokens=256_000)
    log.step(usage(tokens - 10))
    return log


def test_a_compaction_past_the_default_mark_bears_it_out():
    log = filled(690_000)
    log.prune(2, 14)
    log.step(usage(680_000))  # Still over the mark, but not for want of trying.
    assert mark(log) == (678_464, "default")


def test_a_compaction_below_the_default_mark_moves_it():
    log = filled(300_000)
    log.summary(2, 2, 14)
    assert mark(log) == (300_000, "observed")
    assert mark(log, compact_at=0.25) == (250_000, "option")
    log.window(500_000)
    assert mark(log) == (178_464, "default")


def test_a_mark_that_is_passed_is_unknown_until_a_compaction_shows_it():
    log = filled(700_000)
    log.step(usage(899_990))
    assert mark(log) == (None, "observed")
    log.summary(2, 2, 14)
    assert mark(log) == (900_000, "observed")


def test_manual_and_overflow_compactions_teach_nothing():
    log = filled(300_000)
    node = log.summary(2, 2, 14, manual=True)
    log.start_step()
    log.fail("CONTEXT_WINDOW_EXCEEDED", 400)
    log.prune(node, 24)
    assert mark(log) == (678_464, "default")


def test_the_window_is_the_callers_then_the_logs_then_the_catalogues():
    def window(log, **options):
        limits = log.snapshot(**options).limits()
        return limits.window, limits.window_source

    assert window(DshLog().opened(500), window=900) == (900, "option")
    assert window(DshLog().opened(500)) == (500, "log")
    assert window(DshLog().opened(None)) == (1_000_000, "catalogue")
    assert window(DshLog().opened(None, model="homemade")) == (None, None)


def steady(steps):
    log = DshLog().opened()
    for step in range(steps):
        log.step(usage(10_000 + 1000 * step))
    return log


def test_the_forecast_follows_recent_growth():
    snapshot = steady(8).snapshot()
    assert core.forecast(snapshot.attempts, 17_010, 27_010) == core.Forecast(10, 3.0, 1000)


def test_the_forecast_is_silent_with_too_little_to_go_on():
    attempts = steady(8).snapshot().attempts
    assert core.forecast(attempts[:4], 17_010, 27_010) is None
    assert core.forecast(attempts, 17_010, None) is None
    assert core.forecast(attempts, 17_010, 17_000) is None


def test_the_estimate_is_compared_with_the_providers_count():
    log = DshLog().opened()
    log.user(text(1878))
    assert core.estimate_ratio(log.snapshot().attempts) is None
    log.step(usage(3800))
    assert core.estimate_ratio(log.snapshot().attempts) == 1.9


def test_contents_are_grouped_largest_first_with_repeats_and_ages():
    log = DshLog().opened(tools=[tool("read", 400), tool("bash")])
    log.user(text(46), kind="agent-instructions")
    for _ in range(3):
        log.step(usage(900), result=296, file_path="src/cart.py")
    log.step(usage(900), result=196, name="bash", command="pytest -q")
    log.header([tool("read", 400), tool("grep")])
    log.system("new!")
    log.step(usage(900))
    snapshot = log.snapshot()
    contents = core.Contents().show(snapshot.nodes, snapshot.gauge)
    groups = {group.name: group for group in contents.groups}
    assert list(groups)[:4] == ["results: read", "results: bash", "tool schemas", "superseded system prompts"]
    assert (groups["system prompt"].tokens, groups["injected: agent-instructions"].tokens) == (5, 50)
    assert contents.repeats() == [("read src/cart.py", 3, 900)]
    carried = core.Carried(snapshot.attempts, snapshot.gauge.seq)
    assert [carried(part) for part in groups["results: read"].parts] == [4, 3, 2]
    assert {part.label: carried(part) for part in groups["tool schemas"].parts} == {"read": 5, "grep": 1}


def test_money_is_at_each_requests_own_time_and_model():
    log = DshLog().opened()
    log.step(usage(1_000_000, 1000, read=500))
    log.time += 16 * 3600_000  # Into DeepSeek's peak hours.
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
