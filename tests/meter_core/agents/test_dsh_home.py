"""Finding dsh's logs: the live one of a session, new sessions, and relatives in a home or an export."""

import os
from itertools import count
from pathlib import Path

import pytest

from meter_core import Family, Index, Session, Source, open_log
from meter_core.sources import survey
from tests.support.dsh import DshLog


def aged(root):
    for path in (root, *root.rglob("*")):
        os.utime(path, (1, 1))


def child(id, parent="session-1"):
    return DshLog(id=id, parentSession=parent, origin="subagent")


@pytest.mark.parametrize(("cwd", "project"), [("/", "--root--"), ("/Xcode/a b", "--Xcode-a~0020b--")])
def test_a_folders_session_is_found_under_dshs_spelling_of_it(home, cwd, project):
    log = DshLog(cwd=cwd)
    path = log.write(log.path_in(home / ".dsh", project))
    assert Index("dsh").newest(Path(cwd)).source.path == str(path)


@pytest.mark.parametrize(
    ("stale", "live"),
    [
        ("session.jsonl.zstd", "session.v1.jsonl"),
        ("session.v9.jsonl", "session.v10.jsonl"),
        ("session.jsonl", "session.jsonl.zstd"),
        ("session.v4.jsonl", "session.v4.jsonl.zstd"),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_the_live_log_has_the_highest_format_and_is_no_decompressed_copy(home, stale, live, order):
    for name in (stale, live)[::order]:
        DshLog().write(home / name)
    assert Index().find(home).path == str(home / live)


def test_a_move_from_format_0_to_1_is_followed_and_keeps_the_logs_home(home):
    root, old, new = home / ("elsewhere" * 4), DshLog(0), DshLog(1)
    live = Session(old.write(old.path_in(root)))
    assert live.refresh().gauge.tokens == 0
    new.user({"type": "file", "attachment": {"attachmentId": "id", "name": "a", "bytes": 1}})
    path = new.write(new.path_in(root))
    assert live.refresh().gauge.tokens == new.snapshot(home=str(root)).gauge.tokens
    assert live.live_source.path == str(path)


@pytest.mark.parametrize("folders", [None, ["/srv/shop"]])
@pytest.mark.parametrize("project", ["--srv-shop--", "--srv-other--"])
def test_a_new_session_changes_a_watched_folder_be_it_the_projects_first_or_not(home, project, folders):
    (home / ".dsh/sessions" / project).mkdir(parents=True)
    aged(home)
    shelves, log = Index("dsh").shelves(folders), DshLog()
    log.write(log.path_in(home / ".dsh"))
    assert any(Path(one).stat().st_mtime > 1 for one in shelves)


@pytest.mark.parametrize(
    ("own", "childs"),
    [("sessions/--a--/top", "sessions/--b--"), ("export", "export/subagents"), ("copied/top", "copied")],
)
def test_a_new_child_is_found_where_listings_are_too_costly_to_repeat(home, monkeypatch, own, childs):
    monkeypatch.setattr(survey, "thread_time", count().__next__)
    monkeypatch.setattr(survey, "monotonic", lambda: 0)
    top = DshLog().write(home / own / "session.v4.jsonl")
    (home / childs).mkdir(exist_ok=True)
    aged(home)
    family, identity = Family(Source(str(top))), open_log(top).session
    assert family.refresh(identity).children == ()
    path = child("a").write(home / childs / "a/session.v4.jsonl")
    assert [one.source.path for one in family.refresh(identity).children] == [str(path)]


def test_in_an_unpacked_export_each_log_finds_its_parent_and_descendants(home):
    top = DshLog().write(home / "export/session.v4.jsonl")
    a = child("a").write(home / "export/subagents/a/session.v4.jsonl")
    b = child("b", "a").write(home / "export/subagents/b/session.v4.jsonl")
    for path, parent, descendants in ((top, None, [a, b]), (a, top, [b]), (b, a, [])):
        found = Family(Source(str(path))).refresh(open_log(path).session)
        assert found.parent == (parent and Source(str(parent)))
        assert [Path(one.source.path) for one in found.children] == descendants
