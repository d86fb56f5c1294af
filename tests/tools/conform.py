"""Check ctxtop against logs recorded from real agents.

    python -m tests.tools.conform [--command ctxtop] FOLDER ...

dsh cases: `ctxtop trace` must equal dsh's own meter at every event. Both sides may leave out
events that change nothing, so each is read as a step function of seq. `ctxtop report --json`
must give the same final nodes, and the billed totals.
Other agents' cases: the report must match the model server's ledger.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from bisect import bisect_right
from pathlib import Path
from typing import Any

from tests.support.terminal import CTXTOP

type Json = dict[str, Any]
HOMES = ("HOME", "DSH_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "PI_CODING_AGENT_DIR", "XDG_DATA_HOME")
BUCKETS = ("uncachedInputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")


def run(command: list[str], *arguments: object, opencode: Path | None = None) -> str:
    """`opencode` is a folder to copy to OpenCode's home."""
    with tempfile.TemporaryDirectory() as empty:
        env = os.environ | dict.fromkeys(HOMES, empty) | {"OPENCODE_DB": ""}
        if opencode:
            shutil.copytree(opencode, Path(empty) / "opencode", copy_function=shutil.copyfile)
        done = subprocess.run(
            [*command, *map(str, arguments)], capture_output=True, encoding="utf-8", env=env
        )
    if done.returncode:
        raise ValueError(f"exit {done.returncode}: {done.stderr.strip()[-300:]}")
    return done.stdout


def same(what: str, want: object, got: object) -> None:
    if want != got:
        raise ValueError(f"{what}: expected {str(want)[:300]}, got {str(got)[:300]}")


def add(*usages: Json) -> Json:
    return {key: sum(usage[key] for usage in usages) for key in BUCKETS}


def figures(row: Json) -> Json:
    measure = row["measure"]
    return {
        "baseline": (measure["baseline"]["kind"], measure["baseline"]["tokens"]),
        **{key: measure[key] for key in ("surfaceDeltaTokens", "totalTokens", "surfaceTokens")},
        **{key: row[key] for key in ("tokenUsage", "contextPressure", "contextBreakdown")},
    }


def durable(readings: Path) -> list[Json]:
    """Drop readings of events that a crash lost: their seqs were used again."""
    rows: list[Json] = []
    for row in map(json.loads, readings.read_text().splitlines()):
        while rows and rows[-1]["seq"] >= row["seq"]:
            rows.pop()
        rows.append(row)
    return rows


def compare_trace(expected: list[Json], actual: list[Json]) -> None:
    ours, theirs = [row["seq"] for row in actual], [row["seq"] for row in expected]
    turn_ends_only = all(row["type"] == "turn/end" for row in expected)
    for seq in theirs if turn_ends_only else sorted({*theirs, *(s for s in ours if s >= theirs[0])}):
        want = figures(expected[bisect_right(theirs, seq) - 1])
        at = bisect_right(ours, seq) - 1
        if at < 0 and want["baseline"][0] == "none":
            continue
        got = figures(actual[at]) if at >= 0 else {}
        for key in want:
            same(f"seq {seq} {key}", want[key], got.get(key))


def check_dsh(command: list[str], readings: Path) -> None:
    case, expected = readings.parents[1], durable(readings)
    # Attachment prices depend on the length of the dsh home's path; the recordings' was 15.
    with tempfile.TemporaryDirectory(prefix="ds", dir="/tmp") as home:
        source = next(case.glob(f"sessions/*/{readings.stem}/session*"))
        log = Path(home) / source.relative_to(case)
        log.parent.mkdir(parents=True)
        shutil.copyfile(source, log)
        compare_trace(expected, [json.loads(line) for line in run(command, "trace", log).split("\n") if line])
        report = json.loads(run(command, "report", log, "--json"))
    if nodes := expected[-1]["measure"].get("nodes"):
        same(
            "final nodes",
            nodes,
            [{key: node[key] for key in nodes[0]} for node in report["measure"]["nodes"]],
        )
    if not (case / "billed.json").exists():
        return
    billed = json.loads((case / "billed.json").read_text())[readings.stem]
    rows = [row["usage"] for row in report["attempts"] if row["usage"] and not row["inherited"]]
    same("billed.own", billed["own"], add(report["billed"]["own"]))
    same("attempts with usage", billed["attemptsWithUsage"], len(rows))
    same("sum of attempts", billed["own"], add(*rows))


def check_ledger(command: list[str], path: Path) -> None:
    ledger = json.loads(path.read_text())
    if ledger["agent"].startswith("opencode"):
        report = json.loads(run(command, "report", ledger["mainThread"], "--json", opencode=path.parent))
    else:
        report = json.loads(run(command, "report", path.parent / ledger["mainLog"], "--json"))
    forked = re.search(r"\bfork\b", ledger["scenario"])
    paid = (
        ledger["totalsByThreadAndRole"][ledger["mainThread"]].values() if forked else [ledger["totalsInLog"]]
    )
    same("last prompt", ledger["lastMainPromptTokens"], report["contextPressure"].get("pressureTokens"))
    same("billed own + children", add(*paid), add(report["billed"]["own"], report["billed"]["children"]))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--command", default=shlex.quote(CTXTOP))
    options = parser.parse_args()
    passed = failed = 0
    for folder in options.folders:
        for pattern, check in (("**/readings/*.jsonl", check_dsh), ("**/expected.json", check_ledger)):
            for path in sorted(folder.glob(pattern)):
                try:
                    check(shlex.split(options.command), path)
                    passed += 1
                except (ValueError, KeyError, OSError) as error:
                    failed += 1
                    print(f"{path}: {type(error).__name__}: {error}")
    print(f"{passed} of {passed + failed} recorded logs agree")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main())
