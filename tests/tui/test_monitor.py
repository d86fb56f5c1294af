"""Open all day: the monitor, alerts, and following the session that is at work."""

import os
import sys
from pathlib import Path
from threading import Event, Timer

import pytest

from meter_core import Family, Index, Session, Source
from meter_core.agents.claude_code.home import project_folder
from meter_core.sources import survey
from tests.support import claude_code, codex, pi
from tests.support.app import app_for, drive, pressing, settled, shows, text_of, until
from tests.support.dsh import DshLog, call, usage
from tests.support.log import START
from tests.support.terminal import Terminal
from tests.tui.test_app import _silent_mount, advance, in_folder, session
from tui.alerts.conditions import Alert, Conditions
from tui.alerts.delivery import facts, notification
from tui.live import changes
from tui.live.figures import figures_of
from tui.settings import Alerts

EVERY = Alerts(within=20_000, compacted=True, finished=True, failed=True, silent=60)


def test_each_alert_is_raised_once_when_it_comes_about():
    log, conditions = DshLog().opened(), Conditions(EVERY, START)

    def raised(later=1000):
        figures = figures_of(log.snapshot(compact_at=370_000))
        first, again = (conditions.raised(Source("log"), figures, log.time + later) for _ in range(2))
        assert again == []
        return [alert.kind for alert in first]

    result = log.step(usage(340_000), result=100)
    assert raised() == []
    log.step(usage(351_000))
    assert raised() == ["within"]
    log.summary(result, result, 100)
    log.step(usage(5000))
    assert raised() == ["compacted"]
    log.start_step()
    log.reply([call("c", "bash", command="rm -r build")], usage(5100))
    assert (raised(59_000), raised(61_000)) == ([], ["silent"])
    log.end_step()
    log.end_turn()
    assert raised() == ["finished"]
    log.start_turn()
    log.end_turn("error")
    assert raised() == ["failed"]
    assert (
        Conditions(EVERY, log.time + 1).raised(Source("log"), figures_of(log.snapshot()), log.time + 1) == []
    )


@pytest.mark.parametrize(
    ("environment", "start", "end"),
    [
        ({}, "\x1b]9;ctxtop: ", "\x07"),
        ({"VTE_VERSION": "1"}, "\x1b]777;notify;ctxtop;", "\x07"),
        ({"TMUX": "x"}, "\x1bPtmux;\x1b\x1b]9;ctxtop: ", "\x07\x1b\\"),
    ],
)
def test_a_notification_holds_log_text_only_as_text(environment, start, end):
    log = session()
    log.add("session/title", {"title": "a;\x07\x1b]52;c\x9c"})
    sent = notification(Alert("failed", "failed", Source("log"), figures_of(log.snapshot())), environment)
    assert sent == start + "a,\ufffd\ufffd]52,c\ufffd: failed" + end


def test_the_monitor_alerts_for_a_session_that_is_not_selected(home, tmp_path):
    (busy, busy_path), (other, other_path), (old, old_path) = (in_folder(home, id) for id in ("a", "b", "c"))
    other.add("session/title", {"title": "$(touch pwned); b"})
    old.time -= 60_000
    old.end_turn()
    for log, path in ((busy, busy_path), (other, other_path), (old, old_path)):
        log.write(path)
    script = (
        "import os,sys; open(sys.argv[1],'a').write(os.environ['CTXTOP_ALERT']+os.environ['CTXTOP_TITLE'])"
    )
    command = (sys.executable, "-c", script, str(told := tmp_path / "told"))
    app = app_for(None, other.time, everything=True, alerts=Alerts(finished=True, command=command))

    async def watch(pilot):
        await shows(pilot, "2 at work")
        rows = text_of(app).splitlines()
        assert "title of a" in rows[3] and "waiting" in rows[3] and "idle" in rows[5]
        await pilot.press("escape", "enter")
        await shows(pilot, "title of a ·")
        other.time += 1000
        other.end_turn()
        other.write(other_path)
        await shows(pilot, "b: finished its turn")
        await until(pilot, lambda: told.exists() and told.read_text() == "finished$(touch pwned); b")
        await pilot.press("s")
        await shows(pilot, "1 at work")

    drive(app, watch)
    assert not Path("pwned").exists()


def test_an_alert_reaches_the_terminal(home):
    log = session()
    path = log.write(log.path_in(home / ".dsh"))
    with Terminal("--all", "--alert", "50", env={"TMUX": ""}) as terminal:
        terminal.shows("33k")
        advance(log, path, 60_000)
        terminal.written("\x07\x1b]9;ctxtop: /srv/shop: 60% of the window is in use\x07")


def test_a_one_shot_run_gives_the_pane_back(home):
    (mine, path), (shot, shot_path) = in_folder(home, "a"), in_folder(home, "b")
    mine.end_turn()
    shot.end_turn()

    async def script(pilot):
        await settled(pilot)
        await until(pilot, lambda: pilot.app.main.selection._folder._seen is not None)
        shot.write(shot_path)
        await shows(pilot, "title of b")
        before = path.stat()
        mine.start_turn()
        advance(mine, path, 7000)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))  # As for an open file on Windows.
        await shows(pilot, "title of a")

    drive(app_for(mine.write(path), mine.time, cwd=home), script)


def test_a_session_that_enters_a_worktree_is_followed_and_found_from_the_root(home):
    log, tree = claude_code.ClaudeLog(cwd=str(home)), f"{home}/.claude/worktrees/feat"
    log.turn(claude_code.usage(1000))
    path = log.write(log.path_in(home / ".claude", project_folder(str(home))))
    live = Session(path)
    live.refresh()
    (moved := log.path_in(home / ".claude", project_folder(tree))).parent.mkdir()
    path.rename(moved)
    log.add("relocated", relocatedCwd=tree)
    log.cwd = tree
    log.turn(claude_code.usage(2000))
    log.write(moved)
    child = claude_code.ClaudeLog(agent="a1")
    child.turn(claude_code.usage(50))
    child.write(child.path_in(home / ".claude", project_folder(tree)))
    assert live.refresh().gauge.tokens == 2010
    assert len(Family(Source(str(path))).refresh(live.snapshot().session).children) == 1
    assert Index().newest(home, parents=False).source.path == str(moved)
    assert Index().newest(Path(tree), parents=False).source.path == str(moved)


@pytest.mark.parametrize("make", [DshLog, claude_code.ClaudeLog, codex.CodexLog])
def test_a_drive_letter_has_no_case(home, make):
    log = make(cwd="c:\\shop")
    if make is claude_code.ClaudeLog:
        log.user("go")
        path = log.path_in(home / ".claude", "c--shop")
    else:
        path = log.path_in(home / ".dsh", "--c-shop--") if make is DshLog else log.path_in(home / ".codex")
    log.write(path)
    assert Index().newest(Path("C:\\shop")).source.path == str(path)


def test_a_costly_listing_is_made_again_only_when_a_folder_changes(tmp_path, monkeypatch):
    clock = {"wall": 100.0, "cpu": 0.0}
    monkeypatch.setattr(survey, "monotonic", lambda: clock["wall"])
    monkeypatch.setattr(survey, "thread_time", lambda: clock["cpu"])
    watching, due = survey.Survey(), []
    os.utime(tmp_path, (4, 4))
    for tick in range(40):
        if tick == 20:
            os.utime(tmp_path, (5, 5))
        if watching.due():
            due.append(tick)
            with watching.taking([str(tmp_path)]):
                clock["cpu"] += 0.1
        clock["wall"] += 0.5
    assert due == [0, 20, 21, 22, 26]


def test_a_write_ends_the_wait_with_no_event_and_no_timer(tmp_path, monkeypatch):
    """As under WSL, or on macOS for a file that stays open."""
    monkeypatch.setattr(changes, "RustNotify", _silent_mount)
    monkeypatch.setattr(changes, "TIMER_MS", 0)
    (path := tmp_path / "log").touch()
    deadline = Timer(30, (stop := Event()).set)
    deadline.start()
    looks = changes.changes(lambda: path, stop)
    next(looks)
    path.write_text("more")
    next(looks)
    deadline.cancel()
    assert not stop.is_set()


def test_a_session_that_stopped_long_ago_is_not_busy(tmp_path):
    log = session()
    log.start_step()
    log.reply([call("c", "bash", command="make")], usage(2000))

    async def script(pilot):
        await pressing("3")(pilot)
        assert "silent 199d, last in bash" in text_of(pilot.app) and "running" not in text_of(pilot.app)

    drive(app_for(log.write(tmp_path / "log"), log.time + 199 * 86_400_000), script)


def test_a_failure_that_is_retried_raises_nothing():
    log, conditions = pi.PiLog(), Conditions(EVERY, START)

    def raised(later):
        return [
            one.kind for one in conditions.raised(Source("log"), figures_of(log.snapshot()), log.time + later)
        ]

    log.user()
    log.reply(pi.usage(1000))
    assert raised(1000) == ["finished"]
    log.user()
    failed = log.fail("529 overloaded")
    assert raised(5) == []
    log.edit(failed, None)
    assert raised(1000) == []
    log.reply(pi.usage(1100))
    assert raised(1000) == ["finished"]


def test_the_command_gets_paths_as_they_are():
    path = "/srv/sk-Dashboard2/log"
    assert (
        facts(Alert("failed", "failed", Source(path), figures_of(session().snapshot())))["CTXTOP_LOG"] == path
    )


def test_the_next_session_in_the_worktree_is_followed_from_the_root(home):
    tree = f"{home}/.claude/worktrees/feat"
    first, second = claude_code.ClaudeLog(cwd=str(home)), claude_code.ClaudeLog("next", cwd=tree)
    first.turn(claude_code.usage(1000), "the first")
    first.add("relocated", relocatedCwd=tree)
    first.write(first.path_in(home / ".claude", project_folder(tree)))
    second.turn(claude_code.usage(2000), "after clearing")

    async def script(pilot):
        await shows(pilot, "the first")
        second.write(second.path_in(home / ".claude", project_folder(tree)))
        await shows(pilot, "after clearing")

    drive(app_for(None, first.time, cwd=home), script)
