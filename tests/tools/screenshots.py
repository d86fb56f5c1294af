"""Makes screenshots/ from the demo session: python -m tests.tools.screenshots"""

import os
import re
import tempfile
from pathlib import Path

from tests.support.app import app_for, drive, pressing
from tests.support.family import dsh_family
from tests.support.log import START
from tui.demo.story import HISTORY_SECONDS, Story

FOLDER = Path(__file__).parents[2] / "screenshots"
WIDE, EARLY, LATE = (100, 30), HISTORY_SECONDS + 9.5, HISTORY_SECONDS + 22.5
SHOTS = {
    "attempts": ((104, 35), HISTORY_SECONDS + 13.2, [], "dark"),
    "wide": ((150, 40), LATE, [], "dark"),
    "contents": (WIDE, EARLY, ["2"], "dark"),
    "turns": ((100, 20), LATE, ["3"], "dark"),
    "events": ((100, 20), LATE, ["4"], "dark"),
    "details": ((100, 24), EARLY, [*["up"] * 6, "enter"], "dark"),
    "past": (WIDE, LATE, ["4", "t"], "dark"),
    "search": ((100, 18), LATE, ["slash", *"migrations", "enter"], "dark"),
    "summary": ((100, 26), LATE, ["4", "enter"], "dark"),
    "audit": ((100, 32), EARLY, ["a"], "dark"),
    "family": ((100, 24), EARLY, ["5"], "dark"),
    "sessions": ((100, 12), EARLY, ["s"], "dark"),
    "narrow": ((50, 15), EARLY, [], "dark"),
    "light": (WIDE, EARLY, [], "light"),
}
_CELL, _ROW = 12.2, 24.4
_BLOCKS = {sign: (1, (at + 1) / 8) for at, sign in enumerate("▁▂▃▄▅▆▇█")} | {
    sign: ((at + 1) / 8, 1) for at, sign in enumerate("▏▎▍▌▋▊▉")
}


def shoot(name, home):
    """`home` must be the dsh home of the environment."""
    size, seconds, keys, theme = SHOTS[name]
    path = home / "sessions" / "project" / "demo" / "session.v4.jsonl.zstd"
    path.parent.mkdir(parents=True)
    story = Story(path, START)
    story.play(seconds)
    now = story.agent.time
    os.utime(path, (now / 1000,) * 2)
    for age, log in enumerate(dsh_family()[1:] if name in ("family", "sessions") else (), 1):
        log.records[0] |= {"cwd": "/home/dev/shop"}
        if log.records[0]["parentSession"] == "session-top":
            log.records[0]["parentSession"] = "demo"
        os.utime(log.write(log.path_in(home)), (now / 1000 - age**4,) * 2)
    app, taken = app_for(path, now, theme=theme), []

    async def script(pilot):
        await pressing(*keys)(pilot)
        taken.append(app.export_screenshot(title="ctxtop"))

    drive(app, script, size)
    return self_contained(taken[0])


def self_contained(svg):
    """Loads no font, and draws bars as shapes, since fonts leave seams between blocks."""

    def shapes(found):
        style, left, baseline, signs = found[1], float(found[2]), float(found[3]), found[4]
        bottom = baseline + 5.9
        return "".join(
            f'<rect class="{style}" x="{left + at * _CELL:.1f}" y="{bottom - _ROW * height:.1f}" '
            f'width="{_CELL * width + 0.2:.1f}" height="{_ROW * height:.1f}" shape-rendering="crispEdges"/>'
            for at, (width, height) in (
                (at, _BLOCKS[sign]) for at, sign in enumerate(signs.replace("&#160;", " ")) if sign != " "
            )
        )

    svg = re.sub(r"\s*@font-face \{.*?\}|\s*<!--.*?-->", "", svg, flags=re.S)
    svg = svg.replace("Fira Code, monospace", "'Fira Code', 'DejaVu Sans Mono', Menlo, Consolas, monospace")
    svg = re.sub(
        rf'<text class="(\S+)" x="(\S+)" y="(\S+)"[^>]*>((?:[{"".join(_BLOCKS)}]|&#160;)+)</text>',
        shapes,
        svg,
    )
    return re.sub(r"terminal-\d+", "terminal", re.sub(r"[ \t]+\n", "\n", svg))


if __name__ == "__main__":
    os.environ.pop("NO_COLOR", None)
    for shot in SHOTS:
        with tempfile.TemporaryDirectory() as folder:
            os.environ |= dict.fromkeys(("HOME", "DSH_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"), folder)
            (FOLDER / f"{shot}.svg").write_text(shoot(shot, Path(folder)), encoding="utf-8")
