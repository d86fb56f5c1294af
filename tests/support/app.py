"""Runs the app in the test's own process, on a clock that stands still."""

import asyncio
import time
from datetime import UTC

from meter_core import Session, Source
from tui.app import Ctxtop
from tui.live.setup import Setup
from tui.screens.sessions import Sessions
from tui.text.lines import plain
from tui.widgets.panel import Panel


def app_for(path, now, **setup):
    return Ctxtop(Setup(path and Source(str(path)), clock=lambda: now / 1000, zone=UTC, **setup))


def text_of(app):
    return "\n".join(plain(line) for panel in app.screen.query(Panel) for line in panel.lines)


async def until(pilot, condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, text_of(pilot.app)
        await asyncio.sleep(0.01)
    await pilot.pause()


async def shows(pilot, text):
    await until(pilot, lambda: text in text_of(pilot.app))


async def settled(pilot):
    """Waits until the threads have caught up with the files, and the screen with the threads."""
    app = pilot.app
    await pilot.pause()
    if isinstance(listing := app.screen, Sessions):
        await until(
            pilot, lambda: (found := listing.watcher.latest.members) and all(one.fresh for one in found)
        )
        listing.draw()
    elif (watched := app.main.watched).source:
        expected = Session(watched.source).refresh().revision
        await until(
            pilot, lambda: watched.findings.snapshot and watched.findings.snapshot.revision == expected
        )
        await until(pilot, lambda: (done := watched.audit.audited[0]) and done.revision == expected)
        await until(pilot, lambda: watched.audit.audited[1].children == watched.findings.relatives.children)
        await until(pilot, lambda: not watched.search or watched.search.latest.progress is None)
        await until(pilot, lambda: not watched.search or watched.search.latest.revision == expected)
        await app.workers.wait_for_complete()
        app.main.draw()
    await pilot.pause()


def pressing(*keys):
    async def press(pilot):
        await settled(pilot)
        for key in keys:
            await pilot.press(key)
            await until(pilot, lambda: "Reading…" not in text_of(pilot.app))
            await settled(pilot)

    return press


def drive(app, script, size=(80, 24)):
    async def run():
        async with app.run_test(size=size) as pilot:
            await script(pilot)

    asyncio.run(run())
