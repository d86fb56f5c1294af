"""`ctxtop`: the live screen."""

import gc
import os
import sys
from argparse import Namespace

from meter_core import Index, Session

from ...live.setup import Setup
from .common import options, working_folder


def run(given: Namespace) -> int:
    index, cwd = Index(given.agent), None
    if given.session is None:
        cwd = working_folder()
        listing = index.newest(cwd)
        source = listing.source if listing else None
    else:
        source = index.find(given.session)
        # What can never be watched is refused in one line, before the screen is taken over.
        probe = Session(source, **options(given))
        probe.hooks.until = lambda *_: True
        probe.refresh()
    return show(Setup(source, cwd, given.agent, options(given), given.alert, given.theme))


def show(setup: Setup) -> int:
    # Textual paints on a timer, which at its default adds up to 17 ms to every write.
    os.environ.setdefault("TEXTUAL_FPS", "500")
    sys.setswitchinterval(0.001)  # Keys and paints must not wait long on a thread that is folding.
    from ...app import Ctxtop

    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
    gc.enable()
    app = Ctxtop(setup)
    app.run()
    return app.return_code or 0
