"""What the app does as files change and keys are pressed."""

import gc
import os
import shutil
import threading
import zipfile
from itertools import islice

import pytest
from rich.cells import cell_len
from watchfiles._rust_notify import RustNotify

from meter_core import Index, Session
from meter_core.agents.dsh.home import project_folder
from meter_core.fold.state import State
from tests.support import claude_code
from tests.support.app import app_for, drive, pressing, settled, shows, text_of, until
from tests.support.dsh import DshLog, call, text, tool, usage
from tests.support.family import dsh_family
from tests.support.provider import Script
from tui.app import Ctxtop
from tui.live import changes
from tui.live.setup import Setup
from tui.screens.sessions import Sessions
from tui.settings import Alerts
from tui.widgets.panel import Panel

HOSTILE = "[/x][@click=app.quit]é购🛒👩‍💻\x1b]52;c;eA==\x07\x1b[2J\x9b1m\u202e\u2028\t\ud83d"


def session(steps=1, **header):
    log = DshLog(**header).opened(100_000)
    for step in range(steps):
        log.step(usage(1000 + step))
    return log


def advance(log, path, tokens):
    log.step(usage(tokens - 10))
    log.write(path)
    return f"{tokens:,} of"


def test_the_table_follows_the_tail_until_the_user_scrolls_away(tmp_path):
    log = session(40)
    path = log.write(tmp_path / "log")

    async def script(pilot):
        await shows(pilot, "▌1.40")
        await shows(pilot, advance(log, path, 2000))
        assert "▌1.41" in text_of(pilot.app)
        await pilot.press("up")
        await shows(pilot, advance(log, path, 3000))
        assert "▌1.40" in text_of(pilot.app) and "1.42" not in text_of(pilot.app)
        await pilot.press("G")
        await shows(pilot, advance(log, path, 4000))
        assert "▌1.43" in text_of(pilot.app)

    drive(app_for(path, log.time), script)


def test_freezing_holds_the_screen_while_reading_goes_on(tmp_path):
    log = session()
    path = log.write(tmp_path / "log")

    async def script(pilot):
        await pressing("space")(pilot)
        figure = advance(log, path, 2000)
        await settled(pilot)
        assert "FROZEN" in text_of(pilot.app) and figure not in text_of(pilot.app)
        await pilot.press("space")
        assert figure in text_of(pilot.app)

    drive(app_for(path, log.time), script)


def test_time_travel_shows_each_requests_window_and_comes_back(tmp_path):
    log = session(3)

    async def script(pilot):
        await settled(pilot)
        for key, figure in (
            ("t", "1,011"),
            ("up", "1,010"),
            ("[", "~118"),
            ("]", "1,010"),
            ("escape", "1,012"),
        ):
            await pilot.press(key)
            await shows(pilot, f"{figure} of")
            assert ("PAST" in text_of(pilot.app)) is (key != "escape")

    drive(app_for(log.write(tmp_path / "log"), log.time), script)


def test_the_mouse_picks_tabs_and_rows(tmp_path):
    log = session(3)

    async def script(pilot):
        await settled(pilot)
        await pilot.click("TableView", offset=(5, 1))
        assert "▌1.1" in text_of(pilot.app)
        await pilot.click("#top", offset=(14, 8))
        assert "largest first" in text_of(pilot.app)

    drive(app_for(log.write(tmp_path / "log"), log.time), script)


def test_the_alert_rings_once_for_each_crossing(tmp_path):
    log = session()
    path = log.write(tmp_path / "log")
    app, rings = app_for(path, log.time, alerts=Alerts(occupancy=50)), []
    app.bell = lambda: rings.append(None)

    async def script(pilot):
        counts = []
        for tokens in (40_000, 55_000, 60_000, 20_000, 50_000):
            await shows(pilot, advance(log, path, tokens))
            counts.append(len(rings))
        assert counts == [0, 1, 1, 1, 2]

    drive(app, script)


def in_folder(home, id, **more):
    log = session(id=id, cwd=str(home), **more)
    log.add("session/title", {"title": f"title of {id}"})
    return log, log.path_in(home / ".dsh", project_folder(str(home)))


def test_it_waits_for_a_session_then_moves_on_to_a_new_one_once_idle(home):
    (first, first_path), (second, second_path) = in_folder(home, "a"), in_folder(home, "b")
    child, child_path = in_folder(home, "c", parentSession="a", origin="subagent")

    async def script(pilot):
        await shows(pilot, "~/.dsh")
        first.write(first_path)
        await shows(pilot, "title of a")
        await settled(pilot)
        child.write(child_path)
        second.write(second_path)
        await until(pilot, lambda: pilot.app.main.selection.at_work)
        assert "title of a ·" in text_of(pilot.app)
        first.end_turn()
        first.write(first_path)
        await shows(pilot, "title of b")
        assert "Another session" in text_of(pilot.app)

    drive(app_for(None, first.time, cwd=home), script)


@pytest.mark.parametrize("picked", [False, True])
def test_a_session_that_the_user_picked_is_never_left(home, picked):
    (first, path), (second, second_path) = in_folder(home, "a"), in_folder(home, "b")
    first.end_turn()

    async def script(pilot):
        await pressing(*(["s", "enter"] if picked else []))(pilot)
        second.write(second_path)
        if picked:
            await pilot.pause(1.5)  # Longer than the folder's watcher rests.
        await shows(pilot, "title of a" if picked else "title of b")

    drive(app_for(first.write(path), first.time, cwd=home), script)


@pytest.mark.parametrize("key", ["question_mark", "s"])
def test_a_session_is_not_left_from_under_a_page_or_the_list(home, key):
    (first, path), (second, second_path) = in_folder(home, "a"), in_folder(home, "b")
    first.end_turn()

    async def script(pilot):
        main = pilot.app.main
        await pressing(key)(pilot)
        second.write(second_path)
        await until(pilot, lambda: main.selection.at_work or main.watched.source.path != str(path))
        await pilot.pause(0.1)
        assert main.watched.source.path == str(path)
        await pilot.press("escape")
        await shows(pilot, "title of b ·")

    drive(app_for(first.write(path), first.time, cwd=home), script)


def threads():
    return sorted(one.name for one in threading.enumerate() if one.name.endswith("Watcher"))


def test_leaving_a_session_ends_its_threads_and_frees_its_fold(home):
    logs = dsh_family()
    paths = [log.write(log.path_in(home / ".dsh")) for log in logs]

    async def script(pilot):
        await pressing("c", "p", "c", "p")(pilot)
        assert threads() == ["AuditWatcher", "FamilyWatcher", "LogWatcher"]
        assert sum(isinstance(one, State) for one in gc.get_objects()) - before == 4  # It and its children.

    gc.collect()
    before = sum(isinstance(one, State) for one in gc.get_objects())
    gc.disable()
    try:
        drive(app_for(paths[0], logs[0].time), script)
    finally:
        gc.enable()
    assert threads() == []


def test_an_export_that_is_away_for_a_while_is_picked_up_again(tmp_path):
    log, path = session(), tmp_path / "export.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("session.jsonl", b"".join(log.lines()))
    app = Ctxtop(Setup(Index().find(path)))

    async def script(pilot):
        await settled(pilot)
        path.rename(tmp_path / "away")
        await shows(pilot, "NOT LIVE")
        await pilot.pause(1.3)  # The slow thread looks meanwhile.
        (tmp_path / "away").rename(path)
        await until(pilot, lambda: "NOT LIVE" not in text_of(app))
        assert threads() == ["AuditWatcher", "FamilyWatcher", "LogWatcher"]

    drive(app, script)


def test_with_sessions_only_elsewhere_it_starts_on_the_list(home):
    log = session()
    log.write(log.path_in(home / ".dsh"))

    async def script(pilot):
        await until(pilot, lambda: isinstance(pilot.app.screen, Sessions))
        await pressing()(pilot)
        advance(log, log.path_in(home / ".dsh"), 50_000)
        await shows(pilot, "▲0")  # It has passed the mark.
        await pilot.press("enter")
        await shows(pilot, "50,000 of")

    drive(app_for(None, log.time, cwd=home), script)


def test_one_key_goes_to_a_child_and_one_back(home):
    logs = dsh_family()
    paths = [log.write(log.path_in(home / ".dsh")) for log in logs]

    async def script(pilot):
        await pressing("5", "down", "enter")(pilot)
        assert "45,010 of" in text_of(pilot.app)
        await pressing("p")(pilot)
        assert "9,010 of" in text_of(pilot.app)

    drive(app_for(paths[0], logs[0].time), script)


def test_a_deleted_log_is_said_to_be_and_is_picked_up_again(tmp_path):
    log = session()
    path = log.write(tmp_path / "folder" / "log")

    async def script(pilot):
        await settled(pilot)
        shutil.rmtree(path.parent)
        await shows(pilot, "NOT LIVE")
        assert "cannot read" in text_of(pilot.app) and "1,010 of" in text_of(pilot.app)
        other = session(5)
        await shows(pilot, advance(other, path, 7000))
        assert "NOT LIVE" not in text_of(pilot.app)
        (tmp_path / "new").write_bytes(b"".join(session(2).lines()))
        (tmp_path / "new").replace(path)
        await shows(pilot, "1,011 of")

    drive(app_for(path, log.time), script)


def _silent_mount(_, *options):
    return RustNotify([os.environ["HOME"]], *options)  # Nothing happens there.


def _no_watches_left(*_):
    raise OSError("OS file watch limit reached")


@pytest.mark.parametrize("watcher", [_silent_mount, _no_watches_left])
def test_it_keeps_up_without_change_events(tmp_path, monkeypatch, watcher):
    monkeypatch.setattr(changes, "RustNotify", watcher)
    log = session()
    path = log.write(tmp_path / "log")

    async def script(pilot):
        for tokens in (2000, 3000):
            await shows(pilot, advance(log, path, tokens))
        assert "NOT LIVE" not in text_of(pilot.app)

    drive(app_for(path, log.time), script)


def test_once_a_change_has_come_with_no_event_the_file_is_looked_at_after_every_nap(tmp_path, monkeypatch):
    (path := tmp_path / "log").touch()
    naps = []

    def nap(_):
        naps[-1] += 1
        if naps[-1] == 2:
            path.write_text("x" * len(naps))

    monkeypatch.setattr(changes, "RustNotify", _silent_mount)
    monkeypatch.setattr(changes, "TIMER_MS", 60_000)
    for _ in islice(changes.changes(lambda: path, threading.Event(), nap), 4):
        naps.append(0)
    assert naps == [changes.NAPS_TO_A_LOOK + 1, 2, 2, 0]


def test_a_failure_of_the_follower_is_shown_without_log_text(tmp_path, monkeypatch):
    log = session()
    path = log.write(tmp_path / "log")

    async def script(pilot):
        await settled(pilot)
        monkeypatch.setattr(Session, "read", lambda *_: {}["secret"])
        os.utime(path)
        await shows(pilot, "NOT LIVE")
        assert "KeyError" in text_of(pilot.app) and "secret" not in text_of(pilot.app)

    drive(app_for(path, log.time), script)


def hostile_dsh():
    log = DshLog(cwd=HOSTILE).opened(tools=[tool(HOSTILE)], model=HOSTILE)
    log.add("session/title", {"title": HOSTILE})
    log.user(HOSTILE * 30, kind=HOSTILE)
    log.start_step()
    log.fail(HOSTILE, message=HOSTILE)
    log.retry()
    log.header([tool(HOSTILE + "2")], model=HOSTILE + "2")
    log.reply([call("c", HOSTILE, file_path=HOSTILE)], usage(5000))
    log.result("c", text(2000), {"type": "text", "text": HOSTILE})
    log.add(HOSTILE, surfaceOp="append")
    return log


def hostile_claude():
    log = claude_code.ClaudeLog(cwd=HOSTILE, model=HOSTILE)
    log.user(HOSTILE)
    log.answer(claude_code.usage(500), claude_code.use("t", HOSTILE, command=HOSTILE), "tool_use")
    return log


@pytest.mark.parametrize(("make", "folder"), [(hostile_dsh, ".dsh"), (hostile_claude, ".claude")])
def test_log_text_is_inert_and_keeps_the_columns_in_every_view(home, make, folder):
    log = make()

    async def script(pilot):
        for key in (
            *("1", "enter", "escape", "up", "enter", "escape", "2", "down", "enter", "escape", "3", "4"),
            *(
                "a",
                "enter",
                "escape",
                "G",
                "enter",
                "escape",
                "slash",
                "x",
                "enter",
                "enter",
                "escape",
                "!",
                "q",
                "s",
            ),
        ):
            await pressing(key)(pilot)
            for panel in pilot.app.screen.query(Panel):
                rows = [strip.text for strip in panel.render_lines(panel.size.region)]
                assert all(row.replace("\ufffd", "").isprintable() and cell_len(row) == 80 for row in rows), (
                    rows
                )
        assert "[/x][@click" in text_of(pilot.app)

    drive(app_for(log.write(log.path_in(home / folder)), log.time), script)


@pytest.mark.parametrize("keys", [[], ["2"], ["3"], ["a"], ["slash", "w", "enter"], ["enter"], ["s"]])
def test_any_size_down_to_one_cell_and_back(home, keys):
    log = session(30)

    async def script(pilot):
        await pressing(*keys)(pilot)
        before = text_of(pilot.app)
        for size in [(1, 1), (2, 40), (3, 3), (200, 1), (9, 9), (21, 35), (80, 24)]:
            await pilot.resize_terminal(*size)
            await pilot.pause()
        await until(pilot, lambda: text_of(pilot.app) == before)
        assert pilot.app.is_running

    drive(app_for(log.write(log.path_in(home / ".dsh")), log.time), script)


def test_it_moves_to_the_newest_of_the_sessions_that_began_while_a_child_was_watched(home):
    (first, path), (child, child_path) = (
        in_folder(home, "a"),
        in_folder(home, "c", parentSession="a", origin="subagent"),
    )
    first.end_turn()
    child.write(child_path)

    async def script(pilot):
        await pressing("c")(pilot)
        for age, id in ((20, "older"), (10, "newest")):
            log, new_path = in_folder(home, id)
            os.utime(log.write(new_path), (10**9 - age,) * 2)
        await pilot.press("p")
        await shows(pilot, "title of newest")

    drive(app_for(first.write(path), first.time, cwd=home), script)


def test_the_past_stays_marked_when_the_log_goes_and_ends_when_it_is_cut_back(tmp_path):
    log = session(5)
    path = log.write(tmp_path / "log")

    async def script(pilot):
        await pressing("t")(pilot)
        path.unlink()
        await shows(pilot, "NOT LIVE  PAST")
        path.write_bytes(b"".join(session(1).lines()))
        await shows(pilot, "1,010 of")
        assert pilot.app.main.watched.past is None

    drive(app_for(path, log.time), script)


def test_events_are_filtered_by_their_words_and_the_row_outlasts_the_filter(tmp_path):
    log = session()
    log.start_step()
    for code in ("AUTH", "SERVER", "AUTH", "RATE_LIMIT"):
        log.fail(code, None)

    async def script(pilot):
        await pressing("4", "f", *"serv", "enter")(pilot)
        assert text_of(pilot.app).count("✗ failure") == 1
        await pilot.press("escape")
        assert "SERVER" in next(row for row in text_of(pilot.app).splitlines() if row.startswith("▌"))

    drive(app_for(log.write(tmp_path / "log"), log.time), script)


def test_e_switches_between_true_sizes_and_the_fixed_estimate(tmp_path):
    script = Script("dsh", ratio=1.5)
    script.ask("go")
    size = script.call("word" * 9992)
    script.answer()

    async def press(pilot):
        await pressing("2")(pilot)
        assert f" {size:,} " in text_of(pilot.app)
        await pilot.press("e")
        assert "~10,000 " in text_of(pilot.app) and "counts 1.5×" in text_of(pilot.app)

    drive(app_for(script.log.write(tmp_path / "log"), script.log.time), press)
