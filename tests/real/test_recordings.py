"""What ctxtop makes of logs that real agents wrote, beyond the figures that `conform` compares."""

import json
import os
from pathlib import Path
from statistics import median

import pytest

from meter_core import Contents, Family, Session, open_log, read_text
from tests.support.terminal import run
from tests.tools.accuracy import ledger_error

LOGS = Path(os.environ.get("LOGS", "../shared/logs")).absolute()
LEDGERS = sorted(LOGS.glob("*/*/expected.json"))


def recorded(case):
    return next((LOGS / case).glob("sessions/*/session-*/*"))


def causes(case):
    return [one.cache_miss.cause for one in open_log(recorded(case)).attempts if one.cache_miss]


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("switch", ["model", "tools", "model", "tools"]),
        ("basic", ["unexplained"]),  # The stub let its cache expire with no pause.
        ("retries", []),
        ("attachments", ["offload"]),
    ],
)
def test_the_causes_of_misses(case, expected):
    assert causes(f"dsh/v4/{case}") == expected


@pytest.mark.parametrize("case", ["dsh/v0/compaction", "dsh/v3/compaction", "dsh/v4/compaction", "long"])
def test_compactions_explain_every_miss_and_bear_out_the_default_mark(case):
    assert set(causes(case)) == {"prune", "summary"}
    assert open_log(recorded(case)).limits().compact_at_source == "default"


def test_misses_are_about_46_percent_of_the_long_logs_uncached_input():
    snapshot = open_log(recorded("long"))
    missed = sum(one.cache_miss.tokens for one in snapshot.attempts if one.cache_miss)
    assert missed / snapshot.billed.own.uncached_input_tokens == pytest.approx(0.46, abs=0.01)


def test_the_childrens_bill():
    session = Session(recorded("dsh/v4/children"))
    snapshot = session.refresh()
    billed = json.loads((LOGS / "dsh/v4/children/billed.json").read_text())
    del billed[snapshot.session.id]
    expected = sum(sum(child["own"].values()) for child in billed.values())
    assert Family(session.source).refresh(snapshot.session).billed(snapshot).total == expected


@pytest.mark.parametrize("path", LEDGERS, ids=lambda path: "/".join(path.parts[-3:-1]))
def test_summary_calls_the_gauge_and_item_text(path):
    ledger = json.loads(path.read_text())
    snapshot = open_log(path.parent / ledger["mainLog"], strict=True)
    summaries = [one for one in snapshot.attempts if one.kind == "summary"]
    assert len(summaries) == sum(request["role"] == "compaction" for request in ledger["requests"])
    last = next(one for one in reversed(snapshot.attempts) if one.kind == "reply" and one.usage)
    assert last.gauge.tokens == pytest.approx(ledger["lastMainPromptTokens"], rel=0.08)
    for group in Contents().show(snapshot.nodes, snapshot.gauge).groups:
        for part in group.parts:
            assert read_text(part) or "encrypted" in part.label


def test_the_status_line_on_claude_codes_own_input():
    case = LOGS / "claude-code/interactive"
    hook = json.loads((case / "statusline-stdin.ndjson").read_text().splitlines()[-1])
    hook["transcript_path"] = str(next(case.glob("projects/*/*.jsonl")))
    assert (
        run("status", "-", "--format", "{tokens} of {window}", input=json.dumps(hook)).stdout
        == "7.2k of 1M\n"
    )


def test_messages_are_near_the_ledgers():
    errors = [ledger_error(path) for path in LEDGERS]
    assert median(errors) <= 0.03 and sorted(errors)[len(errors) * 9 // 10] <= 0.12
