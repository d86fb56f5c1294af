"""OpenCode's summary calls, and what the window holds after them."""

from base64 import b64encode
from contextlib import closing

import pytest

from meter_core import Failure, open_log, read_text
from tests.support.opencode import OpenCode1, OpenCode2, connect, usage

BOTH = pytest.mark.parametrize("version", [OpenCode1, OpenCode2])
SUMMARY = "summary of earlier history"


def answered(version):
    log = version()
    log.turn(usage(1000), "first")
    return log


def compacting(version):
    """With the time at which that began."""
    log = answered(version)
    began = log.time + 100
    if version is OpenCode1:
        log.user(None)
        log.part({"type": "compaction", "auto": True})
        log.request(summary=True, providerID="other", modelID="small")
        log.block("text", "the gist")
    else:
        model = {"providerID": "other", "id": "small"}
        log.add("compaction", status="running", reason="auto", summary="the gist", model=model)
    return log, began


def labels(snapshot):
    return [part.label for part in snapshot.nodes.parts()]


@BOTH
def test_a_summary_call_is_seen_to_run_and_has_its_own_route_and_time(version):
    log, began = compacting(version)
    snapshot = log.snapshot()
    assert (snapshot.activity.state, snapshot.activity.since) == ("compacting", began)
    assert labels(snapshot) == ["first", "done"]
    if version is OpenCode1:
        log.part({"type": "step-finish", "tokens": usage(900), "cost": 0.25})
        log.finish(finish="stop", time={"created": began + 300, "completed": began + 5000})
    else:
        log.time = began + 4900
        log.update(status="completed", tokens=usage(900), cost=0.25)
    snapshot = log.snapshot()
    row = snapshot.attempts[-1]
    assert (row.kind, row.outcome, row.provider, row.model) == ("summary", "ok", "other", "small")
    assert (row.duration_ms, row.usage.usd, snapshot.moments[-1].trigger) == (5000, 0.25, "pressure")
    # Eight characters, in a block, in a message.
    assert [(part.label, part.estimated_tokens) for part in snapshot.nodes.parts()] == [(SUMMARY, 2 + 4 + 4)]


@BOTH
def test_a_summary_that_fails_leaves_the_window(version):
    log, _ = compacting(version)
    if version is OpenCode1:
        log.finish(error={"name": "busy", "data": {"statusCode": 529}})
    else:
        log.update(status="failed", error={"type": "busy", "status": 529})
    snapshot = log.snapshot()
    assert (snapshot.attempts[-1].outcome, snapshot.attempts[-1].failure) == ("error", Failure("busy", 529))
    assert labels(snapshot) == ["first", "done"]


@BOTH
def test_a_summary_that_a_crash_left_open_leaves_the_window(version):
    log, _ = compacting(version)
    log.turn(usage(1100), "second")
    snapshot = log.snapshot()
    assert [row.outcome for row in snapshot.attempts] == ["ok", "interrupted", "ok"]
    assert labels(snapshot) == ["first", "done", "second", "done"]


def test_version_1_uses_a_summary_that_ran_out_of_tokens():
    log, _ = compacting(OpenCode1)
    log.finish(usage(900), finish="length")
    assert labels(log.snapshot()) == [SUMMARY]


def test_a_summary_that_the_server_made_has_no_text():
    log = answered(OpenCode2)
    log.compact("", usage(900))
    assert [(part.label, part.hidden) for part in log.snapshot().nodes.parts()] == [
        (f"{SUMMARY} (encrypted)", True)
    ]


def test_version_1_keeps_a_pruned_result_only_if_it_keeps_its_message():
    log = OpenCode1()
    log.user("first")
    old = log.step(usage(1000), "text", filePath="old.py")
    log.answer(usage(1100))
    kept = log.user("second")
    new = log.step(usage(1200), "text", filePath="new.py")
    log.prune(old)
    log.prune(new)
    log.answer(usage(1300))
    log.compact("the gist", usage(900), keep=kept)
    assert [part.label for part in log.snapshot().nodes.parts() if part.kind == "result"] == ["read new.py"]


def test_version_1_can_prune_a_result_that_a_summary_has_dropped():
    log = OpenCode1()
    log.user()
    call = log.step(usage(1000), "text")
    log.compact("the gist", usage(900))
    log.prune(call)
    snapshot = log.snapshot()
    assert (labels(snapshot), [one.kind for one in snapshot.moments]) == ([SUMMARY], ["summary"])


def test_version_2s_copy_has_no_reasoning_or_files_and_cuts_only_output(tmp_path):
    log = answered(OpenCode2)
    kept = log.user("p" * 2000, files=[{"mime": "text/plain", "data": b64encode(b"import os").decode()}])
    log.add("shell", command="ls", output={"output": "s" * 2000})
    log.request()
    log.block("reasoning", "hm")
    log.block("text", "so")
    log.call("look")
    log.result("", content=[{"text": "seen"}, {"mime": "image/png"}])
    log.finish(usage(5000))
    log.compact("the gist", usage(900), keep=kept)
    parts = open_log(log.store(tmp_path / "opencode.db"), strict=True).nodes.parts()
    assert [read_text(part) for part in parts if part.kind != "call"] == [
        "the gist",
        "p" * 2000,
        "ls\n" + "s" * 1250,
        "so",
        "seen",
    ]
    assert not any(part.visual for part in parts)


def test_version_2s_copy_is_taken_as_logged_where_it_is():
    log = answered(OpenCode2)
    log.add("compaction", status="completed", summary="the gist", metadata={"recent": "User: first"})
    parts = log.snapshot().nodes.parts()
    assert [(part.kind, part.label) for part in parts] == [("summary", SUMMARY), ("injected", "User: first")]


def test_version_2s_copy_goes_on_past_a_damaged_row(tmp_path):
    log = answered(OpenCode2)
    log.compact("the gist", usage(900), keep=log.ids[0])
    source = log.store(path := tmp_path / "opencode.db")
    with closing(connect(path)) as connection, connection:
        connection.execute("update session_message set data = '{' where id = ?", (log.ids[0],))
    snapshot = open_log(source)
    assert (labels(snapshot), snapshot.problem_count) == ([SUMMARY, "done"], 1)
