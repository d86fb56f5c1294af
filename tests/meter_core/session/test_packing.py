"""Packing history only ever saves memory."""

from random import Random

import pytest

from meter_core import Auditor, Contents, Session, Till, audit, open_log
from meter_core.model import pickling, rows
from tests.meter_core.insights import test_following as following
from tests.support.generate import claude_session
from tests.support.sessions import steady

from .test_checkpoint import MAKERS, same

STORIES = (following.shrinking, following.dropping_reasoning, following.summarising, following.pruning)
LOGS = {
    **{story.__name__: story for story in STORIES},
    **{
        f"{name}, {seed}": lambda make=make, seed=seed: make(seed)
        for name, make in MAKERS.items()
        for seed in range(4)
    },
}


@pytest.fixture(autouse=True)
def unpacked(monkeypatch):
    """Even the newest history is packed here, in tiny chunks. Gains each chunk that is unpacked."""
    chunks, unpack = [], pickling.unpacked
    monkeypatch.setattr(rows, "CHUNK", 3)
    monkeypatch.setattr(rows, "UNPACKED", 0)
    monkeypatch.setattr(pickling, "unpacked", lambda data: (chunks.append(data), unpack(data))[1])
    return chunks


def packed_at_each_line(log, path):
    path.touch()
    session = Session(path)
    for line in log.lines():
        with path.open("ab") as file:
            file.write(line)
        snapshot = session.refresh()
        session.pack()
        yield snapshot


def bill(found):
    return [(one.label, one.carried_tokens, list(one.items)) for one in found.sources], found.findings


@pytest.mark.parametrize("name", LOGS)
def test_a_session_and_its_audit_are_the_same_packed(tmp_path, unpacked, name):
    auditor, plain_auditor, plain = Auditor(packs=True), Auditor(), None
    for snapshot in packed_at_each_line(LOGS[name](), path := tmp_path / "log"):
        plain = plain or Session(path)
        assert bill(auditor.audit(snapshot)) == bill(plain_auditor.audit(plain.refresh()))
    assert same(snapshot, path) and unpacked


@pytest.mark.parametrize("name", LOGS)
def test_a_packed_past_is_the_same_in_any_order(tmp_path, name):
    *_, snapshot = packed_at_each_line(LOGS[name](), path := tmp_path / "log")
    plain, contents = open_log(path), Contents()
    for index in Random(1).choices(range(len(plain.attempts)), k=20):
        gauge = plain.attempts[index].gauge
        assert following.listed(contents.show(snapshot.nodes.at(gauge.seq), gauge)) == following.listed(
            Contents().show(plain.nodes.at(gauge.seq), gauge)
        )


def test_prices_and_the_audit_leave_most_of_history_packed(tmp_path, monkeypatch, unpacked):
    monkeypatch.setattr(rows, "CHUNK", 128)
    session = Session(steady(128 * 10).write(tmp_path / "log"))
    snapshot = session.refresh()
    session.pack()
    assert list(Till().runs(snapshot.attempts)) and audit(snapshot).sources
    unpacked.clear()
    assert len(list(snapshot.attempts)) == 1280 and len(unpacked) > 5


def test_what_has_been_looked_at_is_not_unpacked_again(tmp_path, unpacked):
    *_, snapshot = packed_at_each_line(claude_session(1), tmp_path / "log")
    first = list(snapshot.attempts)
    unpacked.clear()
    assert list(snapshot.attempts) == first and not unpacked


def test_rows_that_take_the_place_of_packed_ones_are_packed_too(unpacked):
    builder = rows.RowsBuilder()
    builder.extend(range(10))
    builder.pack()
    for _ in range(7):
        builder.pop()
    builder.extend(range(20, 27))
    builder.pack()
    unpacked.clear()
    assert list(builder.view().passing(3, 10)) == list(range(20, 27)) and len(unpacked) == 2
