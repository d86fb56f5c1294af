"""How each state and view looks. `make snapshots` accepts changes; look at them first."""

import os
from pathlib import Path

import pytest

from tests.support import claude_code, codex
from tests.support.app import app_for, pressing, settled, shows
from tests.support.dsh import DshLog, call, text, tool, usage
from tests.support.family import dsh_family
from tests.support.log import words
from tui.live.log import LogWatcher, Reading

SIZES = pytest.mark.parametrize("size", [(80, 24), (40, 12), (200, 50)], ids=["80x24", "40x12", "200x50"])


def normal(steps=9, window=200_000, **header):
    log = DshLog().opened(window, tools=[tool("read", 6000), tool("bash", 9000)], maxTokens=8192, **header)
    log.add("session/title", {"title": "Fix cart rounding"})
    log.prompt, log.cached, log.results = 4000, 0, []
    for _ in range(steps):
        grow(log)
    return log


def grow(log, cached=None):
    step = len(log.results)
    size = 3000 + 700 * (step % 5)
    read = log.cached if cached is None else cached
    log.cached = log.prompt
    log.time += 1500
    log.results.append(
        log.step(
            usage(log.prompt - read, 300, read),
            result=size,
            file_path=f"src/{['cart', 'tax', 'order'][step % 3]}.py",
        )
    )
    log.prompt += size + 320


def retrying():
    log = normal()
    log.start_step()
    log.fail()
    log.retry()
    log.fail("SERVER", 500, message="upstream is overloaded")
    log.back_off(8000)
    return log


def compacted():
    log = normal(27)
    log.prune(log.results[0], 3004)
    log.summary(log.results[1], log.results[22], 96_000, usage(9000, 800, 110_000), keep=800)
    return log


def eventful():
    log = compacted()
    log.prompt = 27_000
    grow(log, cached=3900)
    log.end_turn()
    log.start_turn()
    log.user("Now try the bigger model")
    log.header([tool("read", 6000)], model="deepseek-v4-pro", maxTokens=8192)
    log.start_step()
    log.fail()
    log.retry()
    log.reply([call("c", "bash", command="pytest -q")], usage(31_000, 120, reasoningTokens=80))
    return log


STATES = {
    "normal": normal,
    "retrying": retrying,
    "near_the_limit": lambda: normal(25),
    "just_compacted": compacted,
    "unknown_window": lambda: normal(window=None, model="homemade"),
}


@pytest.fixture
def shot(snap_compare, tmp_path):
    def shot(log, *keys, size=(80, 24), **setup):
        app = app_for(log.write(tmp_path / "log"), log.time + 2000, **setup)
        return snap_compare(app, terminal_size=size, run_before=pressing(*keys))

    return shot


@SIZES
@pytest.mark.parametrize("state", STATES)
def test_state(shot, state, size):
    assert shot(STATES[state](), size=size)


@SIZES
def test_waiting(snap_compare, size):
    assert snap_compare(app_for(None, 0, cwd=Path("/srv/shop")), terminal_size=size)


@SIZES
def test_loading(snap_compare, monkeypatch, size):
    monkeypatch.setattr(LogWatcher, "work", lambda follower: follower.publish(Reading(progress=0.42)))
    app = app_for("/srv/session.v4.jsonl.zstd", 0)
    assert snap_compare(app, terminal_size=size, run_before=lambda pilot: shows(pilot, "42%"))


def test_the_file_grows_under_the_app(snap_compare, tmp_path):
    log = normal(3)
    app = app_for(log.write(tmp_path / "log.zstd"), log.time + 40_000)

    async def write(pilot):
        await settled(pilot)
        for _ in range(14):
            grow(log)
            log.write(tmp_path / "log.zstd")
        log.start_step()
        log.write(tmp_path / "log.zstd")
        await settled(pilot)

    assert snap_compare(app, run_before=write)


VIEWS = {
    "contents": ["2"],
    "contents_opened_and_sorted": ["2", "o", "enter"],
    "contents_filtered": ["2", "f", *"tax", "enter"],
    "item_text": ["2", "f", *"bigger", "enter", "G", "enter"],
    "turns": ["3"],
    "events": ["4"],
    "summary_details": ["4", "f", *"summ", "enter", "enter"],
    "attempt_details": ["enter"],
    "failure_details": ["up", "enter"],
    "past": ["g", *["down"] * 12, "t"],
    "before_the_summary": ["4", "g", "down", "t"],
    "frozen": ["space"],
    "help": ["question_mark"],
    "search": ["slash", *"tax.py", "enter"],
    "search_hit_opened": ["slash", *"bigger", "enter", "enter"],
    "prune_details": ["4", "f", *"prune", "enter", "enter"],
    "attempts_by_cost": ["o"],
    "attempts_filtered": ["f", *"order", "enter"],
    "audit": ["a"],
    "finding": ["a", "enter"],
    "source": ["a", "G", "up", "up", "enter"],
}


@pytest.mark.parametrize("view", VIEWS)
def test_view(shot, view):
    assert shot(eventful(), *VIEWS[view])


def test_a_side_pane(shot):
    assert shot(eventful(), size=(50, 15))


def test_start_up(shot):
    assert shot(normal(3), "a", "enter")


def test_text_diff(shot):
    log = normal(2)
    log.system("Be brief.\nNever touch the migrations.\nRun the tests.", replaces=(1, 1))
    grow(log)
    log.system("Be brief.\nRun the tests.\nCommit often.", replaces=(log.seq - 4,) * 2)
    grow(log)
    assert shot(log, "enter", "enter")


def test_the_cache_is_counted_down(shot):
    log = claude_code.ClaudeLog(model="claude-opus-4-5")
    log.turn(claude_code.usage(6, 90, 0, 80_000, cache_creation={"ephemeral_5m_input_tokens": 80_000}))
    assert shot(log, "a")


def test_light(shot):
    assert shot(eventful(), theme="light")


def test_no_color(shot, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    assert shot(eventful())


def test_over_the_window(shot):
    assert shot(normal(), options={"window": 30_000})


def test_cjk_is_far_off_the_estimate(shot):
    log = DshLog().opened(200_000)
    log.add("session/title", {"title": "修复购物车的四舍五入 🛒"})
    log.user("购物车的总价没有包含运费。" * 2000)
    log.step(usage(13_000), result=20, file_path="文档/说明.txt")
    log.step(usage(100, read=13_000))
    assert shot(log)


def test_damaged(shot):
    log = normal()
    log.records[12] = {"type": "step/end"}
    assert shot(log)


def test_claude_code(shot):
    log = claude_code.ClaudeLog(current=False, model="claude-haiku-4-5")
    log.user("Fix cart rounding")
    for step in range(6):
        log.answer(
            claude_code.usage(6, 90, 14_000 + 9100 * step, 9100),
            claude_code.use(f"t{step}", file_path="/srv/shop/cart.py"),
            "tool_use",
        )
        log.result(f"t{step}", words(9000))
    assert shot(log)


def test_codex(shot):
    log = codex.CodexLog()
    log.start_turn("Fix cart rounding")
    for step in range(6):
        log.call(codex.usage(9000 + 9100 * step, 90, 9000 * step), words(9000), "cat cart.py")
    assert shot(log)


@pytest.mark.parametrize(
    "keys",
    [["5"], ["c"], ["s"], ["s", "slash", *"tax", "enter"]],
    ids=["family", "child", "sessions", "sessions_filtered"],
)
def test_many_sessions(snap_compare, home, keys):
    logs = dsh_family()
    logs[1].add("plugin/note")
    logs[1].start_step()
    paths = [log.write(log.path_in(home / ".dsh")) for log in logs]
    now = logs[1].time + 3000
    for age, path in enumerate(paths, 1):
        os.utime(path, (now / 1000 - age**5,) * 2)
    assert snap_compare(app_for(paths[0], now), run_before=pressing(*keys))


def test_an_empty_turn_has_empty_tables(shot):
    log = DshLog().opened()
    log.user(text(10))
    assert shot(log)
