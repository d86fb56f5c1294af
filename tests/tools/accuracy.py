"""Prints the tables of docs/accuracy.md: python -m tests.tools.accuracy SHARED

SHARED holds `field/`, sessions that real providers billed, and `logs/`, recordings with a ledger.
"""

import json
import sys
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from statistics import median, quantiles

from meter_core import forecast, open_log

AGENTS = ("claude-code", "codex")


def table(heading, rows):
    print(f"| {heading} | Claude Code | Codex |\n|---|--:|--:|")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")
    print()


def spread(errors):
    if len(errors) < 5:
        return "–"
    return " / ".join(
        f"{one:.2%}" if one < 0.01 else f"{one:.0%}" if one > 0.05 else f"{one:.1%}"
        for one in (median(errors), quantiles(errors, n=10)[8])
    )


def gauge_errors(snapshot):
    summaries = [one.seq for one in snapshot.moments if one.kind == "summary"]
    for last, row in pairwise(one for one in snapshot.attempts if one.reading):
        error = abs(row.gauge.tokens - row.prompt)
        yield "The gauge, against the next prompt", error / row.prompt
        if any(last.gauge.seq < seq <= row.gauge.seq for seq in summaries):
            yield "The same, just after a compaction", error / row.prompt
        elif row.turn == last.turn and (added := row.growth - last.usage.output_tokens) >= 1000:
            yield "An addition of 1,000 tokens or more, before it is counted", error / added


def forecasts(snapshot, left):
    """What is forecast of reaching the size that the window really had that many steps later."""
    rows = [one for one in snapshot.attempts if one.kind == "reply"]
    cuts = {one.step for one in snapshot.moments if one.trigger}
    for at in range(len(rows) - left):
        if cuts.isdisjoint(range(at, at + left + 1)):
            ahead = forecast(rows[: at + 1], rows[at].gauge.tokens, rows[at + left].gauge.tokens)
            yield from [ahead.steps] if ahead else []


def ledger_error(path):
    ledger = json.loads(path.read_text())
    last = next(one for one in reversed(open_log(path.parent / ledger["mainLog"]).attempts) if one.reading)
    return abs(last.gauge.composition.message_tokens / ledger["lastMainSizes"]["messages"]["tokens"] - 1)


def main(shared):
    errors, steps = defaultdict(list), defaultdict(list)
    for agent in AGENTS:
        sessions = [open_log(path) for path in sorted((shared / "field" / agent).iterdir())]
        found = defaultdict(list)
        for name, error in (pair for one in sessions for pair in gauge_errors(one)):
            found[name].append(error)
        for name in sorted(found, key=lambda name: name.replace("An", "Z")):
            errors[name].append(spread(found[name]))
        ledgers = (shared / "logs" / agent).glob("*/expected.json")
        errors["`messages`, against a scripted server's ledger"].append(
            spread(list(map(ledger_error, ledgers)))
        )
        for left in (10, 30, 100):
            cuts = quantiles([said for one in sessions for said in forecasts(one, left)], n=10)
            steps[left].append(f"{cuts[4]:.0f} ({cuts[0]:.0f} to {cuts[8]:.0f})")
    table("Error, median / 90th percentile", errors)
    table("Steps really left", steps)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
