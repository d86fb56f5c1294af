"""Prints the tables of docs/accuracy.md from recorded logs: python -m tests.tools.accuracy FOLDER"""

import json
import sys
from pathlib import Path
from statistics import median

from meter_core import forecast, open_log

ROOT = Path(sys.argv[1])


def error(ours, theirs):
    return "–" if ours is None else f"{100 * (ours - theirs) / theirs:+.1f}%"


def against_the_ledger(agent):
    print(f"| {agent} case | gauge | basis | system | tools | messages | not logged |")
    print("|---|--:|---|--:|--:|--:|--:|")
    for path in sorted((ROOT / agent).glob("*/expected.json")):
        ledger = json.loads(path.read_text())
        attempts = open_log(path.parent / ledger["mainLog"]).attempts
        last = next(row for row in reversed(attempts) if row.kind == "reply" and row.usage)
        sizes = {name: size["tokens"] for name, size in ledger["lastMainSizes"].items()}
        parts = last.gauge.breakdown
        logged = {
            "system": parts.system_tokens,
            "tools": parts.tools_tokens,
            "messages": parts.message_tokens,
        }
        unlogged = sum(sizes[name] for name, tokens in logged.items() if tokens is None)
        cells = [
            path.parent.name,
            error(last.gauge.tokens, ledger["lastMainPromptTokens"]),
            "measured" if last.gauge.measured else "estimated",
            *(error(tokens, sizes[name]) for name, tokens in logged.items()),
            error(parts.unlogged_tokens, unlogged),
        ]
        print("| " + " | ".join(cells) + " |")
    print()


def back_test():
    """At each request, the forecast against the steps that it really took until the next compaction."""
    snapshot = open_log(next((ROOT / "long").glob("sessions/*/*/*")))
    rounds = [moment.attempt - (moment.kind == "summary") for moment in snapshot.moments if moment.trigger]
    pairs = []
    for index, attempt in enumerate(snapshot.attempts):
        end = next((at for at in rounds if at > index), None)
        mark = snapshot.limits(attempt.gauge).compact_at
        ahead = forecast(snapshot.attempts[max(0, index - 256) : index + 1], attempt.gauge.tokens, mark)
        if ahead and end and attempt.kind == "reply":
            pairs.append((ahead.steps, end - index))
    print("| Steps really left | forecasts | median error, in steps | 90th percentile |\n|---|--:|--:|--:|")
    for low, high in ((1, 10), (11, 50), (51, 200), (201, 1000), (1, 1000)):
        errors = sorted(
            (abs(said - real), abs(said - real) / real) for said, real in pairs if low <= real <= high
        )
        steps, shares = (sorted(column) for column in zip(*errors, strict=True))
        cells = [
            f"{pick(steps):.0f} ({pick(shares):.0%})"
            for pick in (median, lambda one: one[len(one) * 9 // 10])
        ]
        name = "any" if (low, high) == (1, 1000) else f"{low} to {high}"
        print(f"| {name} | {len(errors):,} | {' | '.join(cells)} |")


against_the_ledger("claude-code")
against_the_ledger("codex")
back_test()
