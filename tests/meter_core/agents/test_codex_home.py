"""Finding Codex's rollouts: new ones, copies, and a session's relatives."""

import json
import os
from datetime import date
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

from meter_core import Family, Index, Session, Source, Totals, identify, open_log
from meter_core.agents.codex import rollouts
from meter_core.sources import survey
from tests.support.codex import CodexLog, usage
from tests.support.log import START, frame

TODAY = "sessions/2026/05/04"
DAYS = [f"sessions/2027/01/0{day}" for day in range(1, 8)]


@pytest.fixture
def root(home, monkeypatch):
    """A home so costly to list that only a change to a watched folder has it listed again."""
    monkeypatch.setattr(rollouts, "date", SimpleNamespace(today=lambda: date(2026, 5, 4)))
    monkeypatch.setattr(survey, "thread_time", count().__next__)
    monkeypatch.setattr(survey, "monotonic", lambda: 0)
    for folder in (TODAY, *DAYS, "archived_sessions", "copied"):
        (home / ".codex" / folder).mkdir(parents=True)
    return home / ".codex"


def aged(root):
    for path in (root, *root.rglob("*")):
        os.utime(path, (1, 1))


def written(folder, tokens=1000, suffix="", **meta):
    log = CodexLog(**meta)
    log.turn(usage(tokens))
    return log.write(folder / (log.name + suffix))


def spawned_by(path):
    return {"subagent": {"thread_spawn": {"parent_thread_id": identify(Source(str(path))).id}}}


def relatives(path):
    return Family(Source(str(path))).refresh(open_log(path).session)


@pytest.mark.parametrize(
    "folder",
    [
        TODAY,
        *DAYS[-3:],
        "sessions/2027/01/08",
        "sessions/2027/02/01",
        "sessions/2028/01/01",
        "archived_sessions",
    ],
)
def test_a_new_rollout_changes_a_watched_folder_and_is_listed_at_once(root, folder):
    index = Index("codex")
    aged(root)
    shelves = index.shelves()
    assert index.listings() == []
    path = written(root / folder)
    assert any(Path(one).stat().st_mtime > 1 for one in shelves)
    assert [one.source.path for one in index.listings()] == [str(path)]


@pytest.mark.parametrize(("own", "childs"), [(DAYS[0], TODAY), ("copied", "copied")])
def test_a_new_child_is_found_on_a_later_day_or_beside_a_copy(root, own, childs):
    parent = written(root / own)
    aged(root)
    family, identity = Family(Source(str(parent))), open_log(parent).session
    assert family.refresh(identity).children == ()
    child = written(root / childs, time=START + 1, source=spawned_by(parent))
    assert [one.source.path for one in family.refresh(identity).children] == [str(child)]


def test_a_rollout_that_is_new_or_has_moved_is_read_however_old_the_listing(root):
    aged(root)
    assert Index("codex").listings() == []
    live = Session(path := written(root / TODAY))
    assert live.refresh().gauge.tokens == 1010
    moved = path.rename(root / "archived_sessions" / path.name)
    assert (live.refresh().gauge.tokens, live.live_source.path) == (1010, str(moved))


@pytest.mark.parametrize("suffix", ["", ".zst"])
@pytest.mark.parametrize("named_by", ["source", "parent_thread_id", "forked_from_id", "a user's fork"])
def test_a_child_and_the_parent_that_a_user_started_find_each_other(home, named_by, suffix):
    parent = written(home / TODAY, source="cli")
    id = open_log(parent).session.id
    meta = {
        "source": {"source": spawned_by(parent)},
        "a user's fork": {"source": "cli", "forked_from_id": id},
    }.get(named_by, {"source": {"subagent": "review"}, named_by: id})
    child = written(home / DAYS[0], suffix=suffix, time=START + 1, **meta)
    assert relatives(child).parent.path == str(parent)
    delegated = [] if named_by == "a user's fork" else [str(child)]
    assert [one.source.path for one in relatives(parent).children] == delegated


@pytest.mark.parametrize("form", ["sorted keys", "compressed, with bytes like a line's end"])
def test_a_child_finds_its_parent_however_it_is_saved(home, form):
    parent = written(home / TODAY, source="cli")
    log = CodexLog(time=START + 1, source=spawned_by(parent))
    if form == "sorted keys":
        path = parent.with_name(log.name)
        path.write_text("".join(json.dumps(one, sort_keys=True) + "\n" for one in log.records))
    else:
        skipped = b'"source":"cli","cwd":"/other"}\n'
        path = parent.with_name(log.name + ".zst")
        path.write_bytes(b"P*M\x18" + len(skipped).to_bytes(4, "little") + skipped + frame(log.lines()[0]))
    assert relatives(path).parent.path == str(parent)
    assert [one.source.path for one in relatives(parent).children] == [str(path)]


@pytest.mark.parametrize("form", ["plain", "compressed", "with no instructions"])
def test_a_folders_session_is_found_whatever_its_opening_shows(home, form):
    log = CodexLog()
    if form == "with no instructions":
        del log.records[0]["payload"]["base_instructions"]
    path = log.write(home / ".codex" / TODAY / (log.name + ".zst" * (form == "compressed")))
    written(path.parent, cwd="/srv/other", time=START + 1)
    assert Index("codex").newest(Path("/srv/shop")).source.path == str(path)


@pytest.mark.parametrize(
    ("turns", "archived_turns", "suffix", "chosen"),
    [(1, 2, "", "archived"), (2, 1, "", "live"), (1, 1, "", "live"), (40, 0, ".zst", "archived")],
)
def test_of_two_copies_the_plain_comes_first_then_the_longer_then_the_one_not_archived(
    home, turns, archived_turns, suffix, chosen
):
    paths = {}
    for name, folder, length in (("live", TODAY, turns), ("archived", "archived_sessions", archived_turns)):
        log = CodexLog()
        for _ in range(length):
            log.turn(usage(1000))
        paths[name] = log.write(home / ".codex" / folder / (log.name + suffix * (name == "live")))
    assert Index().find(log.id).path == str(paths[chosen])
    if not suffix:  # One that is named outright is read as it is.
        assert [len(open_log(path).attempts) for path in paths.values()] == [turns, archived_turns]


def test_a_compressed_copy_or_a_broken_link_is_no_second_file_of_the_session(home):
    path = written(home / TODAY)
    (packed := path.with_name(path.name + ".zst")).write_bytes(frame(path.read_bytes()))
    (home / "archived_sessions").mkdir()
    (home / "archived_sessions" / path.name).symlink_to(home / "gone")
    snapshot = open_log(packed, strict=True)
    assert (snapshot.billed.own, len(snapshot.turns)) == (Totals(1000, 10), 1)
