"""The real dsh runtime, driven against a model stub on loopback while ctxtop watches on a terminal."""

import json
import shutil
from argparse import Namespace

from tests.support.terminal import CTXTOP, Terminal
from tests.tools.conform import check_dsh
from tests.tools.recorder.dsh import Stage
from tests.tools.recorder.model_stub import Reply


def last_reading(stage):
    """What dsh's own meter said last."""
    return json.loads((stage.probe / f"{stage.session}.jsonl").read_text().splitlines()[-1])


def test_after_each_turn_the_screen_shows_dshs_own_figure(tmp_path):
    stage = Stage(tmp_path / "demo", Namespace(seed="live"), "live")
    turns = [
        lambda: [stage.read(), stage.bash("ls"), stage.say()],
        lambda: [Reply(status=429, error="slow down"), stage.read(300), stage.say(cut=True), stage.say()],
        *[lambda: [*(stage.read(stage.rng.choice([70, 260]), 160) for _ in range(8)), stage.say()]] * 4,
        lambda: [Reply(status=400, error="maximum context length exceeded"), stage.say()],
    ]
    with Terminal(cwd=stage.work, env={"DSH_HOME": str(stage.home)}, size=(100, 40)) as terminal:
        terminal.shows("No session yet")
        with stage.start(window=128_000) as dsh:
            for replies in turns:
                stage.turn(dsh, *replies())
                terminal.shows("○ idle")
                assert terminal.shows(f"{last_reading(stage)['measure']['totalTokens']:,} of 128,000")
        assert terminal.shows("to compaction at 54k (default)")
        terminal.press("4")
        assert terminal.shows("▼ summary ") and terminal.shows("▽ prune ")
    stage.model.shutdown()

    # And not only at the ends of turns: the whole trace agrees.
    shutil.copytree(stage.probe, stage.home / "readings")
    check_dsh([CTXTOP], stage.home / "readings" / f"{stage.session}.jsonl")
