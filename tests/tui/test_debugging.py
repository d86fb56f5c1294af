"""Searching, opening and sorting on the screen."""

from tests.support.app import app_for, drive, pressing, settled, shows, text_of
from tests.support.dsh import DshLog, tool, usage
from tests.support.provider import Script
from tests.tui.test_app import threads
from tui.screens.pager import Pager
from tui.text.lines import fit, plain
from tui.views.rows import Page, Row

SECRET = "ghp_" + "Ab1" * 12


def cursor_row(app):
    return next(row for row in text_of(app).splitlines() if row.startswith("▌"))


def test_a_search_opens_at_the_match_goes_to_its_moment_and_takes_new_writes(tmp_path):
    script = Script("claude-code")
    script.ask("go")
    script.call("first")
    text = "\n".join([*(f"line {at}" for at in range(300)), f"the Needle {SECRET}", "end"])
    script.call(text, file_path="a.py")
    script.answer()
    path = script.log.write(tmp_path / "log")

    async def use(pilot):
        app = pilot.app
        await pressing("3", "slash", *"needle", "enter")(pilot)
        assert "1 hit, 1 in the window" in text_of(app) and "Ab1" not in text_of(app)
        await pressing("enter", "y")(pilot)
        assert f"the Needle {SECRET}" in text_of(app) and "line 1\n" not in text_of(app)
        assert app.clipboard == text
        await pilot.press("escape")
        script.summarise("nothing of it")
        script.ask("a needle again")
        script.log.write(path)
        await shows(pilot, "2 hits, 1 in the window")
        assert "which does not mention it" in text_of(app)
        await pressing("t")(pilot)
        assert "PAST · 1.3" in text_of(app)
        await pressing("6", "escape")(pilot)
        assert "asked" in text_of(app) and "SearchWatcher" not in threads()

    drive(app_for(path, script.log.time), use)


def test_a_search_that_is_given_up_leaves_the_tab_as_it_was(tmp_path):
    log = DshLog().opened()

    async def use(pilot):
        await pressing("2")(pilot)
        before = text_of(pilot.app)
        await pressing("slash", *"zz")(pilot)
        assert "never held “zz”" in text_of(pilot.app)
        await pressing("escape")(pilot)
        assert text_of(pilot.app) == before

    drive(app_for(log.write(tmp_path / "log"), log.time), use)


def test_the_dearest_and_the_slowest_are_two_keys_away_and_stay_on_top(tmp_path):
    log = DshLog().opened()
    for step in range(1, 301):
        log.start_step()
        log.time += 9000 * (step == 200)
        log.reply([], usage(50_000 if step == 77 else 1000))
        log.end_step()
    path = log.write(tmp_path / "log")

    async def use(pilot):
        await pressing("o")(pilot)
        assert cursor_row(pilot.app).startswith("▌1.77 ")
        log.step(usage(90_000))
        log.write(path)
        await settled(pilot)
        assert cursor_row(pilot.app).startswith("▌1.301 ")
        await pressing("o", "enter")(pilot)
        assert "Attempt 1.200" in text_of(pilot.app)
        await pressing("escape", "f", *"1.77", "enter", "t")(pilot)
        assert "PAST · 1.77" in text_of(pilot.app)

    drive(app_for(path, log.time), use)


def test_a_changed_schema_opens_as_a_diff(tmp_path):
    log = DshLog().opened(tools=[tool("read") | {"description": "Reads.\nAny file."}])
    log.step(usage(200))
    log.header([tool("read") | {"description": "Reads.\nOnly text."}])
    log.step(usage(220))

    async def use(pilot):
        await pressing("enter", "enter")(pilot)
        assert "-Any file." in text_of(pilot.app) and "+Only text." in text_of(pilot.app)

    drive(app_for(log.write(tmp_path / "log"), log.time), use)


def test_labels_tell_things_apart():
    def cut(label):
        return plain(fit([(label, "middle"), (" +1", "")], 36))

    assert cut("read services/payments/src/main/java/Refund.java") == "read s…/src/main/java/Refund.java +1"
    assert cut("bash pytest -q --maxfail 3 --durations 10 -k tax") == "bash pytest -q --maxfa… 10 -k tax +1"
    script = Script("codex")
    script.ask("go")
    script.call("Process running with session ID 144", "exec_command", cmd="npm test")
    script.call("passed", "write_stdin", session_id=144, chars="")
    script.call("?", "wait", cell_id="9")
    labels = [part.label for part in script.snapshot().nodes.parts() if part.kind == "result"]
    assert labels == ["exec_command npm test", "write_stdin npm test", "wait for running job 9"]


def test_a_search_works_while_frozen_and_says_when_it_cannot(tmp_path):
    log = DshLog().opened()
    log.user("a needle")
    path = log.write(tmp_path / "log")

    async def use(pilot):
        await pressing("space", "slash", *"needle", "enter")(pilot)
        await shows(pilot, "1 hit, 1 in the window")
        await pilot.press("escape", "space")
        path.rename(tmp_path / "away")
        await pilot.press("slash", *"needle", "enter")
        await shows(pilot, "Cannot search")
        (tmp_path / "away").rename(path)
        await shows(pilot, "1 hit, 1 in the window")

    drive(app_for(path, log.time), use)


def test_every_line_of_a_page_can_be_reached_in_a_small_pane(tmp_path):
    lines = [f"line {at}." for at in range(70)]
    page = Page("page", [Row([(line, "")], at in (25, 60) or None) for at, line in enumerate(lines)])

    async def use(pilot):
        await pilot.app.push_screen(Pager(page))
        seen = ""
        for _ in range(12):
            await pilot.pause()
            seen += text_of(pilot.app)
            await pilot.press("down")
        assert [line for line in lines if line not in seen] == []

    drive(app_for(DshLog().opened().write(tmp_path / "log"), 0), use, (40, 12))
