"""What the user and the client add to an OpenCode session."""

from base64 import b64encode

import pytest

from meter_core import open_log, read_text
from tests.support.opencode import OpenCode1, OpenCode2, usage

BOTH = pytest.mark.parametrize("version", [OpenCode1, OpenCode2])


@pytest.fixture
def items(tmp_path):
    def items(log):
        parts = open_log(log.store(tmp_path / "opencode.db"), strict=True).nodes.parts()
        return [(part.kind, part.name, part.label, read_text(part)) for part in parts]

    return items


def prompt(text):
    return "user", "", text, text


@BOTH
def test_a_session_with_no_title_goes_by_its_first_prompt_until_it_has_one(version):
    log = version(title=None)
    log.turn(usage(1000), "first")
    log.turn(usage(1100), "second")
    assert log.snapshot().session.title == "first"
    log.set(title="Cart")
    assert log.snapshot().session.title == "Cart"


@BOTH
@pytest.mark.parametrize(("pause", "steps"), [(0, [2]), (60_000, [1, 1])])
def test_a_prompt_steers_the_turn_only_if_it_was_waiting(version, pause, steps):
    log = version()
    log.user()
    log.step(usage(1000), "text")
    log.time += pause
    log.turn(usage(1100))
    assert [turn.steps for turn in log.snapshot().turns] == steps


def test_version_1_sends_only_some_of_a_prompts_parts(items):
    log = OpenCode1()
    log.user("look")
    for part in (
        {"type": "text", "text": "for the screen", "ignored": True},
        {"type": "text", "text": ""},
        {"type": "agent", "name": "plan"},
        {"type": "sticker", "text": {"of": "a later version"}},
        {"type": "file", "mime": "text/plain", "filename": "a.py"},
        {"type": "file", "mime": "application/x-directory", "filename": "src"},
        {"type": "text", "text": "import os", "synthetic": True},
        {"type": "file", "mime": "application/pdf", "filename": "plan.pdf"},
    ):
        log.part(part)
    assert items(log) == [
        prompt("look"),
        ("injected", "client", "import os", "import os"),
        ("attachment", "", "plan.pdf", "(plan.pdf)"),
    ]


@pytest.mark.parametrize(
    ("tool", "state", "name", "text"),
    [
        ("bash", {"input": {"command": "ls"}, "output": "a.py"}, "ls", "a.py"),
        ("task", {"input": {"command": "review"}, "error": "failed"}, "task", "failed"),
        ("bash", {"output": "a.py"}, "bash", "a.py"),
    ],
)
def test_version_1_adds_what_the_user_ran_once_it_has_ended(tool, state, name, text, items):
    log = OpenCode1()
    log.user(None)
    log.request(streams=False)
    log.part({"type": "tool", "tool": tool, "state": {"status": "completed"} | state})
    log.part({"type": "patch"})
    assert items(log) == []
    log.finish()
    assert items(log) == [("result", "your commands", f"!{name}", f"{name}\n{text}")]


def test_version_2_adds_the_users_command_once_it_has_ended(items):
    log = OpenCode2()
    log.add("shell", command="ls", status="running")
    assert not log.snapshot().nodes
    log.update(status="completed", output={"output": "a.py"})
    log.add("shell", command="serve", status="running", metadata={"background": True})
    log.add("shell", command="true", status="completed")
    assert log.snapshot().activity.since == log.time
    assert items(log) == [
        ("result", "your commands", "!ls", "ls\na.py"),
        ("result", "your commands", "!true", "true\n"),
    ]


def test_version_2_tells_skills_from_the_clients_notes_and_skips_other_rows(items):
    log = OpenCode2()
    log.add("agent-switched", text=7)
    log.add("skill", name="deploy", text="Ship it.")
    log.add("system", text="It is Monday.")
    log.add("synthetic", text="The job ended.", metadata={"background": True})
    snapshot = log.snapshot()
    origin = snapshot.nodes.parts()[0].origin
    assert (origin.kind, origin.name, snapshot.activity.since) == ("skill", "deploy", log.time)
    assert items(log) == [
        ("injected", "skill", "deploy", "Ship it."),
        ("injected", "client", "It is Monday.", "It is Monday."),
        ("injected", "client", "The job ended.", "The job ended."),
    ]


def test_version_2_sends_text_files_and_folders_as_text(items):
    log = OpenCode2()
    files = [
        ("text/plain", "/srv/shop/menu.txt", b"caf\xe9"),
        ("application/x-directory", "src", b"a.py"),
        ("application/pdf", "plan.pdf", b"%PDF"),
    ]
    log.user(
        files=[{"mime": mime, "name": name, "data": b64encode(data).decode()} for mime, name, data in files]
    )
    assert items(log)[1:] == [
        ("injected", "file", "menu.txt", "caf\ufffd"),
        ("injected", "file", "src", "a.py"),
        ("attachment", "", "plan.pdf", "(plan.pdf)"),
    ]


@BOTH
def test_a_revert_takes_back_nothing_before_its_message(version, items):
    log = version()
    log.user("first")
    log.revert(log.user("second"))
    assert items(log) == [prompt("first")]
    log.revert("msg_gone")
    assert items(log) == [prompt("first"), prompt("second")]
