"""`search`, `diff` and `audit`."""

import json
import time

import pytest

from tests.support import claude_code, codex
from tests.support.dsh import DshLog, tool, usage
from tests.support.log import START
from tests.support.terminal import run
from tui.demo.story import HISTORY_SECONDS, Story


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo") / "log.zstd"
    Story(path, START).play(HISTORY_SECONDS + 24)
    return path


def as_json(*arguments):
    done = run(*arguments, "--json")
    assert (done.returncode, done.stderr) == (0, "")
    document = json.loads(done.stdout)
    assert document["schema"] == 1
    return document


def test_the_demo_loses_an_instruction_in_its_summary(demo):
    lost, edit = as_json("search", "MIGRATIONS", demo)["hits"]
    assert (lost["kind"], lost["inWindow"], lost["leftBy"], lost["inSummary"]) == (
        "user",
        False,
        "summary",
        False,
    )
    assert "NEVER touch the migrations folder" in lost["excerpt"]
    assert (edit["label"], edit["inWindow"], edit["leftBy"]) == ("edit migrations/0007_totals.py", True, None)
    assert edit["seq"] > lost["leftAtSeq"]
    assert "which does not mention it" in run("search", "migrations", demo).stdout


def test_a_search_with_no_hit_exits_1_and_an_empty_one_is_refused(demo):
    done = run("search", "nowhere", demo)
    assert (done.returncode, done.stdout) == (1, "0 hits\n")
    assert run("search", " ", demo).returncode == 2


def started(path, rules, tools):
    log = DshLog().opened(tools=tools)
    log.user("# AGENTS.md\n" + rules, kind="agent-instructions")
    log.step(usage(log.snapshot().gauge.tokens))
    return log.write(path)


def test_diff_of_two_sessions(tmp_path):
    before = started(tmp_path / "a", "keep\n" + "old " * 100, [tool("read"), tool("mcp__db__query", 2000)])
    after = started(tmp_path / "b", "keep\nnew!", [tool("read")])
    document = as_json("diff", before, after)
    rows = [(one["change"], one["kind"], one["label"]) for one in document["changes"]]
    assert rows == [("removed", "schema", "mcp__db__query"), ("changed", "injected", "AGENTS.md")]
    assert document["changes"][1]["tokens"] == pytest.approx(-99, abs=1)
    assert document["before"]["promptTokens"] - document["after"]["promptTokens"] > 599
    text = run("diff", before, after).stdout
    assert "+new!" in text and "-old old" in text and "first prompt" in text


def test_diff_of_two_moments(demo):
    summary = next(one for one in as_json("report", demo)["events"] if one["kind"] == "summary")
    changes = as_json("diff", demo, "--from", summary["seq"] - 1, "--to", summary["seq"] + 3)["changes"]
    assert {(one["change"], one["tokens"] > 0) for one in changes} == {("removed", False), ("added", True)}
    assert [one["kind"] for one in changes if one["change"] == "added"] == ["summary"]
    for wrong in ([demo], [demo, "--to", "5"], [demo, demo, "--from", "1"], [demo, "--from", "99999"]):
        done = run("diff", *wrong)
        assert done.returncode == 2 and done.stderr.count("\n") == 1


def test_the_audit_adds_up_and_ranks_its_findings(demo):
    document, report = as_json("audit", demo), as_json("report", demo)
    prompts = sum(count for key, count in report["billed"]["own"].items() if key != "outputTokens")
    assert sum(one["carriedTokens"] for one in document["sources"]) == prompts
    savings = [one["usd"] for one in document["findings"]]
    assert savings == sorted(savings, reverse=True) and len(savings) > 1
    assert document["findings"][0]["text"] in run("audit", demo).stdout


def test_the_first_prompt_is_held_to_a_budget(tmp_path):
    log = DshLog().opened()
    assert run("check", log.write(tmp_path / "log"), "--max-start-up", "5k").returncode == 2
    log.step(usage(5000))
    log.step(usage(9000))
    codes = [
        run("check", log.write(tmp_path / "log"), "--max-start-up", most).returncode for most in (5000, 4999)
    ]
    assert codes == [0, 1]


def test_status_has_the_cache_and_the_quotas(tmp_path):
    now, fields = round(time.time()), "{cache} {cold_cost} {quota_5h} {resets_5h} {quota_week} {resets_week}"
    log = claude_code.ClaudeLog(model="claude-opus-4-5")
    log.time = now * 1000 - 630_000
    log.turn(claude_code.usage(0, 10, 0, 99_990, cache_creation={"ephemeral_1h_input_tokens": 99_990}))
    limits = {"five_hour": {"used_percentage": 42.2, "resets_at": now + 9000}, "seven_day": None}
    hook = {"transcript_path": str(log.write(tmp_path / "claude")), "rate_limits": limits}
    assert run("status", "-", "--format", fields, input=json.dumps(hook)).stdout == "49m $1.00 42% 2h – –\n"
    log = codex.CodexLog()
    log.turn(codex.usage(5000))
    over, week = (
        {"used_percent": 7, "window_minutes": span, "resets_at": at}
        for span, at in ((300, now - 5), (10080, now + 300_000))
    )
    log.event("token_count", info=None, rate_limits={"primary": over, "secondary": week})
    assert run("status", log.write(tmp_path / "codex"), "--format", fields).stdout == "– – – – 7% 3d\n"
