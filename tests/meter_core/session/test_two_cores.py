"""A second process only ever saves time."""

import os
import sys
import threading
from random import Random

import pytest

from meter_core import LogError, Session, open_log
from meter_core.session import ahead, pipeline, session
from tests.support import claude_code
from tests.support.generate import claude_session
from tests.support.log import frame
from tests.support.sessions import codex_in_two_files

from .test_checkpoint import MAKERS, same

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks"),
    pytest.mark.filterwarnings("ignore:.*multi-threaded"),
]


@pytest.fixture(autouse=True)
def read_here(monkeypatch):
    """Even tiny logs are worth a fork here. Gains each line that this process reads."""
    lines, take = [], pipeline.Pipeline.take
    monkeypatch.setattr(session, "WORTH_A_FORK", 0)
    monkeypatch.setattr(threading, "active_count", lambda: 1)  # xdist has one of its own.
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})
    monkeypatch.setattr(
        pipeline.Pipeline, "take", lambda self, batch: (lines.extend(batch.lines), take(self, batch))
    )
    return lines


@pytest.fixture(autouse=True)
def leaves_no_process(monkeypatch):
    children, fork = [], os.fork
    monkeypatch.setattr(os, "fork", lambda: (children.append(pid := fork()), pid)[1])
    yield
    for child in children:
        with pytest.raises(ChildProcessError):
            os.waitpid(child, os.WNOHANG)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("maker", MAKERS)
def test_it_equals_an_ordinary_read_and_goes_on_from_there(tmp_path, read_here, maker, seed):
    path, lines = tmp_path / "log", MAKERS[maker](seed).lines()
    lines = list(map(frame, lines)) if seed % 2 else lines
    cut = Random(seed).randrange(3, len(lines))
    path.write_bytes(b"".join(lines[:cut]))
    live = Session(path, fork=True)
    first = live.refresh()
    assert not read_here and same(first, path)
    path.write_bytes(b"".join(lines))
    read_here.clear()
    last = live.refresh()
    assert len(read_here) == len(lines) - cut and same(last, path)


@pytest.mark.parametrize("seed", range(20))
def test_a_damaged_log_has_the_same_problems(tmp_path, seed):
    random, lines = Random(seed), MAKERS[list(MAKERS)[seed % 5]](seed).lines()
    for _ in range(3):
        at = random.randrange(3, len(lines))
        lines[at] = random.choice([b"", lines[at] * 2, lines[at][:40] + b"\n", lines[at][:-1], b"\xff\n"])
    (path := tmp_path / "log").write_bytes(b"".join(lines)[: random.choice([None, -9])])
    assert same(Session(path, fork=True).refresh(), path)


def test_a_strict_read_is_refused_in_the_same_words(tmp_path):
    lines, causes = claude_session(1).lines(), []
    (path := tmp_path / "log").write_bytes(b"".join([*lines[:9], b"{\n", *lines[9:]]))
    for fork in (True, False):
        with pytest.raises(LogError, match="line 10") as refusal:
            Session(path, strict=True, fork=fork).refresh()
        causes.append(str(refusal.value))
    assert causes[0] == causes[1]


def test_a_session_of_several_files(home, read_here):
    _, rollout = codex_in_two_files(home / ".codex")
    log = claude_code.ClaudeLog()
    log.turn(claude_code.usage(900))
    side = log.side_call(claude_code.usage(800))
    log.compact()
    side.write(claude_code.side_file(transcript := log.write(log.path_in(home / ".claude"))))
    for path, billed in ((rollout, 12_000), (transcript, 1700)):
        read_here.clear()
        snapshot = Session(path, fork=True).refresh()
        assert not read_here and snapshot.billed.own.prompt == billed and same(snapshot, path)


@pytest.mark.parametrize("mishap", ["no process", "dies at once", "dies at the end"])
def test_a_second_process_that_fails_costs_only_time(tmp_path, monkeypatch, read_here, mishap):
    def refuse():
        raise BlockingIOError

    if mishap == "no process":
        monkeypatch.setattr(os, "fork", refuse)
    elif mishap == "dies at once":
        monkeypatch.setattr(ahead, "_send", lambda *_: os._exit(1))
    else:
        monkeypatch.setattr("meter_core.session.freezing.freeze", lambda *_: os._exit(1))
    path = claude_session(1).write(tmp_path / "log")
    snapshot = Session(path, fork=True).refresh()
    assert read_here and same(snapshot, path)


def test_a_read_that_is_left_off_loses_nothing(tmp_path):
    path = claude_session(1, steps=300).write(tmp_path / "log")
    live = Session(path, fork=True)
    next(live.read())
    assert same(live.refresh(), path)


def test_a_session_can_be_dropped_while_a_later_one_is_being_read(tmp_path, monkeypatch):
    monkeypatch.setattr(ahead, "PIPE_BYTES", 4096)  # So that both processes are left waiting to write.
    path = claude_session(1, steps=300).write(tmp_path / "log")
    first, second = Session(path, fork=True), Session(path, fork=True)
    next(first.read())
    next(second.read())
    del first
    assert same(second.refresh(), path)


def test_a_read_that_was_not_the_last_after_all(tmp_path):
    log = claude_session(1)
    live = Session(path := log.write(tmp_path / "log"), fork=True)
    list(live.read(last=True))
    assert live.recognised and same(live.snapshot(), path)
    log.turn(claude_code.usage(900))
    log.write(path)
    assert same(live.refresh(), path)


def test_what_it_read_can_be_a_checkpoint(tmp_path, read_here):
    path = claude_session(1, steps=400).write(tmp_path / "log")
    open_log(path, fork=True, checkpoints=str(tmp_path / "cache"))
    snapshot = open_log(path, checkpoints=str(tmp_path / "cache"))
    assert not read_here and same(snapshot, path)


def test_it_forks_only_when_asked_and_never_beside_a_thread(tmp_path, monkeypatch):
    path = claude_session(1).write(tmp_path / "log")
    monkeypatch.setattr(os, "fork", lambda: pytest.fail("it forked"))
    assert Session(path).refresh().attempts
    monkeypatch.setattr(threading, "active_count", lambda: 2)
    assert Session(path, fork=True).refresh().attempts
