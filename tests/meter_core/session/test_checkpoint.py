"""A checkpoint only ever saves time."""

import os
import pickle
import sqlite3
import struct
from contextlib import closing
from itertools import chain
from random import Random

import pytest

from meter_core import Model, Prices, Search, Session, Source, audit, open_log, search
from meter_core.agents.opencode import page
from meter_core.model import rows
from meter_core.session import checkpoint, pipeline, tally
from meter_core.session.freezing import thaw
from meter_core.sources import cache, lines as framing
from tests.support import claude_code, opencode
from tests.support.generate import claude_session, codex_session, dsh_session, opencode_session, pi_session
from tests.support.log import frame
from tests.support.provider import AGENTS, Script
from tests.support.sessions import codex_in_two_files

MAKERS = {
    **{f"dsh {version}": lambda seed, version=version: dsh_session(seed, version) for version in (0, 4)},
    "claude-code": claude_session,
    "codex": codex_session,
    "pi": pi_session,
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Even tiny logs are stored here, and their history in several chunks."""
    monkeypatch.setattr(checkpoint, "LEAST_BYTES", 0)
    monkeypatch.setattr(checkpoint, "WORTH_SAVING", 1)
    monkeypatch.setattr(rows, "CHUNK", 3)
    monkeypatch.setattr(page, "PAGE", 3)
    monkeypatch.setattr(framing.Lines.__init__, "__defaults__", (1500,))  # The size of a batch.
    return tmp_path / "cache"


@pytest.fixture
def folded(monkeypatch):
    """Gains each record that is folded."""
    entries, apply = [], tally.apply
    monkeypatch.setattr(tally, "apply", lambda state, entry: (entries.append(entry), apply(state, entry)))
    return entries


def read(path, folder, at=None, **options):
    session = Session(path, checkpoints=str(folder), **options)
    if at is not None:
        session.hooks.end = at + 1
    list(session.read())
    list(session.saving(least=0))
    return session.snapshot()


def same(snapshot, path, **options):
    fresh = open_log(path, **options)
    answers = [
        (
            [getattr(one, name) for name in one.__struct_fields__ if name not in ("options", "rules")],
            [one.nodes.at(row.gauge.seq).parts() for row in one.attempts],
            [(source.label, source.carried_tokens, source.usd) for source in audit(one).sources],
        )
        for one in (snapshot, fresh)
    ]
    return answers[0] == answers[1]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("maker", MAKERS)
def test_stopping_at_any_record_and_going_on_equals_one_read(tmp_path, folder, folded, maker, seed):
    path, lines, spared = tmp_path / "log", MAKERS[maker](seed).lines(), 0
    for count, line in enumerate(lines):
        with path.open("ab") as file:
            file.write(frame(line) if seed == 1 else line)
        folded.clear()
        snapshot = read(path, folder)
        spared += len(folded) < count
        assert count % 4 or same(snapshot, path), count
    assert same(snapshot, path) and spared > len(lines) * 0.8


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("version", [1, 2])
def test_stopping_at_any_write_to_a_database_and_going_on_equals_one_read(
    tmp_path, folder, folded, version, seed
):
    log, source, spared = (
        opencode_session(seed, version, steps=12),
        Source(str(tmp_path / "a.db"), "ses_a"),
        [],
    )
    with closing(opencode.connect(tmp_path / "a.db")) as connection:
        log.create(connection)
        while log.writes:
            log.commit(connection, 1)
            folded.clear()
            snapshot, resumed = read(source, folder), len(folded)
            assert same(snapshot, source), len(log.writes)
            spared.append(len(folded) > 2 * resumed)
    assert sum(spared) > len(spared) / 2


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("maker", [*MAKERS, "opencode 1", "opencode 2"])
def test_reading_up_to_any_seq_in_any_order_equals_a_fresh_read(tmp_path, folder, folded, maker, seed):
    if maker in MAKERS:
        (path := tmp_path / "log").write_bytes(
            b"".join(map(frame if seed == 1 else bytes, MAKERS[maker](seed).lines()))
        )
    else:
        path = opencode_session(seed, int(maker[-1]), steps=16).store(tmp_path / "a.db")
    last, spared = read(path, folder).revision, 0
    for at in [*Random(seed).choices(range(last), k=16), last + 5, last + 5]:
        folded.clear()
        snapshot, resumed = read(path, folder, at), len(folded)
        assert same(snapshot, path, at=at), at
        spared += len(folded) > 2 * resumed
    assert spared or maker == "dsh 0"  # That holds text while a reply streams, and cannot be stored then.


@pytest.mark.parametrize("maker", ["dsh 4", "codex", "pi"])
def test_a_read_up_to_a_time_goes_on_only_from_one_that_is_not_later(tmp_path, folder, folded, maker):
    def until(time, **options):
        session = Session(path, **options)
        session.hooks.until = time
        folded.clear()
        list(session.read())
        return session.snapshot(), len(folded)

    path, lines = tmp_path / "log", MAKERS[maker](2).lines()
    path.write_bytes(b"".join(lines[: len(lines) * 2 // 3]))
    stored = read(path, folder).activity.since
    path.write_bytes(b"".join(lines))
    for time, is_spared in ((stored - 1, False), (stored + 500, True), (stored + 10**9, True)):
        (resumed, few), (fresh, all_) = until(time, checkpoints=str(folder)), until(time)
        assert (resumed.revision, resumed.gauge, resumed.attempts) == (
            fresh.revision,
            fresh.gauge,
            fresh.attempts,
        )
        assert (few < all_) == is_spared


@pytest.mark.parametrize("maker", MAKERS)
def test_a_search_reads_the_text_again_but_folds_only_what_is_new(tmp_path, folder, folded, maker):
    path, lines = tmp_path / "log", MAKERS[maker](4).lines()
    path.write_bytes(b"".join(lines[:-9]))
    first = Search("a", path, checkpoints=str(folder))
    assert first.refresh() == search("a", path) != []
    for end in (-6, -3, None):
        path.write_bytes(b"".join(lines[:end]))
        read(path, folder)
    folded.clear()
    again = Search("a", path, checkpoints=str(folder))
    hits = again.refresh()
    assert not folded and hits == search("a", path)
    path.write_bytes(b"".join(lines[:-20]))
    assert again.refresh() == search("a", path)


@pytest.mark.parametrize("maker", MAKERS)
def test_a_trace_goes_on_from_one_of_its_own(tmp_path, folder, folded, maker):
    def traced(**options):
        session = Session(path, **options)
        session.hooks.traced = True
        list(chain(session.read(), session.saving(least=0)))
        return list(session.trace)

    path, lines = tmp_path / "log", MAKERS[maker](5).lines()
    for end in (*range(9, len(lines), 7), None):
        path.write_bytes(b"".join(lines[:end]))
        read(path, folder)
        assert traced(checkpoints=str(folder)) == traced() != []
    folded.clear()
    assert traced(checkpoints=str(folder)) and not folded


def test_a_search_that_went_on_from_one_follows_the_log(tmp_path, folder):
    log = claude_code.ClaudeLog()
    log.turn(claude_code.usage(900), "needle one")
    read(path := log.write(tmp_path / "log"), folder)
    found = Search("needle", path, checkpoints=str(folder))
    assert len(found.refresh()) == 1
    log.turn(claude_code.usage(950), "needle two")
    log.write(path)
    assert [str(hit.excerpt) for hit in found.refresh()] == ["needle one", "needle two"]


def in_a_database(tmp_path, version):
    log = version()
    for step in range(9):
        log.turn(opencode.usage(7000 + step), f"ask {step}")
    return log, log.store(tmp_path / "a.db")


def change(source, *statements):
    with closing(sqlite3.connect(source.path)) as connection, connection:
        for statement in statements:
            assert connection.execute(statement).rowcount


@pytest.mark.parametrize(
    ("version", "statement"),
    [
        (opencode.OpenCode1, "update part set data = replace(data, '7002', '9999')"),
        (opencode.OpenCode1, "update part set data = replace(data, 'ask 1', 'ASK 1')"),
        (opencode.OpenCode1, "update message set data = replace(data, 'sonnet', 'haikus')"),
        (opencode.OpenCode1, "delete from part where data like '%ask 2%'"),
        (opencode.OpenCode1, "update session set directory = '/srv/other'"),
        (opencode.OpenCode2, "update session_message set data = replace(data, '7002', '9999')"),
        (opencode.OpenCode2, "delete from session_message where data like '%ask 2%'"),
        (opencode.OpenCode2, "update session_v2 set time_created = time_created + 1500"),
    ],
)
def test_a_change_to_any_row_that_was_folded_is_seen(tmp_path, folder, version, statement):
    _, source = in_a_database(tmp_path, version)
    before = read(source, folder)
    change(source, statement)
    assert same(read(source, folder), source) and not same(before, source)


def test_the_diffs_that_a_prompt_is_given_later_do_not_spoil_it(tmp_path, folder, folded):
    _, source = in_a_database(tmp_path, opencode.OpenCode1)
    read(source, folder)
    whole = len(folded)
    diffs = """json_set(data, '$.summary', json('{"diffs": []}'))"""
    change(source, f"update message set data = {diffs} where json_extract(data, '$.role') = 'user'")
    folded.clear()
    read(source, folder)
    assert len(folded) < whole / 3


def test_a_message_that_was_left_behind_is_open_again_once_the_later_work_has_gone(tmp_path, folder):
    log = opencode.OpenCode2()
    log.user()
    log.request()
    log.user("after the crash")
    log.request()
    source = log.store(tmp_path / "a.db")
    read(source, folder)
    change(source, "delete from session_message where id > '" + log.ids[2] + "'")
    assert same(snapshot := read(source, folder), source) and snapshot.attempts[-1].outcome == "running"


def test_it_goes_with_a_session_that_is_deleted_from_its_database(tmp_path, folder):
    _, source = in_a_database(tmp_path, opencode.OpenCode2)
    read(source, folder)
    checkpoint.sweep(str(folder))
    assert list(folder.iterdir())
    change(source, "delete from session_v2")
    checkpoint.sweep(str(folder))
    assert not list(folder.iterdir())


@pytest.mark.parametrize("seed", range(8))
def test_stopping_at_any_byte(tmp_path, folder, seed):
    path, data = tmp_path / "log", b"".join(MAKERS[list(MAKERS)[seed % 5]](seed).lines())
    for end in [*sorted(Random(seed).sample(range(1500, len(data)), 6)), len(data) - 1, len(data)]:
        path.write_bytes(data[:end])
        assert same(read(path, folder), path)


def test_a_change_to_any_byte_that_was_folded_is_seen(tmp_path, folder):
    log = claude_code.ClaudeLog()
    for step in range(60):
        log.turn(claude_code.usage(7000 + step), "word" * 2000)
    path = log.write(tmp_path / "log")
    for count in (7003, 7031, 7059):
        read(path, folder)
        before = path.stat()
        path.write_bytes(path.read_bytes().replace(b":%d," % count, b":9999,"))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert same(read(path, folder), path)
    path.write_bytes(b"".join(log.lines()[:9]))
    assert same(read(path, folder), path)


def test_a_sessions_other_files_are_proved_too(home, folder, folded):
    old, new = codex_in_two_files(home / ".codex")
    read(new, folder)
    folded.clear()
    assert read(new, folder).billed.own.prompt == 12_000 and not folded
    old.write_bytes(old.read_bytes().replace(b"5000", b"5001"))
    assert read(new, folder).billed.own.prompt == 12_001

    log = claude_code.ClaudeLog()
    log.turn(claude_code.usage(900))
    side = log.side_call(claude_code.usage(800))
    log.compact()
    path = log.write(log.path_in(home / ".claude"))
    assert read(path, folder).billed.own.prompt == 900
    side.write(claude_code.side_file(path))
    assert same(read(path, folder), path) and read(path, folder).billed.own.prompt == 1700


def test_other_options_or_other_code_do_not_use_it(tmp_path, folder, folded, monkeypatch):
    path = claude_session(1).write(tmp_path / "log")
    read(path, folder)
    models = {"*": Model(5000, prices=Prices(1, 2))}
    for _ in range(2):
        assert same(read(path, folder, models=models), path, models=models)
    folded.clear()
    monkeypatch.setattr(cache, "_code_version", lambda: 1)
    read(path, folder)
    assert folded


@pytest.mark.parametrize("damage", ["empty", "cut", "flipped", "foreign", "folder"])
def test_a_damaged_one_costs_only_time(tmp_path, folder, damage):
    other = claude_session(2).write(tmp_path / "other")
    read(other, folder)
    (foreign,) = folder.iterdir()
    path = claude_session(1).write(tmp_path / "log")
    read(path, folder)
    (file,) = set(folder.iterdir()) - {foreign}
    data = file.read_bytes()
    file.unlink()
    if damage == "folder":
        file.mkdir()
    else:
        flipped = data[:-99] + bytes([data[-99] ^ 1]) + data[-98:]
        file.write_bytes(
            {"empty": b"", "cut": data[:-9], "flipped": flipped, "foreign": foreign.read_bytes()}[damage]
        )
    assert same(read(path, folder), path)


def test_a_folder_that_cannot_be_written_costs_only_time(tmp_path, folder):
    folder.write_text("a file is in the way")
    path = claude_session(1).write(tmp_path / "log")
    assert same(read(path, folder), path)


@pytest.mark.parametrize("called", [os.mkdir, open_log, cache.Cache])
def test_loading_runs_no_code(tmp_path, folder, monkeypatch, called):
    class Planted:
        def __reduce__(self):
            return called, (str(tmp_path / "ran"),)

    data = pickle.dumps(Planted())
    with pytest.raises(pickle.UnpicklingError, match="no part of a fold"):
        thaw(memoryview(struct.pack("<Q", len(data)) + data), "dsh", pipeline.Pipeline({}, tally.Tally({})))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("agent", AGENTS)
def test_it_is_private_and_holds_only_labels(tmp_path, folder, agent):
    script, text = Script(agent), "lead " * 90 + "BEYOND THE LABEL"
    script.ask(text)
    script.call(text, "bash", command=text)
    script.answer(text)
    script.summarise(text)
    script.ask(text)
    if "opencode" in agent:
        script.ask(text)
        script.answer(text)
        path = script.log.store(tmp_path / "opencode.db")
    else:
        path = script.log.write(tmp_path / "log")
        with path.open("a") as file:
            file.write('{"unfinished": "BEYOND THE LABEL')
    read(path, folder)
    (file,) = folder.iterdir()
    assert not any(text in file.read_bytes() for text in (b"BEYOND", b"s" * 100, b"d" * 100))
    assert (folder.stat().st_mode & 0o777, file.stat().st_mode & 0o777) == (0o700, 0o600)


def test_it_goes_with_its_log_and_the_folder_is_bounded(tmp_path, folder, monkeypatch):
    paths = [claude_session(seed).write(tmp_path / str(seed)) for seed in range(6)]
    for path in paths[:2]:
        read(path, folder)
    paths[0].unlink()
    cache.Cache(folder).sweep()
    (file,) = folder.iterdir()
    monkeypatch.setattr(cache, "MOST_BYTES", most := 3 * file.stat().st_size)
    for path in paths[2:]:
        read(path, folder)
    assert 0 < sum(one.stat().st_size for one in folder.iterdir()) <= most


def test_the_library_stores_nothing_unless_asked(tmp_path, home):
    open_log(claude_session(1, steps=600).write(tmp_path / "log"))
    assert list(home.iterdir()) == []
