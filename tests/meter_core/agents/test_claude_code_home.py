"""Finding Claude Code's sessions, their children, and the parents of old forks."""

import os
from pathlib import Path

import pytest

from meter_core import Family, Index, LogError, Session, Source, Totals, open_log
from meter_core.agents.agent import agent_named
from tests.support.claude_code import ClaudeLog, usage
from tests.support.log import START

TREE, TREE_PROJECT = "/srv/shop/.claude/worktrees/tax", "-srv-shop--claude-worktrees-tax"


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "elsewhere"))
    return tmp_path / "elsewhere"


def started(**about):
    log = ClaudeLog(current=False, **about)
    log.turn(usage(1000))
    return log


def saved(root, project="-srv-shop", **about):
    log = started(**about)
    return log.write(log.path_in(root, project))


def ids(*folders):
    return sorted(one.id for one in Index("claude-code").listings(folders or None))


def test_a_folder_lists_its_own_sessions_and_its_worktrees_but_only_the_home_lists_children(root):
    saved(root, id="top")
    saved(root, id="top", agent="a1")
    saved(root, TREE_PROJECT, id="tree", cwd=TREE)
    saved(root, "-srv-blog", id="other", cwd="/srv/blog")
    assert (ids("/srv/shop"), ids(TREE)) == (["top", "tree"], ["tree"])
    assert ids() == ["a1", "other", "top", "tree"]
    assert ids("/srv/\udcff") == []  # A name that is not UTF-8.


def test_a_listing_has_the_files_time_in_milliseconds(root):
    os.utime(saved(root), ns=(0, START * 10**6 + 999_999))
    assert [one.modified for one in Index("claude-code").listings()] == [START]


def test_the_case_of_a_drive_letter_makes_no_other_folder(root):
    saved(root, "c--Shop", cwd="c:\\Shop")
    index = Index("claude-code")
    assert index.newest(Path("C:\\Shop"), parents=False).id == "claude-1"
    saved(root, "e--Shop", id="misfiled", cwd="d:\\Shop")
    assert index.newest(Path("E:\\Shop"), parents=False) is None
    saved(root, "-srv-shop", id="lower")
    assert index.newest(Path("/srv/Shop"), parents=False) is None


def test_a_sessions_folder_stands_for_its_log(root):
    path = saved(root)
    saved(root, agent="a1")
    assert Index().find(path.with_suffix("")) == Source(str(path))


def test_children_are_found_at_any_depth_and_their_folders_are_watched(root):
    path, child = saved(root), started(agent="a1")
    below = path.with_suffix("") / "subagents"
    child.write(below / "workflows" / "run" / "agent-a1.jsonl").with_suffix(".meta.json").write_text("{}")
    children = Family(Source(str(path))).refresh(open_log(path).session).children
    assert [(one.snapshot.session.id, one.title) for one in children] == [("a1", "go")]
    watched = {path.parent, below, below / "workflows", below / "workflows" / "run"}
    assert set(map(Path, agent_named("claude-code").home.family_shelves(Source(str(path))))) == watched


def test_the_folders_that_a_new_session_would_change_are_watched(root):
    own = saved(root).parent
    saved(root, "-srv-blog", cwd="/srv/blog")
    assert set(map(Path, Index("claude-code").shelves(["/srv/shop"]))) == {own.parent, own}


def test_a_session_that_is_moved_is_followed_and_belongs_to_its_last_folder(root):
    log = started()
    session = Session(path := log.write(log.path_in(root)))
    session.refresh()
    for folder in ("/srv/blog", TREE, None):
        log.add("relocated", relocatedCwd=folder)
    log.turn(usage(2000))
    moved = log.path_in(root, TREE_PROJECT)
    moved.parent.mkdir()
    log.write(path.rename(moved))
    assert (session.refresh().gauge.tokens, session.live_source) == (2010, Source(str(moved)))
    assert Index().newest(Path(TREE), parents=False).source == Source(str(moved))


def test_a_log_that_is_nowhere_any_more_cannot_be_read(root):
    session = Session(path := saved(root))
    session.refresh()
    path.unlink()
    with pytest.raises(LogError):
        session.refresh()


def test_a_log_that_was_only_filed_elsewhere_keeps_its_folder(root):
    saved(root, TREE_PROJECT)
    index = Index("claude-code")
    assert [index.moved_to(one) for one in index.listings()] == [None]


def test_a_log_that_is_still_there_is_not_taken_for_its_namesake(root):
    paths = [saved(root, project) for project in ("-srv-shop", "-srv-blog")]
    for session, path in zip(map(Session, paths), paths, strict=True):
        session.refresh()
        assert session.live_source == Source(str(path))


def forked(parent, id):
    fork = ClaudeLog(id, current=False)
    fork.records = [record | {"sessionId": id} for record in parent.records if "uuid" in record]
    fork.time, fork.last, fork.count = parent.time + 5000, parent.last, 50
    return fork


def inherited(folder, *logs):
    paths = [log.write(folder / f"{log.id}.jsonl") for log in logs]
    return [open_log(path).billed.inherited.total for path in paths]


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_of_two_twins_the_parent_is_the_one_that_went_on_first(tmp_path, names):
    parent = started(id=names[0])
    fork = forked(parent, names[1])
    parent.turn(usage(1100))
    fork.turn(usage(1200))
    assert inherited(tmp_path, parent, fork) == [0, 1010]


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_but_a_surer_sign_is_that_a_fork_does_not_copy_the_clients_notes(tmp_path, names):
    parent = ClaudeLog(names[0], current=False)
    parent.records.append({"type": "file-history-snapshot", "messageId": "a"})
    parent.turn(usage(1000))
    fork = forked(parent, names[1])
    fork.answer(usage(1200))
    parent.time += 9000
    parent.turn(usage(1100))
    assert inherited(tmp_path, parent, fork) == [0, 1010]


def test_a_fork_counts_its_copies_in_its_own_lines_whatever_damage_its_parent_has(tmp_path):
    parent = started(id="a")
    fork = forked(parent, "b")
    parent.turn(usage(1100))
    fork.answer(usage(1200))
    path = parent.write(tmp_path / "a.jsonl")
    path.write_bytes(path.read_bytes().replace(b"\n", b"\njunk\n"))
    (path := fork.write(tmp_path / "b.jsonl")).write_bytes(path.read_bytes().replace(b"\n", b"\n \n", 1))
    billed = open_log(path).billed
    assert (billed.inherited, billed.own) == (Totals(1000, 10), Totals(1200, 10))


def test_a_child_that_replays_its_parent_counts_the_copies_in_its_own_lines(root):
    parent = ClaudeLog(current=False)
    parent.turn(usage(1000))
    parent.records[:0] = [{"type": "file-history-snapshot", "messageId": "a"}] * 2
    parent.write(parent.path_in(root))
    child = started(agent="aside_question-1")
    child.turn(usage(1200))
    assert open_log(child.write(child.path_in(root))).billed.own == Totals(1200, 10)


@pytest.mark.parametrize("agent", [None, "a1"])
def test_a_log_with_no_twin_inherits_nothing(root, agent):
    log = ClaudeLog(current=False, agent=agent)
    log.answer(usage(1000))
    assert open_log(log.write(log.path_in(root))).billed.own == Totals(1000, 10)


def test_an_old_forks_own_replies_start_when_its_prompt_was_queued():
    parent = started()
    fork = forked(parent, "fork")
    copies, fork.records = fork.records, []
    fork.add("queue-operation", content="on")
    fork.records += copies
    fork.time -= 100
    fork.answer(usage(1200))
    fork.time -= 9000  # A clock that goes back makes no more copies.
    fork.turn(usage(1300))
    fork.turn(usage(1400))
    assert [one.inherited for one in fork.snapshot().attempts] == [True, False, False, False]
