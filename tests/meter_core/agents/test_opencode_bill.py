"""What OpenCode was billed for requests that have no row."""

from contextlib import closing

import pytest

from meter_core import Session, Totals, open_log
from meter_core.agents.opencode import journal
from tests.support.log import START
from tests.support.opencode import OpenCode1, OpenCode2, connect, usage

BOTH = pytest.mark.parametrize("version", [OpenCode1, OpenCode2])
BORN = START + 60_000


@pytest.fixture
def path(tmp_path):
    return tmp_path / "opencode.db"


def side_calls(snapshot):
    return [(row.purpose, row.prompt) for row in snapshot.attempts if row.kind == "side"]


def forked(version):
    log = version(time_created=BORN)
    log.copying = True
    log.turn(usage(1000))
    return log


@pytest.mark.parametrize("page", [1, 2, 3, 256])
def test_version_1_bills_each_rewound_request_once_however_long_its_journal(page, path, monkeypatch):
    monkeypatch.setattr(journal, "PAGE", page)
    log = OpenCode1()
    log.turn(usage(1000))
    log.model = "other"
    first = log.turn(usage(2000))
    log.turn(usage(3000))
    log.rewind(first)
    log.rewind(log.turn(usage(4000)))
    failed = log.user()
    log.refuse(400)
    log.rewind(failed)
    source = log.store(path)
    with closing(connect(path)) as connection, connection:
        connection.execute("insert into event values ('ses_a', 999, 'message.removed.1', '{')")
    snapshot = open_log(source, strict=True)
    assert side_calls(snapshot) == [("rewound", 2000), ("rewound", 3000), ("rewound", 4000)]
    assert [row.model for row in snapshot.attempts] == ["claude-sonnet-4-6", "other", "other", "other"]


@BOTH
def test_a_turn_that_came_and_went_between_two_looks_is_billed(version, path):
    log = version()
    log.turn(usage(1000))
    session = Session(log.store(path), strict=True)
    session.refresh()
    log.rewind(log.turn(usage(2000)))
    log.store(path)
    assert session.refresh().billed.own == Totals(3000, 20)


@BOTH
def test_a_fork_pays_for_its_own_rewound_turns_but_not_for_rewound_copies(version):
    log = forked(version)
    copy = log.turn(usage(2000))
    log.copying, log.time = False, BORN
    log.turn(usage(4000))
    log.rewind(copy)
    billed = log.snapshot().billed
    assert (billed.own.prompt, billed.inherited.prompt) == (4000, 1000)


@BOTH
def test_a_fork_that_is_read_while_it_copies_pays_for_none_of_it(version, path):
    log = forked(version)
    session = Session(log.store(path), strict=True)
    session.refresh()
    log.turn(usage(2000))
    log.store(path)
    billed = session.refresh().billed
    assert (billed.own.prompt, billed.inherited.prompt) == (0, 3000)


def test_version_2_has_a_row_for_each_rise_of_its_sums_beyond_its_messages(path):
    log = OpenCode2()
    log.user()
    log.request()
    log.finish(usage(1000, read=300, write=200), cost=0.5)
    log.bill(usage(0, 0), usd=0.5)
    session = Session(log.store(path), strict=True)
    for size in (10, 20, 30):
        log.bill(usage(size, 1, read=2 * size, write=3 * size), usd=size / 80)
        log.store(path)
        snapshot = session.refresh()
    assert side_calls(snapshot) == [("unlisted", 60), ("unlisted", 120), ("unlisted", 180)]
    assert [row.usage.usd for row in snapshot.attempts] == [0.5, 0.125, 0.25, 0.375]
    assert snapshot.billed.own == Totals(1060, 13, 420, 380)


def test_version_2_takes_back_an_unlisted_row_whose_message_gets_its_usage_later(path):
    log = OpenCode2()
    log.turn(usage(1000))
    log.add("compaction", status="running")
    log.bill(usage(900))
    session = Session(log.store(path), strict=True)
    assert side_calls(session.refresh()) == [("unlisted", 900)]
    log.update(status="completed", summary="the gist", tokens=usage(900))
    log.store(path)
    snapshot = session.refresh()
    assert (side_calls(snapshot), snapshot.billed.own) == ([], Totals(1900, 20))


def test_version_2s_sums_may_be_short_of_its_messages(path):
    log = OpenCode2()
    log.user()
    log.request()
    log.finish()
    log.update(tokens=usage(1000))
    assert open_log(log.store(path)).billed.own == Totals(1000, 10)


def test_an_upgraded_session_leaves_the_old_journal_alone(path):
    old, log = OpenCode1(), OpenCode2()
    old.rewind(old.turn(usage(2000)))
    old.store(path)
    log.turn(usage(1000))
    assert open_log(log.store(path)).billed.own == Totals(1000, 10)
