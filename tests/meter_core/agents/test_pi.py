"""Pi's sessions."""

import json
import pickle

import pytest

from meter_core import Contents, Family, Index, LogError, Meter, Totals, audit, open_log, read_text, search
from meter_core.agents.pi.reader import PiReader
from meter_core.insights.outlook import cache_expiry
from tests.support.dsh import DshLog, tool
from tests.support.generate import pi_session
from tests.support.pi import PiLog, call, text, usage

MINUTE = 60_000
MEMORY = '<project_instructions path="/srv/shop/AGENTS.md">\nLeave migrations alone.\n</project_instructions>'
SKILLS = "<skill>\n  <name>deploy</name>\n</skill>\n<skill>\n  <name>review</name>\n</skill>"


def asked(**about):
    log = PiLog(**about)
    log.system([tool("read"), tool("mcp__docs__find")], preamble="be brief")
    log.user("first")
    return log


def labels(snapshot):
    return [part.label for node in snapshot.nodes for part in node.parts]


def test_its_header_is_told_from_dshs():
    assert [log.snapshot().session.agent for log in (PiLog(), DshLog(3))] == ["pi", "dsh"]


def test_the_prompt_is_input_and_cache_and_reasoning_is_within_output():
    log = asked()
    log.reply(usage(5, 300, 4000, 1000, reasoning=250), {"type": "thinking", "thinking": "hm"}, text("done"))
    snapshot = log.snapshot()
    assert (snapshot.gauge.last_prompt, snapshot.gauge.tokens) == (5005, 5305)
    assert snapshot.billed.own == Totals(5, 300, 4000, 1000)
    assert [part.tokens for part in snapshot.nodes.parts()[-2:]] == [250, 50]
    assert (snapshot.session.title, snapshot.activity.state) == ("first", "idle")


def test_a_failure_ends_the_turn_until_an_edit_says_that_it_is_retried():
    log = asked()
    log.step(usage(5000), "text")
    tokens = log.snapshot().gauge.tokens
    failed = log.fail('429 {"error":{"type":"rate_limit_error","message":"slow down"}}')
    assert (log.snapshot().activity.state, log.snapshot().turns[0].reason) == ("idle", "error")
    log.edit(failed)
    assert (log.snapshot().activity.state, log.snapshot().gauge.tokens) == ("backoff", tokens)
    log.reply(usage(5100))
    snapshot = log.snapshot()
    assert [(row.turn, row.step, row.attempt) for row in snapshot.attempts] == [
        (1, 1, 1),
        (1, 2, 1),
        (1, 2, 2),
    ]
    failure = snapshot.attempts[1].failure
    assert (failure.status, failure.code, failure.message) == (429, "rate_limit_error", "slow down")
    assert [turn.reason for turn in snapshot.turns] == ["completed"]


def test_a_cut_stream_is_billed_but_is_no_reading_and_is_not_sent_again():
    log = asked()
    log.step(usage(5000), "text")
    log.fail("terminated", usage(9000, 4), text("half"))
    snapshot = log.snapshot()
    assert (snapshot.gauge.last_prompt, snapshot.billed.own.prompt) == (5000, 14_000)
    assert "half" not in labels(snapshot) and not snapshot.billed_in_full


def test_a_prompt_typed_during_a_turn_steers_it():
    log = asked()
    log.step(usage(5000), "text")
    log.user("and also")
    log.reply(usage(5100))
    assert [(turn.steps, turn.reason) for turn in log.snapshot().turns] == [(2, "completed")]


def test_a_branch_has_its_own_context_and_tools_and_the_bill_has_every_branch():
    log = asked()
    fork = log.reply(usage(1000))
    log.system([tool("grep")], ["read"])
    log.user("second")
    tip = log.reply(usage(2000))
    log.last = fork
    log.add("branch_summary", summary="tried it", fromId=tip, usage=usage(300))
    snapshot = log.snapshot()
    assert labels(snapshot) == ["first", "done", "summary of a branch that was left"]
    assert [one.name for one in snapshot.gauge.header.tools] == ["read", "mcp__docs__find"]
    assert snapshot.billed.own.prompt == 3300
    log.last = tip
    log.user("third")
    snapshot = log.snapshot()
    assert labels(snapshot) == ["first", "done", "second", "done", "third"]
    assert [one.name for one in snapshot.gauge.header.tools] == ["mcp__docs__find", "grep"]


def test_the_last_edit_on_the_branch_counts(tmp_path):
    log = asked()
    result = log.step(usage(1000), "needle " * 500, path="a.py")
    before = log.reply(usage(2000))
    log.edit(result)
    log.edit(result, "shorter")
    path = log.write(tmp_path / "log")
    (part,) = [part for part in open_log(path).nodes.parts() if part.kind == "result"]
    assert (part.label, read_text(part)) == ("read a.py", "shorter")
    assert [hit.left_by for hit in search("needle", path)] == ["prune"]
    assert open_log(path).limits().compact_at_source == "default"
    log.last = before
    log.user()
    assert [hit.in_window for hit in search("needle", log.write(path))] == [True]


def test_a_compaction_keeps_the_path_from_its_first_kept_record():
    log = PiLog()
    log.system([tool("read")], preamble="be brief", project_context=MEMORY)
    log.user("first")
    old = log.step(usage(1000), "old", path="old.py")
    log.reply(usage(2000))
    kept = log.user("second")
    new = log.step(usage(3000), "new", path="new.py")
    log.edit(old, "cut")
    log.edit(new, "cut")
    log.compact(keep=kept, counts=usage(700, 90))
    snapshot = log.snapshot()
    assert labels(snapshot) == [
        "second",
        "read new.py",
        "read new.py",
        "summary of earlier history",
        "AGENTS.md",
    ]
    assert (snapshot.attempts[-1].kind, snapshot.attempts[-1].prompt) == ("summary", 700)
    assert [one.kind for one in snapshot.moments] == ["prune", "summary"]


@pytest.mark.parametrize(
    ("model", "before", "trigger"),
    [
        ("gpt-6.2-sol", 255_617, "pressure"),
        ("gpt-6.2-sol", 255_616, "manual"),
        ("my-own", 255_617, "unknown"),
    ],
)
def test_between_turns_only_the_size_says_what_started_a_compaction(model, before, trigger):
    log = asked(model=model)
    log.reply(usage(before))
    log.compact(before=before)
    assert log.snapshot().moments[-1].trigger == trigger


@pytest.mark.parametrize("error", ["prompt is too long: 9 tokens > 8 maximum", "400 in other words"])
def test_a_refused_prompt_is_compacted_and_says_nothing_of_the_mark(error):
    log = asked()
    log.edit(log.fail(error))
    assert log.snapshot().activity.state == "compacting"
    log.compact(counts=usage(100))
    log.reply(usage(500))
    snapshot = log.snapshot()
    assert (snapshot.moments[-1].trigger, snapshot.limits().compact_at_source) == ("overflow", "default")


@pytest.mark.parametrize(
    ("model", "options", "expected"),
    [
        ("gpt-6.2-sol", {}, (272_000, 255_616, True)),
        ("claude-haiku-4-5", {}, (200_000, 183_616, True)),
        ("gpt-6.2-sol", {"window": 50_000}, (50_000, 33_616, False)),
        ("my-own", {}, (None, None, False)),
    ],
)
def test_the_mark_is_16384_below_a_window_that_is_only_assumed(model, options, expected):
    limits = asked(model=model).snapshot(**options).limits()
    assert (limits.window, limits.compact_at, limits.mark_assumed) == expected
    assert limits.window_assumed == limits.mark_assumed


def test_a_mark_that_prompts_have_passed_is_not_shown():
    log = asked(model="claude-haiku-4-5")
    log.reply(usage(199_000))
    assert log.snapshot().limits().compact_at is None


def test_warming_is_billed_and_restarts_the_caches_clock_but_adds_nothing():
    log = asked()
    log.reply(usage(5, write=50_000))
    log.time += 4 * MINUTE
    log.add("usage", kind="cache_warm", model=log.model, usage=usage(5, 1, read=50_000))
    snapshot = log.snapshot()
    assert (snapshot.gauge.tokens, snapshot.billed.own.prompt) == (50_015, 100_010)
    assert cache_expiry(snapshot).at == log.time + 5 * MINUTE
    log.time += 4 * MINUTE
    log.user()
    log.reply(usage(5, write=50_100))
    assert log.snapshot().attempts[-1].cache_miss.cause == "unexplained"


def test_a_fork_does_not_pay_for_its_copies_and_knows_its_parent(home):
    parent = asked()
    parent.reply(usage(1000))
    path = parent.write(parent.path_in(home / ".pi/agent"))
    fork = PiLog("pi2", time=parent.time + 1, parentSession=f"/moved/{path.name}")
    fork.records[1:], fork.last = parent.records[1:], parent.last
    assert fork.snapshot().billed.own == Totals()
    fork.user()
    fork.reply(usage(1200))
    fork.write(fork.path_in(home / ".pi/agent"))
    snapshot = open_log("pi2")
    assert (snapshot.billed.own.prompt, snapshot.billed.inherited.prompt) == (1200, 1000)
    assert Family(Index().find("pi2")).refresh(snapshot.session).parent.path == str(path)


def test_a_subagent_is_billed_from_the_details_of_its_result():
    log = asked()
    log.reply(usage(1000), call("c", "subagent"), stop="toolUse")
    replies = [{"role": "assistant", "model": log.model, "usage": usage(size)} for size in (200, 300)]
    log.result("c", "ok", details={"results": [{"messages": replies}]}, usage=usage(500, 20))
    log.result("c", "ok", details={"results": "another tool's"}, usage=usage(70, cost={"total": 0.5}))
    billed = log.snapshot().billed
    assert (billed.own.prompt, billed.delegated.prompt) == (1070, 500)


def test_what_fills_the_window_is_named_in_the_users_words(tmp_path):
    log = PiLog()
    log.system([tool("mcp__docs__find")], preamble="be brief", project_context=MEMORY, skills=SKILLS)
    log.user('<skill name="deploy" location="/s/SKILL.md">\nShip it.\n</skill>\n\nto staging')
    log.step(usage(2000), "text", path="/srv/shop/cart.py")
    log.step(usage(2100), "text", "bash", command="git status")
    log.system(rules="be kind")
    log.message("bashExecution", None, command="make test", output="ok")
    log.message("bashExecution", None, command="unseen", output="ok", excludeFromContext=True)
    log.add("custom_message", customType="notes", content="a note")
    log.reply(usage(2300))
    snapshot = open_log(log.write(tmp_path / "log"), strict=True)
    found = audit(snapshot)
    assert {(one.kind, one.label) for one in found.sources} >= {
        *[
            ("memory", "AGENTS.md"),
            ("skill", "deploy"),
            ("skill", "review"),
            ("mcp", "docs"),
            ("hook", "notes"),
        ],
        *[("file", "cart.py"), ("command", "git status"), ("command", "make test")],
    }
    assert (found.carried_tokens, snapshot.session.title) == (6400, "/deploy to staging")
    groups = Contents().show(snapshot.nodes, snapshot.gauge).groups
    texts = [read_text(part) for group in groups for part in group.parts]
    assert {"be brief", "be kind", MEMORY} <= set(texts) and "unseen" not in "".join(texts)


def test_format_1_has_no_ids_and_no_prompt():
    log = PiLog()
    for words in ("first", "second"):
        log.user(words)
        log.reply(usage(3000))
    log.add("compaction", summary="summary", firstKeptEntryIndex=4)
    del log.records[0]["version"]
    for record in log.records[1:]:
        del record["id"], record["parentId"]
    snapshot = log.snapshot()
    assert labels(snapshot) == ["second", "done", "summary of earlier history"]
    assert snapshot.composition.system_tokens is None


def test_a_newer_format_is_refused():
    with pytest.raises(LogError, match="format 4"):
        PiLog(version=4).snapshot()


def test_a_damaged_record_takes_no_other_with_it_and_an_unknown_one_is_no_damage():
    log = asked()
    log.add("bookmark", message=7)
    log.reply(usage(-1))
    log.user("second")
    meter = Meter()
    for line in log.lines()[1:]:
        meter.feed(line)
    snapshot = meter.snapshot()
    assert labels(snapshot) == ["first", "second"]
    assert [problem.line for problem in snapshot.problems] == [1, 5]


@pytest.mark.parametrize("by", ["default", "variable", "setting"])
def test_a_session_is_found_by_its_folder(home, monkeypatch, by):
    log, root, cwd = asked(cwd=str(home)), home / ".pi/agent", home
    path = log.path_in(root, "-" + str(home).replace("/", "-") + "--")
    if by != "default":
        path = home / "kept" / path.name
    if by == "variable":
        monkeypatch.setenv("PI_CODING_AGENT_SESSION_DIR", "~/kept")
    elif by == "setting":
        root.mkdir(parents=True)
        (root / "settings.json").write_text(json.dumps({"sessionDir": "kept"}))
    log.write(path)
    assert Index().newest(cwd).source.path == str(path)


def test_the_reader_can_be_pickled_half_way():
    lines, reader = pi_session(1, steps=1500).lines(), PiReader({})
    for index, line in enumerate(lines[:-9]):
        reader.read(line, index)
    copy = pickle.loads(pickle.dumps(reader))
    for index, line in enumerate(lines[-9:], len(lines) - 9):
        assert copy.read(line, index) == reader.read(line, index)


def test_a_prompt_that_is_short_by_the_earlier_reasoning_explains_its_miss():
    log = PiLog(model="gpt-5.5")
    log.system(base="s" * 20_000)
    log.user()
    thought = {"type": "thinking", "thinking": "short"}
    log.reply(usage(5100, 8050, reasoning=8000), thought, call("a", path="x"), stop="toolUse")
    log.result("a", "w" * 80_000)
    log.reply(usage(28_150, 50, 5000))
    log.user("next")
    log.reply(usage(20_210, 50, 5000))
    assert log.snapshot().attempts[-1].cache_miss.cause == "reasoning"


def test_a_fork_with_nothing_of_its_own_has_no_children():
    fork = PiLog(parentSession="/srv/parent.jsonl")
    fork.records[0]["timestamp"] = "2030-01-01T00:00:00.000Z"
    fork.user()
    fork.reply(usage(1000), call("a", "subagent"), stop="toolUse")
    fork.result("a", "ok", details={"results": [{"messages": [{"role": "assistant", "usage": usage(500)}]}]})
    billed = fork.snapshot().billed
    assert (billed.inherited.total, billed.delegated.total) == (1010, 0)
