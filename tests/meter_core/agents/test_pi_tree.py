"""Pi's records as a tree: branches, edits, and records that are repeated, unknown or lost."""

import pytest

from meter_core import Meter
from tests.support.claude_code import stamp
from tests.support.log import START
from tests.support.pi import PiLog, text, usage


def answered(**about):
    log = PiLog(**about)
    log.user("first")
    log.reply(usage(1000))
    return log


def labels(snapshot):
    return [part.label for part in snapshot.nodes.parts()]


def test_a_record_with_no_parent_starts_again_from_nothing():
    log = answered()
    log.last = None
    log.user("anew")
    log.reply(usage(500))
    assert labels(log.snapshot()) == ["anew", "done"]


def test_leaving_a_branch_interrupts_its_turn():
    log = answered()
    fork = log.last
    log.user()
    log.step(usage(2000), "text")
    log.last = fork
    log.user()
    assert [turn.reason for turn in log.snapshot().turns] == ["completed", "interrupted", None]


@pytest.mark.parametrize(("counts", "calls"), [(usage(300), [("branch summary", "other", 2010)]), (None, [])])
def test_a_branch_is_summarised_by_its_own_model_and_the_summary_outlives_a_compaction(counts, calls):
    log = answered()
    fork, log.model = log.last, "other"
    log.user("second")
    log.reply(usage(2000))
    log.last = fork
    log.add("branch_summary", summary="tried it", usage=counts)
    log.compact(keep=fork)
    snapshot = log.snapshot()
    rows = [row for row in snapshot.attempts if row.kind == "side"]
    assert [(row.purpose, row.model, row.gauge.tokens) for row in rows] == calls
    assert labels(snapshot) == ["done", "summary of a branch that was left", "summary of earlier history"]


def test_a_fork_pays_for_the_branch_that_it_starts_with():
    log = answered(parentSession="/srv/parent.jsonl", timestamp=stamp(START + 60_000))
    log.last, log.time = log.records[1]["id"], START + 60_000
    log.add("branch_summary", summary="tried it", usage=usage(300))
    billed = log.snapshot().billed
    assert (billed.own.prompt, billed.inherited.prompt) == (300, 1000)


def test_a_session_that_is_no_fork_pays_for_records_older_than_its_header():
    assert answered(timestamp=stamp(START + 60_000)).snapshot().billed.own.prompt == 1000


@pytest.mark.parametrize(
    ("replacement", "left"), [("short", ["short"]), ([text("short")], ["short"]), (None, [])]
)
def test_an_edit_between_turns_changes_only_its_target(replacement, left):
    log = answered()
    for target in (log.last, "lost"):
        log.add("context_edit", targetId=target, replacement=replacement)
    snapshot = log.snapshot()
    assert (labels(snapshot), snapshot.activity.state) == (["first", *left], "idle")


def test_records_that_are_written_twice_count_once():
    log = answered()
    log.records += [log.records[0] | {"id": "other"}, *log.records[1:]]
    snapshot = log.snapshot()
    assert (labels(snapshot), snapshot.billed.own.prompt) == (["first", "done"], 1000)
    assert snapshot.session.id == "pi1"


def test_an_unknown_record_of_any_shape_has_its_place_in_the_tree():
    log = answered()
    fork = log.last
    log.user("second")
    log.last = fork
    bookmark = log.add("bookmark", message=7)
    assert labels(log.snapshot()) == ["first", "done"]
    log.user("third")
    log.last = bookmark
    log.user("fourth")
    assert labels(log.snapshot()) == ["first", "done", "fourth"]


def test_a_log_that_has_lost_its_header_says_so():
    log = answered()
    del log.records[0]
    snapshot = log.snapshot(strict=False)
    assert ["start of this Pi log is missing" in one.cause for one in snapshot.problems] == [True]
    assert (snapshot.billed.start_missing, labels(snapshot)) == (True, ["first", "done"])


def test_a_header_of_the_wrong_shape_is_damage():
    snapshot = answered(cwd=7).snapshot(strict=False)
    assert (snapshot.problems[0].line, "$.cwd" in snapshot.problems[0].cause) == (1, True)


def test_another_programs_record_with_an_id_and_a_time_is_not_pis():
    meter = Meter()
    meter.feed({"type": "click", "id": "a", "timestamp": stamp(START)})
    assert meter.snapshot().session.agent != "pi"
