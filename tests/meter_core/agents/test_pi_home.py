"""Finding Pi's sessions, and a fork's parent."""

import json

import pytest

from meter_core import Family, Index, Source, open_log
from tests.support.pi import PiLog


@pytest.fixture
def root(home):
    return home / ".pi/agent"


def stored(root, id="pi1", **header):
    log = PiLog(id, **header)
    return log.write(log.path_in(root))


def ids():
    return sorted(one.id for one in Index().listings())


def test_an_id_is_all_that_follows_the_time_in_a_files_name(root):
    stored(root, "my_own_id")
    assert ids() == ["my_own_id"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_chosen_folder_is_listed_beside_the_usual_ones(encoding, root, home, monkeypatch):
    stored(root)
    PiLog("pi2").write(home / "kept/0_pi2.jsonl")
    (root / "settings.json").write_text(json.dumps({"sessionDir": "kept"}), encoding)
    monkeypatch.chdir(home)
    assert ids() == ["pi1", "pi2"]


@pytest.mark.parametrize("setting", [None, "", 7, "a\0b"])
def test_a_setting_that_names_no_folder_is_ignored(setting, root):
    path = stored(root)
    (root / "settings.json").write_text(json.dumps({"sessionDir": setting}))
    assert Index("pi").shelves() == [str(root / "sessions"), str(path.parent)]


@pytest.mark.parametrize(
    ("named", "found"),
    [("C:\\my_files\\{}", True), ("/my_files/{}", True), ("/a\0b/{}", False), (None, False)],
)
def test_a_fork_finds_a_parent_that_moved_with_it(named, found, root):
    parent = stored(root)
    fork = Source(str(stored(root, "pi2", parentSession=named and named.format(parent.name))))
    assert Family(fork).refresh(open_log(fork).session).parent == (Source(str(parent)) if found else None)
