"""Finding OpenCode's databases, and the sessions in them."""

import os
from contextlib import closing

import pytest

from meter_core import Family, Index, Listing, LogError, Source, open_log
from tests.support.log import START
from tests.support.opencode import OpenCode1, OpenCode2, connect


@pytest.fixture
def path(home):
    return home / ".local/share/opencode/opencode.db"


@pytest.mark.parametrize(
    ("name", "id"), [("opencode.db", "ses_old"), ("copy.sqlite", "old"), ("backup", "ses_old")]
)
def test_a_path_with_an_id_names_that_session_and_not_the_newest(name, id, tmp_path):
    source = OpenCode2(id).store(tmp_path / name)
    OpenCode2("ses_new", time=START + 1).store(tmp_path / name)
    assert Index().find(f"{tmp_path / name}:{id}") == source


def test_a_database_with_no_session_says_so(path):
    connect(path).close()
    with pytest.raises(LogError, match="holds no session"):
        Index().find(path)


def test_a_database_that_cannot_be_read_is_listed_with_the_reason(path):
    with closing(connect(path)) as connection:
        connection.execute("create table session_v3 (id)")
    os.utime(path, (START // 1000, START // 1000))
    (listing,) = Index().listings()
    source, size = Source(str(path), ""), path.stat().st_size
    assert listing == Listing("opencode", "opencode.db", source, START, size, listing.error)
    assert "layout" in listing.error


def test_a_chosen_database_that_is_missing_hides_the_usual_one(path, monkeypatch):
    OpenCode2().store(path)
    monkeypatch.setenv("OPENCODE_DB", "other.db")
    assert (Index().listings(), Index("opencode").shelves()) == ([], [str(path.parent)])


def test_a_new_session_shows_in_the_folder_the_database_or_its_log(path):
    OpenCode2().store(path)
    assert Index("opencode").shelves() == [str(path.parent), str(path), f"{path}-wal"]


@pytest.mark.parametrize("version", [OpenCode1, OpenCode2])
def test_a_listing_grows_with_its_session_and_outlives_it(version, path):
    log, index = version(), Index()
    log.store(path)
    (before,) = index.listings()
    log.user()
    log.set(title="Cart")
    log.store(path)
    after = index.again(before)
    assert (after.source, after.modified, after.size > before.size) == (before.source, log.time, True)
    path.unlink()
    assert index.again(after) == after


def test_version_2s_fork_knows_its_parent_and_is_not_its_child(path):
    parent, fork = OpenCode2().store(path), OpenCode2("ses_b", fork_session_id="ses_a").store(path)
    assert Family(fork).refresh(open_log(fork).session).parent == parent
    assert Family(parent).refresh(open_log(parent).session).children == ()
