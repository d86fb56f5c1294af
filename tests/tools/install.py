"""Installs ctxtop outside the checkout, from a built wheel and from a git URL, and runs each."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.dsh import DshLog
from tests.support.terminal import Terminal

ROOT = Path(__file__).parents[2]


def pip(python, *arguments):
    subprocess.run([python, "-m", "pip", "-q", "--disable-pip-version-check", *arguments], check=True)


def try_out(requirement, folder):
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    pip(folder / "bin/python", "install", requirement)
    env = dict.fromkeys(("HOME", "DSH_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"), str(folder)) | {
        "PYTHONPATH": ""
    }
    command = [
        folder / "bin/ctxtop",
        "status",
        DshLog().opened().write(folder / "log"),
        "--format",
        "{tokens}",
    ]
    assert subprocess.check_output(command, cwd=folder, env=os.environ | env) == b"~118\n"
    assert next(folder.glob("lib/*/site-packages/meter_core/py.typed"))
    with Terminal("demo", command=[folder / "bin/ctxtop"], env=env, cwd=folder) as terminal:
        terminal.shows("Fix cart rounding")
        terminal.shows(" list")
        terminal.press("q")
        assert terminal.exit_code() == 0
    print(f"ctxtop runs when installed from {folder.name}")


with tempfile.TemporaryDirectory() as scratch:
    pip(sys.executable, "wheel", "--no-deps", "-w", scratch, ROOT)
    try_out(next(Path(scratch).glob("*.whl")), Path(scratch) / "wheel")
    try_out(f"git+{ROOT.as_uri()}", Path(scratch) / "git")
