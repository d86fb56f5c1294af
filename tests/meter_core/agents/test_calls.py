"""What a call is about, in any agent's log."""

import pytest

from meter_core import Contents
from tests.support import claude_code, codex, dsh, opencode, pi
from tests.support.claude_code import ClaudeLog, use


def about(part):
    return part.label, part.origin.kind, part.origin.name


def called(*calls, cwd="/srv/shop"):
    log = ClaudeLog(cwd=cwd)
    for id, (name, arguments, result) in enumerate(calls):
        log.answer(claude_code.usage(100), use(str(id), name) | {"input": arguments}, "tool_use")
        log.result(str(id), result)
    return log.snapshot()


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("mcp__db__dump", {"path": "a.sql"}, ("mcp__db__dump a.sql", "mcp", "db")),
        ("web.run", {"count": 3, "topic": "tax"}, ("web.run tax", "tool", "run")),
        ("Clock", {}, ("Clock", "tool", "Clock")),
        ("Clock", {"zone": 2}, ("Clock", "tool", "Clock")),
        ("Sum", [1, 2], ("Sum [1,2]", "tool", "Sum")),
        ("Bash", {"command": ["ls", "-l"]}, ("Bash ls -l", "command", "ls -l")),
        ("Grep", {"pattern": "tax", "offset": 5}, ("Grep tax", "tool", "Grep")),
        ("Edit", {"file_path": "a.py", "old": "x"}, ("Edit a.py", "file", "a.py")),
    ],
)
def test_a_calls_label_and_source(name, arguments, expected):
    assert [about(node.parts[0]) for node in called((name, arguments, "ok")).nodes] == [expected] * 2


def test_paths_stay_whole_in_a_session_at_the_root():
    snapshot = called(("Read", {"file_path": "/etc//hosts"}, "ok"), cwd="/")
    assert snapshot.nodes[0].parts[0].label == "Read /etc//hosts"


@pytest.mark.parametrize(
    ("job", "expected"),
    [
        ("b1", ("Wait make", "command", "make")),
        ("b2", ("Wait pytest", "command", "pytest")),
        ("b3", ("Wait for running job b3", "tool", "Wait")),
    ],
)
def test_waiting_for_a_job_counts_as_the_command_that_started_it(job, expected):
    snapshot = called(
        ("Bash", {"command": "make"}, "ID: b1"),
        ("Bash", {"command": "pytest"}, "Running with ID b2."),
        ("Read", {"file_path": "a.txt"}, "ID: b3"),
        ("Wait", {"task_id": job}, "ok"),
    )
    assert about(snapshot.nodes[-1].parts[0]) == expected


@pytest.mark.parametrize("name", ["Grep", "mcp__db__find"])
def test_the_same_call_to_any_tool_is_a_repeat(name):
    snapshot = called(*((name, {"query": query}, str(at)) for at, query in enumerate("aba")))
    repeats = Contents().show(snapshot.nodes, snapshot.gauge).repeats()
    assert [(label, count) for label, count, _ in repeats] == [(f"{name} a", 2)]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("*** Update File: a.py\n@@", ("exec a.py", "file", "a.py")),
        ('cmd: "ls -l"', ("exec ls -l", "command", "ls -l")),
        ("tools.clock()", ("exec clock", "tool", "exec")),
        ("1 + 1", ("exec 1 + 1", "tool", "exec")),
    ],
)
def test_a_scripts_source_is_what_it_works_on(script, expected):
    log = codex.CodexLog()
    log.item({"type": "custom_tool_call", "name": "exec", "call_id": "c", "input": script})
    assert about(log.snapshot().nodes[-1].parts[0]) == expected


def test_a_command_that_the_user_ran_is_grouped_apart():
    log = pi.PiLog()
    log.message("bashExecution", "", command="ls", output="a.py")
    part = log.snapshot().nodes[-1].parts[0]
    assert (part.name, *about(part)) == ("your commands", "!ls", "command", "ls")


def test_dshs_record_of_a_call_names_one_that_no_reply_had():
    log = dsh.DshLog().opened()
    log.add("tool/call", {"callId": "c", "name": "read", "arguments": '{"path":"a.py"}'})
    log.result("c", dsh.text(10))
    part = log.snapshot().nodes[-1].parts[0]
    assert (about(part), part.visual, part.hidden) == (("read a.py", "file", "a.py"), 0, False)


def test_the_same_call_to_one_of_opencodes_servers_is_a_repeat():
    log = opencode.OpenCode1()
    log.user()
    for step, query in enumerate("aba"):
        log.step(opencode.usage(5000 + 100 * step), str(step), "docs_find", query=query)
    snapshot = log.snapshot()
    repeats = Contents().show(snapshot.nodes, snapshot.gauge).repeats()
    assert [(label, count) for label, count, _ in repeats] == [("docs_find a", 2)]
