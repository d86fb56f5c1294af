"""Logs as people really have them, and how sessions are found."""

import json
import os
import zipfile
from pathlib import Path

import pytest

from meter_core import Family, Index, LogError, Meter, Session, Totals, open_log
from meter_core.agents.claude_code import home as claude_code
from meter_core.agents.dsh import home as dsh
from meter_core.fold.trace import metered
from tests.support import claude_code as claude, codex
from tests.support.dsh import DshLog, usage
from tests.support.family import dsh_family
from tests.support.generate import any_session
from tests.support.log import frame
from tui.cli.output.report_json import figures


def respelled(lines, **how):
    return b"".join(json.dumps(json.loads(line), **how).encode() + b"\n" for line in lines)


SAVED = {
    "one frame": lambda lines: frame(b"".join(lines)),
    "frames that split lines": lambda lines: b"".join(
        frame(half) for line in lines for half in (line[:9], line[9:])
    ),
    "skippable frames": lambda lines: b"\x50\x2a\x4d\x18\4\0\0\0abcd" + frame(b"".join(lines)),
    "crlf": lambda lines: b"".join(lines).replace(b"\n", b"\r\n"),
    "bom": lambda lines: b"\xef\xbb\xbf" + b"".join(lines),
    "bom, compressed": lambda lines: frame(b"\xef\xbb\xbf" + b"".join(lines)),
    "blank lines": lambda lines: b"\n \r\n" + b"\n".join(lines) + b"\n\t",
    "re-spaced": lambda lines: respelled(lines, separators=(" , ", " : ")),
    "key-sorted": lambda lines: respelled(lines, sort_keys=True),
    "no last newline": lambda lines: b"".join(lines)[:-1],
    "no last newline, compressed": lambda lines: frame(b"".join(lines)[:-1]),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("seed", [0, 4, 5, 6])
def test_a_log_gives_the_same_figures_however_it_was_saved(tmp_path, seed, saved):
    log = any_session(seed)
    path = tmp_path / "données 日志" / "copy (1).txt"
    path.parent.mkdir()
    path.write_bytes(SAVED[saved](log.lines()))
    snapshot = open_log(path, strict=True)
    assert (figures(metered(snapshot)), snapshot.billed) == (
        figures(metered(log.snapshot())),
        log.snapshot().billed,
    )


def test_windows_paths_in_the_header(tmp_path):
    log = DshLog(cwd="C:\\Users\\Zoë\\shop").opened()
    log.step(usage(300), result=9, file_path="C:\\Users\\Zoë\\shop\\cart.py")
    assert open_log(log.write(tmp_path / "log")).nodes[-1].parts[0].label == "read cart.py"


@pytest.mark.parametrize("unpacked", [False, True])
def test_an_export_with_its_children(tmp_path, unpacked):
    parent, *children = dsh_family()
    path = tmp_path / "export.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for child in children:
            archive.writestr(f"subagents/{child.id}/session.v4.jsonl", b"".join(child.lines()))
        archive.writestr("media/a.png", b"")
        archive.writestr("session.v4.jsonl", b"".join(parent.lines()))
        if unpacked:
            archive.extractall(path := tmp_path / "export")
    session = Session(path)
    snapshot = session.refresh()
    assert figures(metered(snapshot)) == figures(metered(parent.snapshot()))
    assert Family(session.source).refresh(snapshot.session).billed(snapshot) == Totals(63_000, 30)


def test_descendants_are_billed_once_each_and_a_users_fork_is_no_child(home):
    logs = dsh_family()
    paths = [log.write(log.path_in(home, f"--p{at}--")) for at, log in enumerate(logs)]
    session = Session(paths[0])
    family = Family(session.source)
    relatives = family.refresh(session.refresh().session)
    assert [(one.snapshot.session.id, one.depth) for one in relatives.children] == [
        ("child-a", 1),
        ("grandchild", 2),
        ("child-b", 1),
    ]
    assert relatives.billed(session.snapshot()) == Totals(63_000, 30)
    logs[1].step(usage(7))
    logs[1].write(paths[1])
    assert family.refresh(session.snapshot().session).billed(session.snapshot()) == Totals(63_007, 40)
    child = relatives.children[0]
    assert Family(child.source).refresh(child.snapshot.session).parent == session.source


@pytest.mark.parametrize(
    ("cwd", "name"),
    [
        ("/home/demo/shop", "--home-demo-shop--"),
        ("C:\\a b\\é🛒", "--C-a~0020b-~00E9~D83D~DED2--"),
        ("/" + "a" * 300, f"--{'a' * 251}--"),
    ],
)
def test_dshs_project_folder(cwd, name):
    assert dsh.project_folder(cwd) == name


def test_claude_codes_project_folder():
    assert claude_code.project_folder("/tmp/é🛒 v2.0") == "-tmp-----v2-0"


def saved(log, home, age, cwd):
    if isinstance(log, DshLog):
        path = log.path_in(home / ".dsh", dsh.project_folder(str(cwd)))
    elif isinstance(log, claude.ClaudeLog):
        log.user("go")
        path = log.path_in(home / ".claude", claude_code.project_folder(str(cwd)))
    else:
        path = log.path_in(home / ".codex")
    os.utime(log.write(path), (10**9 - age, 10**9 - age))
    return path


def test_the_newest_top_level_session_of_the_nearest_folder_across_agents(home):
    shop = home / "shop é"
    here = {"cwd": str(shop)}
    saved(DshLog(id="old", **here), home, 50, shop)
    saved(claude.ClaudeLog("claude", **here), home, 40, shop)
    newest = saved(codex.CodexLog(**here), home, 30, shop)
    saved(DshLog(id="child", parentSession="old", origin="subagent", **here), home, 1, shop)
    saved(DshLog(id="above", cwd=str(home)), home, 1, home)
    saved(DshLog(id="same spelling", cwd=str(shop).replace("/shop", "-shop")), home, 1, shop)
    assert Index().newest(shop / "src" / "deep").source.path == str(newest)
    assert [Index(agent).newest(shop).id for agent in ("dsh", "claude-code")] == ["old", "claude"]
    assert Index().newest(home / "other").id == "above"
    assert Index().newest(Path("/")) is None


def test_a_session_by_the_start_of_its_id(home):
    first, _ = (saved(DshLog(id=id), home, 0, "/a") for id in ("session-9ce4", "session-9cf0"))
    assert (
        Index().find("9ce").path
        == Index().find("session-9ce").path
        == Index().find(first.parent).path
        == str(first)
    )
    with pytest.raises(LogError, match=r"2 sessions: session-9ce4 .*session-9cf0"):
        Index().find("9c")
    with pytest.raises(LogError, match="no session"):
        Index().find("ff")


@pytest.mark.parametrize("blank", ["", "  "])
def test_a_blank_home_variable_means_the_default(home, monkeypatch, blank):
    monkeypatch.setenv("DSH_HOME", blank)
    assert Index().roots["dsh"] == home / ".dsh"


def test_the_highest_format_is_the_live_log_whatever_the_mtimes(home):
    old, new = DshLog(0).opened(), DshLog(4).opened()
    new.user("more")
    stale = saved(old, home, 0, "/a")
    live = Session(stale.parent)
    assert len(live.refresh().nodes) == 1
    current = saved(new, home, 999, "/a")
    (stale.parent / "session.v9.jsonl.tmp").touch()
    assert len(live.refresh().nodes) == 3
    assert Index().find(stale.parent).path == str(current)
    assert len(open_log(stale).nodes) == 1  # Named outright, the old file is what is meant.


@pytest.mark.parametrize(
    "options",
    [
        {"window": 0},
        {"window": -1},
        {"window": 1.5},
        {"window": True},
        {"window": "9"},
        {"compact_at": 1.5},
        {"assume_format": 9},
    ],
)
def test_bad_options_are_rejected(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        Meter(**options)


def test_unknown_options_are_rejected():
    with pytest.raises(TypeError, match="widow"):
        Meter(widow=5)


def test_two_meters_share_nothing():
    logs, meters = [any_session(4), any_session(11)], [Meter(), Meter()]
    for pair in zip(*(log.lines() for log in logs), strict=False):
        for meter, line in zip(meters, pair, strict=True):
            meter.feed(line)
    count = min(len(log.records) for log in logs)
    for log, meter in zip(logs, meters, strict=True):
        del log.records[count:]
        assert meter.snapshot() == log.snapshot(strict=False)


def test_following_yields_after_each_change(tmp_path):
    log = DshLog().opened()
    snapshots = Session(log.write(tmp_path / "log")).follow(0.001)
    assert next(snapshots).gauge.tokens == 118
    log.step(usage(500))
    log.write(tmp_path / "log")
    assert next(snapshots).gauge.tokens == 510
