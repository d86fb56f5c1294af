"""`ctxtop demo`: a generated session, written to a temporary folder and watched through the real tail."""

import time
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

from meter_core import Source

from ...demo.story import HISTORY_SECONDS, Story
from .watch import setup_of, show


def run(given: Namespace) -> int:
    with TemporaryDirectory(prefix="ctxtop-demo-") as folder:
        path = Path(folder) / "session.v4.jsonl.zstd"
        story = Story(path, int((time.time() - HISTORY_SECONDS) * 1000))
        story.play(HISTORY_SECONDS)
        stop = Event()

        def write() -> None:
            for pause in story.pauses:
                if stop.wait(pause):
                    return
                story.agent.time = int(time.time() * 1000)

        writer = Thread(target=write, daemon=True)
        writer.start()
        try:
            given.cache = None
            return show(setup_of(given, Source(str(path))))
        finally:
            stop.set()
            writer.join()
