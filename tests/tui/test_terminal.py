"""The installed command on a real pseudo-terminal."""

import os
import signal
import sys

import pytest

from tests.support.dsh import DshLog, usage
from tests.support.terminal import CTXTOP, Terminal


@pytest.fixture
def log(tmp_path):
    log = DshLog().opened()
    log.add("session/title", {"title": "secret \x1b]52;c;eA==\x07"})
    log.step(usage(1224))
    log.path = log.write(tmp_path / "log.zstd")
    return log


def test_a_write_reaches_the_screen_and_q_quits(log):
    with Terminal(log.path) as terminal:
        terminal.shows("1,234 of")
        log.step(usage(2335))
        log.write(log.path)
        terminal.shows("2,345 of")
        terminal.resize(40, 12)
        terminal.shows("2.3k of 1M")
        terminal.press("q")
        assert terminal.exit_code() == 0
        assert terminal.restored and b"\x1b]52" not in terminal.output


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_restores_the_terminal(log, number):
    with Terminal(log.path) as terminal:
        terminal.shows("1,234 of")
        terminal.process.send_signal(number)
        assert terminal.exit_code() == 128 + number
        assert terminal.restored


def test_it_ends_when_its_terminal_is_gone(log):
    with Terminal(log.path) as terminal:
        terminal.shows("1,234 of")
        terminal.hang_up()
        assert terminal.exit_code() is not None


def test_suspend_and_resume(log):
    with Terminal(log.path) as terminal:
        terminal.shows("1,234 of")
        terminal.press("\x1a")
        terminal.written("\x1b[?1049l")
        terminal.drain(0.5)
        assert terminal.restored
        terminal.clear()
        terminal.process.send_signal(signal.SIGCONT)
        terminal.shows("1,234 of")
        terminal.shows("quit")
        log.step(usage(2335))
        log.write(log.path)
        terminal.shows("2,345 of")
        assert not terminal.restored


def test_a_crash_exits_non_zero_and_prints_no_log_text(log):
    sabotage = (
        "import tui.cli.main, tui.views.overview as view\n"
        "def summary(scene, *_): raise KeyError(scene.snapshot.session.title)\n"
        "view.summary = summary; tui.cli.main.run()"
    )
    with Terminal(log.path, command=[sys.executable, "-c", sabotage]) as terminal:
        assert terminal.exit_code() == 70
        assert b"KeyError" in terminal.output and b"secret" not in terminal.output
        assert terminal.restored


@pytest.mark.parametrize("content", [None, b"hello\n", b'{"type":"session","version":9,"id":"a"}\n'])
def test_what_cannot_be_watched_gets_one_line(tmp_path, content):
    if content:
        (tmp_path / "log").write_bytes(content)
    with Terminal(tmp_path / "log") as terminal:
        assert terminal.exit_code() == 2
        assert terminal.output.startswith(b"ctxtop: ") and terminal.output.count(b"\n") == 1


def test_the_demo_moves_and_cleans_up(tmp_path):
    (tmp_path / "tmp").mkdir()
    with Terminal("demo", env={"TMPDIR": str(tmp_path / "tmp")}) as terminal:
        terminal.shows("2.2 ")
        terminal.press("q")
        assert terminal.exit_code() == 0
    assert list((tmp_path / "tmp").iterdir()) == []


@pytest.mark.parametrize("keys", ["2/query", "s/query"])
def test_a_burst_of_keys_reaches_the_filter(log, keys):
    with Terminal(log.path) as terminal:
        terminal.shows("1,234 of")
        terminal.press(keys)
        assert terminal.shows("“query”")


def test_with_no_keys_to_read_it_prints_the_report(log):
    with Terminal(log.path, command=["sh", "-c", f'exec "{CTXTOP}" "$0" </dev/null']) as terminal:
        assert terminal.exit_code() == 0
        assert b"billed in all" in terminal.output


def test_a_byte_that_is_not_utf_8_is_passed_over(log):
    with Terminal(log.path) as terminal:
        terminal.shows("1,234 of")
        os.write(terminal.fd, b"\xff")
        terminal.drain(0.3)
        terminal.press("2")
        assert terminal.shows("largest first")


def test_a_double_click_in_one_read_picks_a_session_once(log, home):
    log.written = 0
    log.write(log.path_in(home / ".dsh"))
    with Terminal(log.path) as terminal:
        terminal.shows("1,234 of")
        terminal.press("s")
        terminal.shows("secret")
        terminal.shows("Sessions · 1")
        terminal.drain(0.5)
        terminal.press("\x1b[<0;9;4M\x1b[<0;9;4m" * 2)
        terminal.shows("1,234 of")
        terminal.press("q")
        assert terminal.exit_code() == 0
