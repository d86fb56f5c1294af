"""Where a turn begins and ends, and what it sums."""

import pytest

from meter_core import Usage
from tests.support import claude_code, pi
from tests.support.dsh import DshLog, usage


def test_each_turn_has_its_own_attempts_and_their_sums():
    log, starts = DshLog(), []
    for steps in ([], [usage(100, 20)], [usage(100, 20, 300, 40, reasoningTokens=5)] * 2, [None]):
        log.start_turn()
        starts.append(log.time)
        for counts in steps:
            log.step(counts)
        log.end_turn()
    turns = log.snapshot().turns
    assert [(one.turn, list(one.attempts), one.usage, one.exact) for one in turns] == [
        (1, [], None, False),
        (2, [0], Usage(100, 20, 0, 0, None, 120), True),
        (3, [1, 2], Usage(200, 40, 600, 80, 10, 920), True),
        (4, [3], None, False),
    ]
    assert [one.started for one in turns] == starts


@pytest.mark.parametrize("first", [1, 2, 3])
def test_a_turn_whose_start_was_lost_begins_with_its_first_step(first):
    log = DshLog()
    for turn in (first, first + 1):
        log.at = {"turn": turn, "step": 0}
        log.step(usage(100))
        log.step(usage(200))
    turns = log.snapshot().turns
    found = [(one.turn, one.steps, one.reason) for one in turns]
    assert found == [(first, 2, "interrupted"), (first + 1, 2, None)]
    assert turns[0].started == log.records[1]["time"]


def test_a_turn_that_is_taken_up_again_is_running_and_keeps_its_prompt():
    log = pi.PiLog()
    for prompt in ("one", "two", "three"):
        log.time += 60_000
        log.user(prompt)
        last = log.fail() if prompt == "three" else log.reply(pi.usage(100))
    assert log.snapshot().last_ended.reason == "error"
    log.edit(last)
    log.step(pi.usage(200), "ok")
    log.user("and hurry")
    snapshot = log.snapshot()
    turn = snapshot.turns[-1]
    assert (turn.asked.label, turn.reason, turn.duration_ms, turn.retries) == ("three", None, None, 1)
    assert snapshot.last_ended.turn == 2


def test_an_error_that_is_logged_after_its_turn_has_ended_belongs_to_that_turn():
    log = claude_code.ClaudeLog(current=False)
    for _ in range(3):
        log.turn(claude_code.usage(1000))
    log.error(timestamp=claude_code.stamp(log.time - 50))
    log.turn(claude_code.usage(1100))
    snapshot = log.snapshot()
    assert [row.turn for row in snapshot.attempts] == [1, 2, 3, 3, 4]
    assert [list(turn.attempts) for turn in snapshot.turns] == [[0], [1], [2, 3], [4]]


def test_a_cancel_ends_only_the_request_that_was_open():
    log = DshLog().opened()
    log.step(usage(100))
    log.step(usage(200))
    log.end_turn("aborted")
    for reason in ("aborted", "interrupted"):
        log.start_turn()
        log.start_step()
        log.end_step()
        log.end_turn(reason)
    log.start_turn()
    log.end_turn("aborted")  # Before it had sent anything.
    rows = [(row.outcome, row.duration_ms) for row in log.snapshot().attempts]
    assert rows == [("ok", 100), ("ok", 100), ("aborted", 200), ("interrupted", None)]


def test_a_turn_is_known_by_the_last_prompt_before_its_first_request_or_else_the_first_after():
    log = DshLog()
    for acts in (["one", "two", None, "three"], [None, "four", "five"]):
        log.start_turn()
        for prompt in acts:
            log.user(prompt) if prompt else log.step(usage(100))
        log.end_turn()
    assert [turn.asked.label for turn in log.snapshot().turns] == ["two", "four"]


@pytest.mark.parametrize(("total", "exact"), [(109, False), (110, True)])
def test_with_no_cache_counts_a_turn_is_exact_if_the_total_covers_the_rest(total, exact):
    log = DshLog().opened()
    log.step(usage(100, 10, None, None, totalTokens=total))
    running = log.snapshot().turns
    log.end_turn()
    turns = log.snapshot().turns
    assert (turns[0].exact, turns == log.snapshot().turns, turns == running) == (exact, True, False)
