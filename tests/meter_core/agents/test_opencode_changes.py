"""Rows of OpenCode's database that change, go or are damaged after they were read."""

from contextlib import closing
from math import inf

import pytest

from meter_core import Family, LogError, Session, open_log
from meter_core.agents.opencode import settled, stream
from tests.support.opencode import OpenCode1, OpenCode2, connect, usage

BOTH = pytest.mark.parametrize("version", [OpenCode1, OpenCode2])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "opencode.db"


def following(log, path):
    session = Session(log.store(path), strict=True)
    session.refresh()
    return session


def execute(path, script):
    with closing(connect(path)) as connection:
        connection.executescript(script)


def labels(snapshot):
    return [part.label for part in snapshot.nodes.parts()]


def kinds(snapshot):
    return [one.kind for one in snapshot.moments]


@BOTH
def test_a_session_with_no_message_is_idle_and_has_no_record(version, path):
    snapshot = open_log(version().store(path), strict=True)
    assert (snapshot.activity.state, snapshot.activity.since, snapshot.revision) == ("idle", None, 0)


@BOTH
def test_seqs_have_no_gaps(version, path):
    log = version()
    for text in ("first", "second", "third"):
        log.user(text)
    assert labels(open_log(log.store(path), at=1)) == ["first", "second"]


@BOTH
def test_the_last_message_can_go(version, path):
    log = version()
    log.turn(usage(1000), "first")
    last = log.user("second")
    session = following(log, path)
    log.rewind(last)
    log.store(path)
    assert labels(session.refresh()) == ["first", "done"]


def test_the_last_message_can_be_rewritten(path):
    log = OpenCode2()
    log.user("draft")
    session = following(log, path)
    log.update(text="final")
    log.store(path)
    assert labels(session.refresh()) == ["final"]


def test_version_1_can_name_a_summarys_tail_after_the_summary(path):
    log = OpenCode1()
    log.turn(usage(1000), "first")
    kept = log.turn(usage(1100), "second")
    log.user(None)
    asked, part = log.ids[-1], log.part({"type": "compaction"})
    log.request(summary=True)
    log.block("text", "the gist")
    log.finish(usage(900))
    session = following(log, path)
    log.part({"type": "compaction", "tail_start_id": kept}, part, asked)
    log.store(path)
    assert labels(session.refresh()) == ["second", "done", "summary of earlier history"]


def test_a_back_off_gains_an_attempt_only_when_the_request_is_sent_again(path):
    log = OpenCode2()
    log.user()
    log.request()
    log.back_off()
    session = following(log, path)
    log.set(title="Cart")
    log.store(path)
    assert [row.outcome for row in session.refresh().attempts] == ["error"]
    log.try_again()
    log.store(path)
    assert [row.outcome for row in session.refresh().attempts] == ["error", "running"]


@BOTH
def test_a_look_that_finds_nothing_new_reports_no_step(version, path):
    log = version()
    log.turn(usage(1000))
    assert list(following(log, path).read()) == []


def test_a_recent_prune_shows_at_once_unless_a_request_is_open(path, monkeypatch):
    monkeypatch.setattr(stream, "PAUSE_SECONDS", inf)
    log = OpenCode1()
    log.user()
    call = log.step(usage(1000), "text")
    log.request()
    session = following(log, path)
    log.prune(call)
    log.store(path)
    assert kinds(session.refresh()) == []
    log.finish(usage(1100))
    log.store(path)
    assert kinds(session.refresh()) == ["prune"]


@pytest.mark.parametrize("pruned", [0, 3, 6, 7])
def test_older_messages_are_all_checked_again_after_every_pause(pruned, path, monkeypatch):
    monkeypatch.setattr(settled, "BLOCK", 1)
    monkeypatch.setattr(settled, "AT_A_TIME", 3)
    log = OpenCode1()
    log.user()
    calls = [log.step(usage(1000 + step), "text") for step in range(11)]
    session = following(log, path)

    def after_a_pause():
        log.store(path)
        monkeypatch.setattr(stream, "PAUSE_SECONDS", inf)
        session.refresh()
        monkeypatch.setattr(stream, "PAUSE_SECONDS", 0)
        return [session.refresh() for _ in range(3)][-1]  # Nine messages are older than the newest.

    log.set(title="Cart")
    assert kinds(after_a_pause()) == []
    log.prune(calls[pruned])
    assert kinds(after_a_pause()) == ["prune"]


@BOTH
@pytest.mark.parametrize("counted", [True, False])
def test_a_child_is_followed_whether_or_not_its_changes_are_counted(version, counted, path):
    source, child = version().store(path), version("ses_b", parent_id="ses_a")
    family, identity = Family(source), open_log(source).session
    for total in (1000, 2000):
        child.user()
        child.request()
        child.finish(usage(1000))
        child.store(path)
        execute(path, "" if counted else "drop table event_sequence")
        assert family.refresh(identity).children[0].snapshot.billed.own.prompt == total


def test_a_strict_session_goes_on_once_a_damaged_row_is_mended(path):
    log = OpenCode2()
    log.turn(usage(1000))
    session = Session(log.store(path), strict=True)
    change = "update session_message set time_updated = time_updated + 1, data = {} where type = 'user'"
    execute(path, change.format("'{' || data"))
    for _ in range(2):
        with pytest.raises(LogError, match=log.ids[0]):
            session.refresh()
    execute(path, change.format("substr(data, 2)"))
    assert session.refresh().gauge.last_prompt == 1000


def test_version_1_names_the_message_of_a_damaged_part(path):
    log = OpenCode1()
    damaged = log.user(7)
    log.turn(usage(1000))
    snapshot = open_log(source := log.store(path))
    (problem,) = snapshot.problems
    assert (damaged in problem.cause, "$.text" in problem.cause, problem.source) == (True, True, source)
    assert labels(snapshot) == ["go", "done"]


def test_version_2_reads_on_past_damaged_memory_files(path):
    log = OpenCode2()
    log.remember(AGENTS=7)
    log.turn(usage(1000))
    snapshot = open_log(source := log.store(path))
    (problem,) = snapshot.problems
    assert ("instructions" in problem.cause, problem.source) == (True, source)
    assert labels(snapshot) == ["go", "done"]


def test_version_1_reads_on_past_a_damaged_journal(path):
    log = OpenCode1()
    log.turn(usage(1000))
    log.rewind(log.turn(usage(2000)))
    source = log.store(path)
    with closing(connect(path)) as connection:
        (page,) = connection.execute("select rootpage from sqlite_master where name = 'event'").fetchone()
        (size,) = connection.execute("pragma page_size").fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    snapshot = open_log(source)
    assert [("is damaged" in one.cause, one.source) for one in snapshot.problems] == [(True, source)]
    assert (snapshot.gauge.last_prompt, snapshot.billed_in_full) == (1000, False)


def test_version_2_needs_only_its_sessions_and_messages(path):
    log = OpenCode2()
    log.turn(usage(1000))
    source = log.store(path)
    execute(path, "drop table session_part; drop table instruction_state; drop table instruction_blob")
    assert labels(open_log(source, strict=True)) == ["go", "done"]
