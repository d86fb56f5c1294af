"""Work that can wait keeps out of the way of keys and writes."""

import gc
import weakref
from itertools import accumulate

import pytest

from tests.support.app import app_for, drive, pressing, settled, shows, text_of, until
from tests.support.dsh import usage
from tests.support.sessions import steady
from tui.live import log as log_thread, watcher


class Idle(watcher.Watcher):
    def work(self):
        pass


@pytest.mark.parametrize(
    ("used", "waits"),
    [([0], 0), ([0.001, 0.001, 0], 2), ([0.001] * 100, watcher.MOST_WAITS)],
    ids=["alone", "until the others rest", "not for ever"],
)
def test_gentle_work_waits_while_other_threads_are_busy(monkeypatch, used, waits):
    thread, waited = Idle(None, lambda: None), []
    monkeypatch.setattr(watcher, "_used_by_others", accumulate([0, *used]).__next__)
    monkeypatch.setattr(thread._stop, "wait", waited.append)
    assert list(thread.gently(["step"])) == ["step"] and len(waited) == waits


def test_cycles_are_freed_after_a_paint_though_the_collector_is_off(tmp_path):
    class Cycle:
        def __init__(self):
            self.itself = self

    async def script(pilot):
        await settled(pilot)
        cycles = [weakref.ref(Cycle()) for _ in range(5000)]
        assert all(one() for one in cycles)
        await pilot.press("2")
        await until(pilot, lambda: not any(one() for one in cycles))

    log = steady(3)
    gc.disable()
    try:
        drive(app_for(log.write(tmp_path / "log"), log.time), script)
    finally:
        gc.enable()


def test_a_log_is_followed_behind_a_page_and_at_full_speed_after_it(tmp_path, monkeypatch):
    log = steady(3)
    path = log.write(tmp_path / "log")

    async def script(pilot):
        watched = pilot.app.main.watched
        await pressing("question_mark")(pilot)
        log.step(usage(77_000))
        log.write(path)
        await until(pilot, lambda: watched.reading.snapshot.gauge.tokens == 77_010)
        monkeypatch.setattr(log_thread, "HIDDEN_NAP", 3600)
        await pilot.pause(0.2)
        await pilot.press("q")
        assert "77,010" in text_of(pilot.app)
        await settled(pilot)
        log.step(usage(88_000))
        log.write(path)
        await shows(pilot, "88,010")

    drive(app_for(path, log.time), script)
