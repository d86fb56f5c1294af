"""What each agent adds by itself is cut into the things that the user knows, and calls are named."""

import pytest

from meter_core import Contents, audit
from tests.support import claude_code, codex, dsh
from tests.support.provider import Script

SKILLS = "Skills:\n- deploy: ships it\n- `db:review`: reads a migration\n"


def injected(snapshot):
    parts = [part for part in snapshot.nodes.parts() if part.kind == "injected"]
    return [(part.origin.kind, part.origin.name) if part.origin else part.label for part in parts]


@pytest.mark.parametrize(
    ("about", "text", "things"),
    [
        (
            {"type": "instructions"},
            "Contents of /srv/shop/CLAUDE.md (project):\nrule\nContents of /etc/CLAUDE.md:\nrule",
            [("memory", "CLAUDE.md"), ("memory", "/etc/CLAUDE.md")],
        ),
        ({"type": "nested_memory", "path": "/srv/shop/db/CLAUDE.md"}, "rule", [("memory", "db/CLAUDE.md")]),
        ({"type": "skill_listing"}, SKILLS, [("skill", "deploy"), ("skill", "db:review")]),
        (
            {"type": "mcp_instructions_delta", "addedNames": ["my db", "jira"]},
            "## my db\nuse it\n## Tips\nmore\n## jira\nuse it",
            [("mcp", "my_db"), ("mcp", "jira")],
        ),
        (
            {"type": "deferred_tools_delta"},
            "These tools can be loaded:\nWebFetch\nmcp__jira__get\nmcp__jira__put",
            ["deferred tools", ("mcp", "jira")],
        ),
        ({"type": "hook_additional_context", "hookName": "lint"}, "tidy", [("hook", "lint")]),
        ({"type": "edited_text_file", "filename": "/srv/shop/a.py"}, "x = 1", [("file", "a.py")]),
        ({"type": "todo_reminder"}, "none", ["todo reminder"]),
    ],
)
def test_claude_codes_attachments(about, text, things):
    log = claude_code.ClaudeLog()
    log.user("go")
    before = log.snapshot().context_breakdown.message_tokens
    log.link("attachment", attachment=about, rendered=[{"content": text}])
    snapshot = log.snapshot()
    assert injected(snapshot) == things
    assert snapshot.context_breakdown.message_tokens - before == 8 + (len(text) + 3) // 4


def test_an_old_attachment_is_sized_by_its_content_and_a_queued_prompt_is_the_users():
    log = claude_code.ClaudeLog(current=False)
    log.link(
        "attachment",
        attachment={"type": "file", "filename": "a", "content": {"file": {"content": "x" * 400}}},
    )
    log.link("attachment", attachment={"type": "queued_command", "prompt": [{"text": "stop"}]})
    log.user("<task-notification><task-id>7</task-id><summary>Tests passed</summary></task-notification>")
    log.user("<command-name>/deploy</command-name><command-args>now</command-args>")
    parts = log.snapshot().nodes.parts()
    assert [(part.kind, part.label) for part in parts] == [
        ("injected", "a"),
        ("user", "stop"),
        ("injected", "Tests passed"),
        ("user", "/deploy now"),
    ]
    assert parts[0].estimated_tokens == 108


def test_codexs_preamble():
    log = codex.CodexLog()
    texts = [
        "# AGENTS.md instructions for /srv/shop/db\n\nrule",
        "<environment_context>cwd</environment_context>",
        f"<skills_instructions>\n{SKILLS}",
    ]
    log.item({"type": "message", "role": "user", "content": [{"text": text} for text in texts]})
    things = [("memory", "db/AGENTS.md"), "environment context", ("skill", "deploy"), ("skill", "db:review")]
    assert injected(log.snapshot()) == things


def test_codexs_tools_add_up_over_several_lists():
    log = codex.CodexLog()
    log.item({"type": "additional_tools", "tools": [dsh.tool("a"), dsh.tool("b")]})
    log.item(
        {
            "type": "additional_tools",
            "tools": [{"name": "mcp__db", "tools": [dsh.tool("get")]}, dsh.tool("a", 440)],
        }
    )
    tools = {part.name: part.tokens for part in log.snapshot().gauge.header.tools}
    assert list(tools) == ["a", "b", "mcp__db.get"] and tools["a"] > 100
    log.add("compacted", {"replacement_history": [{"type": "additional_tools", "tools": [dsh.tool("b")]}]})
    assert [part.name for part in log.snapshot().gauge.header.tools] == ["b"]


def test_dshs_instructions_and_skills_and_their_groups():
    log = dsh.DshLog().opened()
    log.user(
        "Instructions from: /srv/shop/AGENTS.md\nrule\nAdditional instructions from: db/AGENTS.md\nrule",
        kind="agent-instructions",
    )
    log.user(f"<available_skills>\n{SKILLS}", kind="skill-catalog")
    log.user("noon", kind="plugin/time-context")
    log.start_step()
    log.reply([dsh.call("c", "skill", skill="deploy")], dsh.usage(500))
    snapshot = log.snapshot()
    memory = [("memory", "AGENTS.md"), ("memory", "db/AGENTS.md")]
    assert injected(snapshot) == [*memory, ("skill", "deploy"), ("skill", "db:review"), "time context"]
    groups = {group.name for group in Contents().show(snapshot.nodes, snapshot.gauge).groups}
    assert groups >= {"memory files", "skills", "added by the client"}
    assert {one.label: one.uses for one in audit(snapshot).start_up if one.kind == "skill"} == {
        "deploy": 1,
        "db:review": 0,
    }


@pytest.mark.parametrize(
    ("arguments", "label", "source"),
    [
        ({"file_path": "/srv/shop/a.py", "offset": 201, "limit": 200}, "a.py:201-400", ("file", "a.py")),
        ({"file_path": "a.py", "limit": 50}, "a.py:1-50", ("file", "a.py")),
        ({"file_path": "a.py", "offset": 9}, "a.py:9-", ("file", "a.py")),
        ({"path": "a.py", "view_range": [3, 8]}, "a.py:3-8", ("file", "a.py")),
        ({"path": "a.py", "start_line": 3, "end_line": 3}, "a.py:3-3", ("file", "a.py")),
        ({"file_path": "a.pdf", "pages": "2-4"}, "a.pdf p.2-4", ("file", "a.pdf")),
        (
            {"command": "cd web && npm run test -- -u"},
            "cd web && npm run test -- -u",
            ("command", "npm run test"),
        ),
        ({"command": ["bash", "-lc", "sed -n 1,9p a.py"]}, "bash -lc sed -n 1,9p a.py", ("file", "a.py")),
        ({"pattern": "tax", "path": "src"}, "tax", ("tool", "use")),
    ],
)
def test_a_call_is_named_by_its_subject_and_range(arguments, label, source):
    script = Script("claude-code")
    script.ask("go")
    script.call("ok", "use", **arguments)
    script.answer()
    snapshot = script.snapshot()
    assert {part.label for part in snapshot.nodes.parts() if part.kind in ("call", "result")} == {
        f"use {label}"
    }
    assert [(one.kind, one.label) for one in audit(snapshot).sources if one.count == 2] == [source]


@pytest.mark.parametrize(
    ("script", "label"),
    [
        ('text(await tools.exec_command({cmd: "ls -l"}))', "exec ls -l"),
        ("*** Begin Patch\n*** Update File: a.py\n@@", "exec a.py"),
        ("const r = await tools.view_image(p)", "exec view_image"),
        ("const r = await tools.write_stdin({session_id: 7})", "exec for running job 7"),
    ],
)
def test_a_scripted_call_is_named_by_what_it_does(script, label):
    log = codex.CodexLog()
    log.item({"type": "custom_tool_call", "name": "exec", "call_id": "c", "input": script})
    assert log.snapshot().nodes.parts()[-1].label == label
