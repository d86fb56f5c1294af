"""What ctxtop makes of recordings of Pi and OpenCode, beyond the figures that `conform` compares."""

import json
import os
import shutil
from pathlib import Path

import pytest

from meter_core import Source, audit, open_log, read_text, search

LEDGERS = sorted(Path(os.environ.get("MORE_LOGS", "../shared/more-agents")).glob("*/*/expected.json"))


@pytest.fixture(params=LEDGERS, ids=lambda path: "/".join(path.parts[-3:-1]))
def case(request, tmp_path):
    ledger = json.loads(request.param.read_text())
    folder = shutil.copytree(request.param.parent, tmp_path / "case", copy_function=shutil.copyfile)
    member = None if ledger["agent"] == "pi" else ledger["mainThread"]
    return ledger, Source(str(folder / ledger["mainLog"]), member)


def test_the_gauge_and_the_messages_are_near_the_ledgers(case):
    ledger, source = case
    snapshot = open_log(source, strict=True)
    gauge = next(one for one in reversed(snapshot.attempts) if one.reading).gauge
    assert gauge.tokens == pytest.approx(ledger["lastMainPromptTokens"], rel=0.03)
    assert gauge.composition.message_tokens == pytest.approx(
        ledger["lastMainSizes"]["messages"]["tokens"], rel=0.12
    )
    assert snapshot.activity.state == "idle"


def test_summaries_and_what_started_them(case):
    ledger, source = case
    # OpenCode 2 logs an overflow as any other automatic compaction.
    overflow = "pressure" if ledger["agent"] == "opencode-2" else "overflow"
    expected = {"compact-auto": {"pressure"}, "compact-manual": {"manual"}, "overflow": {overflow}}
    triggers = {one.trigger for one in open_log(source).moments if one.kind == "summary"}
    assert triggers == expected.get(ledger["scenario"], set())


def test_the_window_is_the_clients_own(case):
    ledger, source = case
    said = ledger["clientReported"][-1]["value"]
    window = said["contextUsage"]["contextWindow"] if ledger["agent"] == "pi" else said["limit"]["context"]
    configured = ledger["scenario"] == "compact-auto"
    assert open_log(source, window=window if configured else None).limits().window == window


def test_text_search_and_audit(case):
    _, source = case
    snapshot = open_log(source)
    assert audit(snapshot).carried_tokens == snapshot.billed.own.prompt
    texts = {part.kind: read_text(part) for part in snapshot.nodes.parts()}
    assert any(hit.in_window for hit in search(texts["user"], source))
