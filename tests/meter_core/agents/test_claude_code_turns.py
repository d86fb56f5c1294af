"""Where Claude Code's turns begin and end, which branch is in the window, and what a session is called."""

import pytest

from meter_core import Identity, Meter
from meter_core.agents.agent import agent_named
from tests.support.claude_code import ClaudeLog, usage, use

COMMAND = "<command-name>/plan</command-name>"
OUTPUT = "<local-command-stdout>ok</local-command-stdout>"
NOTICE = "<task-notification><summary>Tests passed</summary></task-notification>"


def reasons(log):
    return [(turn.turn, turn.reason) for turn in log.snapshot().turns]


def labels(log):
    return [part.label for node in log.snapshot().nodes for part in node.parts]


def asked(current=False):
    log = ClaudeLog(current=current)
    log.user("go")
    return log


@pytest.mark.parametrize(
    ("stop", "reason"),
    [
        ("end_turn", "completed"),
        ("stop_sequence", "completed"),
        ("refusal", "blocked"),
        ("max_tokens", "max-tokens"),
        ("tool_use", None),
        (None, None),
    ],
)
def test_the_reason_for_a_replys_end_is_that_of_its_turn(stop, reason):
    log = asked(current=True)
    log.answer(usage(100), "done", stop)
    assert reasons(log) == [(1, reason)]


@pytest.mark.parametrize(
    ("block", "subtype", "reason"),
    [
        (use("t"), "turn_duration", "completed"),
        ("done", "stop_hook_summary", "completed"),
        (use("t"), "stop_hook_summary", None),
        ("done", "informational", None),
    ],
)
def test_the_client_can_log_the_end_that_a_reply_lacks(block, subtype, reason):
    log = asked()
    log.answer(usage(100), block, None)
    log.link("system", subtype=subtype)
    assert reasons(log) == [(1, reason)]


@pytest.mark.parametrize(
    ("blocks", "reason"),
    [(["one", "two"], "completed"), ([use("t"), "so"], "interrupted"), ([], "interrupted")],
)
def test_a_reply_in_several_lines_is_an_answer_if_none_calls_a_tool(blocks, reason):
    log = asked()
    for block in blocks:
        log.block("m", block, usage(100), None)
    log.user("next")
    assert reasons(log) == [(1, reason), (2, None)]


def test_a_result_is_no_answer():
    log = asked()
    log.answer(usage(100), use("t"), None)
    log.result("t", "ok")
    log.user("next")
    assert reasons(log) == [(1, "interrupted"), (2, None)]


def test_an_interruption_aborts_the_turn_and_its_request():
    log = asked(current=True)
    log.request()
    log.user("[Request interrupted by user]")
    assert (reasons(log), log.snapshot().activity.state) == ([(1, "aborted")], "idle")
    log.turn(usage(100))
    assert [one.outcome for one in log.snapshot().attempts] == ["aborted", "ok"]


@pytest.mark.parametrize(
    ("notes", "steps"),
    [
        ([], [(1, 1), (1, 2)]),
        ([("Stop hook feedback", True)], [(1, 1), (1, 2)]),
        ([(COMMAND, False), ("Make a plan", True)], [(1, 1), (2, 1)]),
    ],
)
def test_work_after_a_turns_end_takes_it_up_again_unless_the_user_asked_for_it(notes, steps):
    log = asked()
    log.answer(usage(100))
    for text, meta in notes:
        log.user(text, isMeta=meta)
    log.answer(usage(200))
    assert [(one.turn, one.step) for one in log.snapshot().attempts] == steps
    assert len(log.snapshot().turns) == steps[-1][0]


def test_a_log_that_opens_with_a_reply_starts_at_the_first_turn():
    log = ClaudeLog(current=False)
    log.answer(usage(100))
    assert [(one.turn, one.step, one.attempt) for one in log.snapshot().attempts] == [(1, 1, 1)]


def test_a_tasks_notice_starts_a_turn_but_is_no_title():
    log = ClaudeLog()
    log.user(NOTICE)
    assert (reasons(log), log.snapshot().session.title) == ([(1, None)], None)


def test_a_prompt_is_told_from_the_notes_around_it():
    log = ClaudeLog()
    log.user([{"type": "text", "text": "<system-reminder>hm"}])
    assert reasons(log) == []
    log.user([{"type": "text", "text": text} for text in ("Fix it", "<ide_selection>a.py")])
    assert (reasons(log), log.snapshot().session.title) == ([(1, None)], "Fix it")


def test_the_users_title_beats_the_models_which_beats_the_first_prompt():
    log = asked()
    titles = []
    for act in (
        lambda: log.user("more"),
        lambda: log.turn(usage(100), COMMAND),
        lambda: log.add("ai-title", aiTitle="Guess"),
        lambda: log.add("ai-title", aiTitle="Better"),
        lambda: log.add("custom-title", customTitle=""),
        lambda: log.add("custom-title", customTitle="Mine"),
        lambda: log.add("ai-title", aiTitle="Late"),
    ):
        act()
        titles.append(log.snapshot().session.title)
    assert titles == ["go", "go", "Guess", "Better", "Better", "Mine", "Mine"]


@pytest.mark.parametrize(
    ("fields", "identity"),
    [
        ({}, ("claude-1", "/srv/shop", None, False)),
        ({"forkedFrom": {"sessionId": "elder"}}, ("claude-1", "/srv/shop", "elder", False)),
        ({"isSidechain": True, "agentId": "a1"}, ("a1", "/srv/shop", "claude-1", True)),
        ({"agentId": "a1"}, ("claude-1", "/srv/shop", None, False)),
    ],
)
def test_the_first_message_says_whose_log_it_is(fields, identity):
    log = ClaudeLog()
    log.add("ai-title", aiTitle="Tax")
    log.user("go", **fields)
    log.user("on", **fields | {"cwd": "/srv/shop/db"})
    assert log.snapshot().session == Identity("claude-code", *identity, "Tax")


@pytest.mark.parametrize(
    ("record", "is_ours"),
    [
        ({"type": "summary", "leafUuid": "u"}, True),
        ({"type": "system", "uuid": "u", "sessionId": "s"}, True),
        ({"type": "system", "uuid": "u"}, False),
        ({"type": "system", "sessionId": "s"}, False),
        ({"type": "audit", "uuid": "u", "sessionId": "s"}, False),
    ],
)
def test_a_transcript_is_told_by_the_keys_of_its_records(record, is_ours):
    meter = Meter()
    meter.feed(record)
    assert (meter.snapshot().session.agent == "claude-code") == is_ours


def test_a_prompt_with_no_parent_starts_over_but_a_note_with_none_does_not():
    log = asked()
    log.answer(usage(100))
    log.user("note", isMeta=True, parentUuid=None)
    assert labels(log) == ["go", "done", "note"]
    log.user("afresh", parentUuid=None)
    assert labels(log) == ["afresh"]


def test_a_record_that_names_no_parent_or_an_unknown_one_stays_on_the_branch():
    log = asked()
    log.user("lost", parentUuid="gone")
    log.user("bare")
    del log.records[-1]["parentUuid"]
    assert labels(log) == ["go", "lost", "bare"]


@pytest.mark.parametrize(
    ("act", "added"),
    [
        (lambda log: log.user("again"), ["again"]),
        (lambda log: log.user(COMMAND), ["/plan"]),
        (lambda log: log.user(OUTPUT), ["ok"]),
        (lambda log: log.link("attachment", attachment={"type": "date", "content": "noon"}), ["date"]),
        (lambda log: log.link("system", subtype="turn_duration"), []),
    ],
    ids=["prompt", "command", "output", "attachment", "system"],
)
def test_any_message_can_rewind_and_to_a_record_of_any_type(act, added):
    log = asked()
    log.answer(usage(100))
    point = log.link("progress")
    log.turn(usage(200), "wrong")
    log.last = point
    act(log)
    assert labels(log) == ["go", "done", *added]


def test_a_rewind_is_one_moment_however_the_new_branch_goes_on():
    log = asked()
    point = log.answer(usage(100))
    log.turn(usage(200), "wrong")
    log.user("one", isMeta=True, parentUuid=point)
    log.user("two", isMeta=True, parentUuid=point)
    assert labels(log) == ["go", "done", "one", "two"]
    assert [one.kind for one in log.snapshot().moments] == ["rewind"]


def test_a_kept_segment_runs_from_its_head_to_its_tail():
    log = asked()
    ids = [log.user(text) for text in "abcd"]
    segment = {"headUuid": ids[1], "tailUuid": ids[2]}
    log.link("system", subtype="compact_boundary", compactMetadata={"preservedSegment": segment})
    log.user("summary", isCompactSummary=True)
    assert sorted(labels(log)) == ["b", "c", "summary of earlier history"]


def test_a_rewind_to_before_a_summary_undoes_it_even_within_a_turn():
    log = asked()
    point = log.answer(usage(100))
    log.compact()
    log.user("again", parentUuid=point)
    assert labels(log) == ["go", "done", "again"]


@pytest.mark.parametrize("earlier", [0, 1])
def test_a_summary_whose_boundary_was_lost_still_compacts_and_says_nothing_of_the_mark(earlier):
    log = asked()
    for _ in range(earlier):
        log.compact()
    log.turn(usage(9000))
    log.user("summary", isCompactSummary=True)
    assert labels(log) == ["summary of earlier history"]
    assert [one.trigger for one in log.snapshot().moments if one.trigger] == ["manual"] * (earlier + 1)


def test_the_first_prompt_can_itself_be_a_rewind():
    log = ClaudeLog()
    log.user(COMMAND)
    log.user("go", parentUuid=None)
    assert (labels(log), log.snapshot().session.title) == (["go"], "go")


def test_a_record_that_adds_nothing_still_has_its_seq_and_type():
    log, reader = asked(), agent_named("claude-code").reader({})
    log.add("progress")
    log.add("novelty", message=5)
    log.link("system", isSidechain=True)
    entries = [reader.read(line, seq) for seq, line in enumerate(log.lines())]
    assert [(one.seq, one.type) for one in entries] == list(
        enumerate(["user", "progress", "novelty", "system"])
    )
