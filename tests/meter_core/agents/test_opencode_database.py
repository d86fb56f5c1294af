"""Following OpenCode's database while it is written, and leaving it as it was."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from hypothesis import given, settings, strategies as st

from meter_core import Index, LogError, Session, Source, audit, open_log, read_text
from meter_core.agents.opencode import sessions, stream
from meter_core.sources import database
from tests.support.generate import opencode_session
from tests.support.opencode import OpenCode1, OpenCode2, connect, usage
from tests.support.terminal import run

BOTH = pytest.mark.parametrize("version", [OpenCode1, OpenCode2])
HOLDER = """
import sqlite3, sys
connection = sqlite3.connect(sys.argv[1])
connection.executescript("pragma journal_mode = delete; begin exclusive; delete from session_v2")
input("held\\n")
"""


class Live:
    """A client that stays open, and a session that follows it write by write."""

    def __init__(self, log, path):
        self.log, self.connection, self.reads = log, connect(path), 0
        log.create(self.connection)
        log.commit(self.connection, 1)
        self.session = Session(Source(str(path), log.id), strict=True)
        self.session.hooks.on_start = self._started

    def _started(self):
        self.reads += 1

    def steps(self):
        while self.log.writes:
            self.log.commit(self.connection, 1)
            yield self.session.refresh()

    def catch_up(self):
        return list(self.steps())[-1]


@pytest.fixture
def path(home, monkeypatch):
    monkeypatch.setattr(database, "PATIENCE_SECONDS", 0.02)
    return home / ".local/share/opencode/opencode.db"


def files(path):
    return {one.name: one.read_bytes() for one in path.parent.iterdir()}


def answered(version):
    log = version()
    log.turn(usage(1000))
    return log


def figures(snapshot):
    """All but the rows of what only version 2's sums have, which come when they are noticed."""
    rows = [row for row in snapshot.attempts if row.purpose != "unlisted"]
    return (
        snapshot.revision,
        snapshot.gauge,
        snapshot.nodes,
        snapshot.billed.own,
        snapshot.activity.state,
        rows,
    )


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from([1, 2]))
def test_after_every_write_it_equals_a_fresh_read(tmp_path_factory, seed, version):
    live = Live(opencode_session(seed, version, steps=6), tmp_path_factory.mktemp("live") / "opencode.db")
    with closing(live.connection):
        for snapshot in live.steps():
            assert figures(snapshot) == figures(open_log(live.session.source))
        assert audit(snapshot).carried_tokens == snapshot.billed.own.prompt
        for part in snapshot.nodes.parts():
            assert part.kind != "user" or read_text(part).startswith(part.label)


@BOTH
def test_ordinary_work_is_never_read_twice(version, path):
    live = Live(log := version(), path)
    for turn in range(25):
        log.user()
        log.request()
        log.block("reasoning", "hm")
        log.cut()
        log.call("bash", command="ls")
        log.result("a.py")
        log.finish(usage(1000 + turn))
        log.set(title=f"Title {turn}")
        log.answer(usage(2000 + turn))
    snapshot = live.catch_up()
    assert (live.reads, snapshot.session.title, len(snapshot.attempts)) == (1, "Title 24", 75)
    assert snapshot == open_log(live.session.source, strict=True)


def test_a_back_off_is_seen_live_and_moves_no_seq(path):
    live = Live(log := OpenCode2(), path)
    log.user()
    log.request()
    log.back_off(2000)
    activity = live.catch_up().activity
    assert (activity.state, activity.until) == ("backoff", log.time + 2000)
    log.try_again()
    log.block("text", "done")
    log.finish(usage(1000))
    snapshot, fresh = live.catch_up(), open_log(live.session.source)
    assert [(row.attempt, row.failure and row.failure.status) for row in snapshot.attempts] == [
        (1, 429),
        (2, None),
    ]
    assert (live.reads, snapshot.nodes, snapshot.gauge) == (1, fresh.nodes, fresh.gauge)


def test_a_prompt_that_waits_behind_a_reply_comes_after_it(path):
    live = Live(log := OpenCode1(), path)
    log.user("first")
    log.request()
    log.user("queued")
    assert [part.label for part in live.catch_up().nodes.parts()] == ["first"]
    log.block("text", "done")
    log.finish(usage(1000))
    assert ([part.label for part in live.catch_up().nodes.parts()], live.reads) == (
        ["first", "done", "queued"],
        1,
    )


@BOTH
def test_a_revert_that_is_undone_brings_the_turn_back(version, path):
    live = Live(log := answered(version), path)
    log.revert(log.turn(usage(2000)))
    assert live.catch_up().gauge.tokens == 1010
    log.revert(None)
    assert live.catch_up().gauge.tokens == 2010


def test_a_change_far_back_is_found_once_writes_pause(path, monkeypatch):
    live = Live(log := OpenCode1(), path)
    log.user()
    first = log.step(usage(1000), "text")
    for step in range(1200):
        log.step(usage(1100 + step), "text")
    log.commit(live.connection)
    live.session.refresh()
    log.prune(first)
    assert not live.catch_up().moments
    monkeypatch.setattr(stream, "PAUSE_SECONDS", 0)
    assert [len(live.session.refresh().moments) for _ in range(3)][-1] == 1


@BOTH
@pytest.mark.parametrize("state", ["closed", "copied", "crashed", "bad log"])
def test_reading_changes_no_file_and_makes_none(version, state, path, tmp_path):
    live = Live(log := answered(version), tmp_path / "opencode.db")
    log.commit(live.connection)
    if state in ("closed", "bad log"):
        live.connection.close()
    path.parent.mkdir(parents=True)
    for end in {"copied": ("", "-wal"), "crashed": ("", "-wal", "-shm")}.get(state, ("",)):
        shutil.copyfile(f"{tmp_path}/opencode.db{end}", f"{path}{end}")
    if state == "bad log":
        path.with_name("opencode.db-wal").write_bytes(b"\x37\x7f\x06\x82" + bytes(range(256)) * 40)
    before = files(path)
    assert open_log("ses_a").gauge.last_prompt == 1000
    assert files(path) == before


def test_a_read_that_is_left_off_holds_up_no_checkpoint_and_no_exit(path):
    live = Live(log := OpenCode2(), path)
    for turn in range(100):
        log.turn(usage(1000 + turn))
    log.commit(live.connection)
    reading = live.session.read()
    assert 0 < next(done for done in reading if done) < 1
    assert live.connection.execute("pragma wal_checkpoint(truncate)").fetchone() == (0, 0, 0)
    live.connection.close()
    assert (list(reading)[-1] > 0.9, live.session.snapshot().gauge.last_prompt) == (True, 1099)
    assert list(files(path)) == ["opencode.db"]


def test_no_query_can_reach_the_credentials(path):
    OpenCode2().store(path)
    with pytest.raises(LogError, match="prohibited"):
        sessions.read(str(path), lambda db: db.execute("select value from credential"))


def test_a_locked_database_says_so_and_loses_nothing(path):
    session = Session(answered(OpenCode2).store(path))
    before = session.refresh()
    command = [sys.executable, "-uc", HOLDER, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(LogError, match="is locked by another program"):
            session.refresh()
        assert session.snapshot() == before
        holder.communicate(b"\n")
    assert session.refresh() == before


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda data: b"hello" * 999, "is damaged"),
        (lambda data: data[: len(data) // 3], "is damaged"),
        ("alter table session_v2 rename to session_v3", "layout that this version of ctxtop does not know"),
        (
            "alter table session_message rename data to body",
            "layout that this version of ctxtop does not know",
        ),
    ],
)
def test_a_database_that_cannot_be_read_says_why(path, home, harm, message):
    log = OpenCode2(cwd=str(home))
    log.turn(usage(1000))
    log.store(path)
    if callable(harm):
        path.write_bytes(harm(path.read_bytes()))
    else:
        with closing(sqlite3.connect(path)) as connection:
            connection.execute(harm)
    for arguments in (["report", "ses_a"], ["report", path], ["report"]):
        done = run(*arguments, cwd=home)
        assert done.returncode and message in done.stderr and done.stderr.count("\n") == 1
    assert message in run("sessions", "--json").stdout


@BOTH
def test_a_damaged_row_is_named_and_takes_no_other_with_it(version, path):
    log = answered(version)
    log.turn(usage(2000))
    source = log.store(path)
    with closing(connect(path)) as connection, connection:
        table = "message" if version is OpenCode1 else "session_message"
        connection.execute(f"update {table} set data = '{{\"time\": ' where id = ?", (log.ids[1],))
    snapshot = open_log(source)
    assert [log.ids[1] in str(problem) for problem in snapshot.problems] == [True]
    assert snapshot.gauge.last_prompt == 2000


def test_damage_to_the_file_loses_nothing_that_was_read_and_is_forgotten_once_mended(path):
    log = OpenCode2()
    for turn in range(200):
        log.turn(usage(1000 + turn), f"turn {turn} " + "x" * 500)
    session = Session(source := log.store(path))
    before, whole = session.refresh(), path.read_bytes()
    page = whole.rindex(b"turn 199") // 4096 * 4096
    path.write_bytes(whole[:page] + b"\xff" * 4096 + whole[page + 4096 :])
    for snapshot in (session.refresh(), session.refresh(), open_log(source)):
        assert ["is damaged" in str(problem) for problem in snapshot.problems] == [True]
        assert snapshot.gauge.last_prompt > 1100
    assert session.snapshot().gauge == before.gauge
    path.write_bytes(whole)
    assert session.refresh() == before


def test_a_session_that_is_deleted_says_so(path):
    live = Live(answered(OpenCode2), path)
    live.catch_up()
    listing = Index().listings()[0]
    live.connection.executescript("delete from session_v2")
    with pytest.raises(LogError, match="has no session ses_a"):
        live.session.refresh()
    assert (live.session.snapshot().gauge.last_prompt, Index().identity(listing)) == (1000, None)
