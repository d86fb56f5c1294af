"""The settings file."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.dsh import DshLog, usage
from tests.support.generate import claude_session
from tests.support.terminal import run
from tui.settings import Alerts, read_settings, settings_path

# Every key of the first format. A file like this must open in every later release.
FIRST_FORMAT = """
theme = "light"
status_format = "{window} {compact_at} {cost}"
checkpoints = false

[alerts]
occupancy = 60
within = 20_000
compacted = true
finished = true
failed = true
silent = 120
command = ["notify", "--urgent"]

[models."qwen*"]
window = 32_000
compact_at = 0.75
prices = { input = 2, output = 10, cache_read = 0.5, cache_write = 3 }

[models.qwen-large]
compact_at = 90_000
"""


def write(text, encoding="utf-8"):
    settings_path().parent.mkdir(parents=True, exist_ok=True)
    settings_path().write_bytes(text.encode(encoding))


def log_of(path, model):
    log = DshLog().opened(None, model=model)
    log.step(usage(10_000, 1000, 8000, 2000))
    return log.write(path / model)


def test_every_key_is_read_however_the_file_was_saved():
    write(FIRST_FORMAT)
    settings = read_settings()
    assert (settings.theme, settings.checkpoints) == ("light", False)
    assert settings.alerts == Alerts(60, 20_000, True, True, True, 120, ("notify", "--urgent"))
    write(FIRST_FORMAT.replace("\n", "\r\n"), "utf-8-sig")
    assert read_settings() == settings


def test_a_model_gets_a_window_a_mark_and_prices_and_options_win(tmp_path):
    write(FIRST_FORMAT)
    path = log_of(tmp_path, "qwen-small")
    assert run("status", path).stdout == "32k 24k $0.0400\n"
    assert run("status", log_of(tmp_path, "qwen-large")).stdout == "– 90k –\n"
    assert (
        run("status", path, "--window", "64k", "--compact-at", "50%", "--format", "{compact_at}").stdout
        == "32k\n"
    )
    report = json.loads(run("report", path, "--json").stdout)
    assert (report["windowSource"], report["compactAtSource"]) == ("settings", "settings")
    assert settings_path().read_text() == FIRST_FORMAT


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("colour = 1", "colour"),
        ('theme = "blue"', "theme"),
        ("[alerts]\nsilent = -1", "alerts.silent"),
        ('[alerts]\ncommand = "notify-send hi"', "alerts.command"),
        ('[models.mine]\nwindow = "big"', 'models."mine".window'),
        ("[models.mine]\nprices = { input = 1 }", "output"),
        ("theme = dark", "line 1"),
    ],
)
def test_what_is_wrong_is_named(text, named):
    write(text)
    done = run("sessions")
    assert done.returncode == 2 and named in done.stderr and "settings.toml" in done.stderr


def test_no_file_is_made(home):
    assert run("sessions").returncode == 0 and list(home.iterdir()) == []


def test_commands_keep_a_checkpoint_unless_it_is_turned_off(tmp_path, home):
    log = claude_session(1, steps=600)
    path = log.write(tmp_path / "log")
    write("checkpoints = false")
    fresh = run("report", "--json", "--cost", path).stdout
    assert not (home / ".cache").exists()
    write("")
    with ThreadPoolExecutor() as pool:
        assert len(set(pool.map(lambda _: run("status", path).stdout, range(3)))) == 1
    assert len(list((home / ".cache" / "ctxtop").iterdir())) == 1
    for _ in range(2):
        assert run("report", "--json", "--cost", path).stdout == fresh
    path.unlink()
    run("sessions")
    assert all(one.stat().st_size < 2000 for one in (home / ".cache" / "ctxtop").iterdir())  # Only prices.
