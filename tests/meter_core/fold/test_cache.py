import pytest

import meter_core as core
from tests.support.dsh import DshLog, tool, usage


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


@pytest.mark.parametrize("counts", [usage(50_000, read=19_500), usage(1100, read=19_050)])
def test_new_text_and_a_small_shortfall_are_no_miss(counts):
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
    log.step(usage(2150, read=12_000))
    log.step(usage(100, read=14_150))
    log.summary(2, 2, 14)
    snapshot = log.snapshot()
    prune, summary = (one for one in snapshot.moments if one.trigger)
    # The window held the last prompt, its reply and a result. What is left of those two is new, not rebilled.
    new = 10 + next(part.tokens for part in snapshot.nodes.parts() if part.place.seq == prune.seq + 3)
    assert (prune.count, prune.measured, summary.measured) == (2, True, False)
    assert core.round_of(prune, snapshot) == core.Round(20_100 + 10 + 3004 - 14_150, 2150 - new, 2, False)
    assert core.round_of(summary, snapshot).billed_again is None


def test_reads_that_are_left_out_are_zero_once_the_provider_has_cached():
    log, _ = warm()
    log.step(usage(20_100, read=None, write=None))
    assert log.snapshot().attempts[-1].cache_miss.tokens == 20_000


@pytest.mark.parametrize(("cached", "missed"), [(190_001, None), (190_000, 10_000)])
def test_a_few_percent_is_no_miss(cached, missed):
    log = DshLog().opened()
    log.step(usage(100, read=199_900))
    log.step(usage(200_100 - cached, read=cached))
    miss = log.snapshot().attempts[-1].cache_miss
    assert (miss and miss.tokens) == missed


def test_a_change_that_changes_nothing_is_no_event():
    log, _ = warm()
    log.header([tool("read")], defaults={"reasoningEffort": True})
    log.system("s" * 400, replaces=(1, 1))
    assert list(log.snapshot().moments) == []
