"""Requests that fail or are tried again: their numbers, their times, and what each is said to have added."""

import pytest

from tests.support import codex, pi
from tests.support.dsh import DshLog, call, chunks, text, usage


def added(row):
    return [part.kind for node in row.added for part in node.parts]


def with_a_result(version=4):
    log = DshLog(version).opened()
    return log, log.step(usage(300), result=1000)


@pytest.mark.parametrize(
    ("end", "carried"),
    [
        (lambda log: log.fail(), True),
        (lambda log: log.fail(counts=usage(9000)), True),
        (lambda log: None, True),
        (lambda log: log.reply([], usage(1510), interrupted=True), False),
        (lambda log: log.reply([]), False),
    ],
    ids=["failed", "failed with usage", "cut off", "cancelled with usage", "answered with no usage"],
)
def test_what_was_added_is_passed_on_by_an_attempt_that_came_to_nothing(end, carried):
    log, _ = with_a_result()
    log.start_step()
    end(log)
    log.end_step()
    log.start_step()
    assert ("result" in added(log.snapshot().attempts[-1])) == carried
    log.reply([text(6)], usage(1510))
    snapshot = log.snapshot()
    _, between, last = snapshot.attempts
    assert (added(between), "result" in added(last)) == (["call", "result"], carried)
    if carried:
        result = next(part for part in snapshot.nodes.parts() if part.kind == "result")
        assert (between.reading, last.growth, result.tokens, result.basis) == (False, 1210, 1200, "measured")


def test_a_request_in_flight_has_what_was_added_and_a_summary_call_has_nothing():
    log, _ = with_a_result(0)
    log.add("compaction/start", {"turn": 1})
    assert added(log.snapshot().attempts[-1]) == []
    log.start_step()
    log.chunk({"type": "usage", "usage": usage(1510)})
    assert added(log.snapshot().attempts[-1]) == ["call", "result"]


@pytest.mark.parametrize("sent", [False, True])
def test_a_pruned_result_is_an_addition_only_if_it_was_never_sent_but_a_summary_always_is(sent):
    log, result = with_a_result()
    other = pi.PiLog()
    other.user()
    entry = other.step(pi.usage(300), "word" * 1000)
    if sent:
        log.step(usage(1510))
        other.reply(pi.usage(1810))
    cut = log.prune(result, 1004)
    summary = log.summary(2, 2, 14)
    log.step(usage(400))
    other.edit(entry, "cut")
    other.reply(pi.usage(400))
    assert [node.seq for node in log.snapshot().attempts[-1].added][1:] == [cut] * (not sent) + [summary]
    results = [node.tokens < 20 for node in other.snapshot().attempts[-1].added][1:]
    assert results == [True] * (not sent)


def test_reasoning_that_is_dropped_before_it_is_sent_again_is_no_addition():
    log = codex.CodexLog()
    log.start_turn()
    log.item({"type": "reasoning", "summary": [], "encrypted_content": "A"})
    log.answer(codex.usage(5000))
    log.turn(codex.usage(5030))
    assert added(log.snapshot().attempts[-1]) == ["reply", "user"]


@pytest.mark.parametrize("failures", [1, 2])
def test_after_an_overflow_the_retry_begins_when_the_last_cut_is_done(failures):
    log, result = with_a_result()
    log.start_step()
    for _ in range(failures - 1):
        log.fail()
        log.retry()
    log.fail("CONTEXT_WINDOW_EXCEEDED", 400)
    log.prune(result, 1004)
    retry = log.snapshot().attempts[-1]
    assert (retry.outcome, retry.attempt, retry.started) == ("running", failures + 1, log.time)
    log.summary(2, 2, 14)
    cut = log.time
    log.reply([text(6)], usage(300))
    *failed, summary, reply = log.snapshot().attempts[1:]
    assert ([row.outcome for row in failed], summary.kind) == (["error"] * failures, "summary")
    assert (summary.attempt, reply.attempt, reply.started) == (1, failures + 1, cut)
    del log.records[-4:]
    snapshot = log.snapshot()
    assert (snapshot.activity.state, len(snapshot.attempts)) == ("compacting", failures + 2)


@pytest.mark.parametrize("answered", [False, True])
def test_a_cut_in_a_step_that_has_not_failed_is_followed_by_no_retry(answered):
    log, result = with_a_result()
    log.start_step()
    began = log.time
    if answered:
        log.reply([call("d")], usage(1510))
    log.prune(result, 1004)
    log.summary(2, 2, 14)
    log.end_step()
    snapshot = log.snapshot()
    rows = [(row.attempt, row.started) for row in snapshot.attempts[1:] if row.kind == "reply"]
    assert (rows, [one.trigger for one in snapshot.moments]) == ([(1, began)], ["pressure"] * 2)


def test_a_prune_after_a_summary_is_not_the_users():
    log, result = with_a_result()
    log.summary(2, 2, 14, manual=True)
    log.prune(result, 1004)
    assert [one.trigger for one in log.snapshot().moments] == ["manual", "pressure"]


def test_a_back_off_says_why_if_the_attempt_did_not():
    log, _ = with_a_result()
    log.start_step()
    log.add(
        "assistant/attempt", log.at | {"stream": [{"type": "chunk", "chunk": chunks([], None, "error")[0]}]}
    )
    log.failure = {"code": "RATE_LIMIT", "status": 429}
    log.back_off(700)
    snapshot = log.snapshot()
    row = snapshot.attempts[-1]
    assert (row.failure.status, row.backoff_ms, snapshot.moments[-1].detail) == (429, 700, "")


def test_usage_that_is_only_in_the_stream_still_measures_growth():
    log, _ = with_a_result()
    log.start_step()
    log.reply([text(6)], None, chunks([text(6)], usage(1510)))
    assert log.snapshot().attempts[-1].growth == 1210


@pytest.mark.parametrize(("counts", "speed"), [(usage(300, 80), 200), (None, None)])
def test_in_old_formats_a_reply_is_timed_from_its_first_chunk_to_its_message(counts, speed):
    log = DshLog(0).opened()
    log.start_step()
    _, *rest = chunks([text(6)], counts)
    log.reply([text(6)], counts, [{"type": "text-delta", "index": 0, "text": "wordword"}, *rest])
    (row,) = log.snapshot().attempts
    assert (row.first_token_ms, row.tokens_per_second) == (100, speed)


def test_a_response_whose_end_was_not_logged_has_no_duration_and_none_has_a_speed_without_a_first_token():
    log = codex.CodexLog()
    log.start_turn()
    log.item(codex.message("assistant", "done"))
    log.event("task_complete")
    log.turn(codex.usage(5000))
    rows = [(row.duration_ms, row.tokens_per_second) for row in log.snapshot().attempts]
    assert rows == [(None, None), (200, None)]


def test_an_attempt_that_nothing_announced_began_with_the_record_before_it():
    log, _ = with_a_result()
    log.start_step()
    log.fail()
    log.reply([text(6)], usage(1510))
    row = log.snapshot().attempts[-1]
    assert (row.attempt, row.duration_ms) == (2, 100)
