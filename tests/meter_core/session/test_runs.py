"""Decompressing on another core only ever saves time."""

import threading
from random import Random

import pytest

from meter_core import Session, open_log
from meter_core.sources import runs, worker
from tests.support.generate import dsh_session
from tests.support.log import frame


@pytest.fixture
def taken(monkeypatch):
    """Runs are short here. Gains the text of each."""
    texts, decompressed = [], runs.decompressed
    monkeypatch.setattr(runs, "RUN", 4000)
    monkeypatch.setattr(
        runs, "decompressed", lambda *given: (texts.append(run[1]) or run for run in decompressed(*given))
    )
    return texts


@pytest.mark.parametrize("trouble", ["none", "a flipped bit", "junk", "a torn end", "too much text"])
@pytest.mark.parametrize("seed", range(3))
def test_it_equals_a_read_of_one_frame_at_a_time(tmp_path, monkeypatch, taken, seed, trouble):
    frames = list(map(frame, dsh_session(seed, steps=40).lines()))
    at = Random(seed).randrange(50, len(frames) - 50)
    if trouble == "a torn end":
        frames[-1] = frames[-1][:-5]
    elif trouble != "none":
        frames[at] = {
            "a flipped bit": frames[at][:-1] + bytes([frames[at][-1] ^ 1]),
            "junk": b"junk" + frames[at],
            "too much text": frame(b" " * worker.ROOM + b"\n") + frames[at],
        }[trouble]
    (path := tmp_path / "log").write_bytes(b"".join(frames))
    quick = open_log(path)
    assert len(taken) > 5 and bool(quick.problem_count) == (trouble in ("a flipped bit", "junk"))
    monkeypatch.setattr(runs, "RUN", 1 << 30)
    assert quick == open_log(path)


def test_its_thread_ends_with_a_read_that_is_left_off(tmp_path):
    random, log, before = Random(1), dsh_session(1), set(threading.enumerate())
    for _ in range(300):
        log.user(random.randbytes(5000).hex())
    (path := tmp_path / "log").write_bytes(b"".join(map(frame, log.lines())))
    session = Session(path)
    next(done for done in session.read() if done)
    (thread,) = set(threading.enumerate()) - before
    del session
    assert not thread.is_alive()
