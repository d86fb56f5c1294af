"""Pi's requests: their routes, times and failures, and what started a compaction."""

import pytest

from meter_core import Failure, Totals, cache_expiry
from tests.support.pi import PiLog, call, text, usage

MINUTE = 60_000


def asked(**about):
    log = PiLog(**about)
    log.user()
    return log


def test_a_turn_starts_with_its_prompt_and_a_request_when_it_was_sent():
    log = asked()
    typed = log.time
    assert log.snapshot().activity.state == "waiting"
    log.time += 4900
    log.reply(usage(1000), timestamp=typed + 2000)
    snapshot = log.snapshot()
    assert (snapshot.turns[0].duration_ms, snapshot.attempts[0].duration_ms) == (5000, 3000)


def test_a_reply_names_its_own_route_and_the_window_follows():
    log = asked()
    log.reply(usage(1000))
    log.user()
    log.reply(usage(1100), provider="openai", model="gpt-6.2-sol")
    log.user()
    log.reply(usage(1200), provider=None, model=None)
    snapshot = log.snapshot()
    assert [(row.provider, row.model) for row in snapshot.attempts] == [
        ("anthropic", "claude-opus-5-6"),
        *[("openai", "gpt-6.2-sol")] * 2,
    ]
    assert snapshot.limits().window == 272_000


@pytest.mark.parametrize(
    ("stop", "outcome", "kept"),
    [("stop", "ok", True), ("length", "max-tokens", True), ("aborted", "aborted", False)],
)
def test_only_a_whole_reply_is_a_reading_and_stays(stop, outcome, kept):
    log = asked()
    log.reply(usage(1000))
    log.user()
    log.reply(usage(2000), text("more"), stop=stop)
    snapshot = log.snapshot()
    assert (snapshot.attempts[-1].outcome, snapshot.attempts[-1].failure) == (outcome, None)
    assert (snapshot.gauge.last_prompt, snapshot.gauge.measured) == (2000 if kept else 1000, True)
    assert (snapshot.nodes.parts()[-1].label == "more", snapshot.billed_in_full) == (kept, kept)


@pytest.mark.parametrize("blocks", [[], [text("half")]])
def test_a_failure_with_no_usage_was_paid_for_if_it_had_output(blocks):
    log = asked()
    log.message("assistant", blocks, stopReason="error")
    snapshot = log.snapshot()
    assert (snapshot.attempts[0].failure, snapshot.billed_in_full) == (Failure(), not blocks)


@pytest.mark.parametrize(
    ("error", "status", "overflow"),
    [
        ("413 no body", 413, True),
        ("prompt is too long", None, True),
        ("429 over the token limit for this minute", 429, False),
        ("500 try later", 500, False),
    ],
)
def test_a_compaction_after_a_failure_is_an_overflow_only_if_the_prompt_was_too_long(error, status, overflow):
    log = asked(model="gpt-6.2-sol")
    log.fail(error)
    log.compact()
    snapshot = log.snapshot()
    assert snapshot.attempts[0].failure == Failure("context_overflow" if overflow else None, status, error)
    assert snapshot.moments[-1].trigger == ("overflow" if overflow else "manual")


@pytest.mark.parametrize(
    ("in_turn", "between", "trigger"),
    [(50_000, 50_000, "pressure"), (50_000, 49_999, "manual"), (0, 50_000, "manual")],
)
def test_a_compaction_in_mid_turn_shows_the_size_at_which_pi_compacts(in_turn, between, trigger):
    log = asked(model="gpt-6.2-sol")
    log.step(usage(50_000), "text")
    log.compact(before=in_turn)
    log.reply(usage(between))
    log.compact(before=between)
    assert [one.trigger for one in log.snapshot().moments if one.trigger] == ["pressure", trigger]


def test_the_catalogues_window_tells_what_started_a_compaction():
    log = asked(model="claude-haiku-4-5")
    log.reply(usage(190_000))
    log.compact(before=190_000)
    assert log.snapshot().moments[-1].trigger == "pressure"


def test_an_hours_cache_holds_through_reads_and_only_warming_restarts_its_clock():
    log = asked()
    log.reply(usage(5, write=5000, cacheWrite1h=5000))
    log.user()
    sent = log.time
    log.reply(usage(50, read=5000))
    log.add("usage", kind="auto_title", usage=usage(70))
    assert cache_expiry(log.snapshot(), priced=False).at == sent + 60 * MINUTE


def test_each_request_on_the_side_is_billed_under_its_purpose_and_model():
    log = asked()
    log.reply(usage(1000), call("a"), call("b"), stop="toolUse")
    for id in "ab":
        log.result(id, "ok", usage=usage(20))
        reply = {"role": "assistant", "model": "child", "usage": usage(300)}
        log.result(id, "ok", details={"results": [{"messages": [reply]}]})
    log.add("usage", kind="cache_warm", usage=usage(0, 0, read=40))
    log.add("usage", kind="auto_title", model="small", usage=usage(50, 0))
    snapshot = log.snapshot()
    assert [(row.purpose, row.model) for row in snapshot.attempts[1:]] == [
        *[("tool", "an unnamed model")] * 2,
        ("cache warming", log.model),
        ("auto title", "small"),
    ]
    assert [(row.purpose, row.model) for row in snapshot.billed.delegations] == [("subagent", "child")] * 2
    assert (snapshot.billed.own, snapshot.billed_in_full) == (Totals(1090, 30, 40), True)
