"""What Pi's prompts, system messages and extensions put in the window."""

import pytest

from meter_core import Origin, open_log, read_text
from tests.support.dsh import tool
from tests.support.pi import PiLog, text, usage

SKILL = '<skill name="deploy" location="/s/SKILL.md">\nShip it.\n</skill>\n\n'


@pytest.fixture
def read(tmp_path):
    return lambda log: open_log(log.write(tmp_path / "log"), strict=True)


def items(snapshot):
    return [
        (part.kind, part.name, part.label, read_text(part)) for node in snapshot.nodes for part in node.parts
    ]


def answered():
    log = PiLog()
    log.add("thinking_level_change", thinkingLevel="low")
    log.system([tool("read")], preamble="be brief")
    log.user()
    log.reply(usage(1000))
    return log


def test_a_skill_is_told_from_the_prompt_that_asked_for_it(read):
    log = PiLog()
    log.user(SKILL + "now")
    snapshot = read(log)
    assert items(snapshot) == [("injected", "skill", "deploy", SKILL), ("user", "", "/deploy now", "now")]
    part = snapshot.nodes.parts()[0]
    assert (part.origin, part.estimated_tokens) == (Origin("skill", "deploy"), len(SKILL) // 4 + 4 + 4)


def test_extensions_and_the_users_commands_add_their_text(read):
    log = PiLog()
    log.add("custom_message", customType="notes", content=[text("a"), text("b")])
    log.message("hookMessage", "of format 2")
    log.message("bashExecution", None, command="ls", output="a.py")
    assert items(read(log)) == [
        ("injected", "notes", "a\nb", "a\nb"),
        ("injected", "extension", "of format 2", "of format 2"),
        ("result", "your commands", "!ls", "ls\na.py"),
    ]


def test_each_memory_file_and_skill_has_its_own_text(read):
    files = [f'<project_instructions path="/srv/shop/{name}">\nBe kind.\n' for name in ("A.md", "src/B.md")]
    skills = [f"<skill><name>{name}</name></skill>" for name in ("deploy", "review")]
    log = PiLog()
    log.system(project_context="".join(files), skills="".join(skills))
    expected = zip(("A.md", "src/B.md", "deploy", "review"), files + skills, strict=True)
    assert [item[2:] for item in items(read(log))] == list(expected)


def test_the_header_is_the_text_the_sections_and_what_is_sent_of_each_tool(read):
    log, schema = PiLog(), {"name": "read", "description": "Reads.", "parameters": {"type": "object"}}
    log.message("system", "Hello.", sections={"rules": "Be kind."}, toolsAdded=[schema | {"label": "Read"}])
    header = read(log).gauge.header
    assert read_text(header.system) == "Hello.\n\nBe kind."
    shown = read_text(header.tools[0])
    assert [word in shown for word in ("Reads.", "object", "label")] == [True, True, False]


def test_a_prompt_with_no_tools_has_none_rather_than_unknown_ones():
    log = PiLog()
    log.system(preamble="be brief")
    assert log.snapshot().gauge.header.tools == ()


@pytest.mark.parametrize(
    ("content", "sections", "added"),
    [
        ("", {"rules": "be kind", "date": "Monday"}, ["system prompt: new rules, date"]),
        ("be kind", None, ["system prompt: new text"]),
        ("", {"preamble": None}, []),
    ],
)
def test_every_later_change_to_the_prompt_is_an_event(content, sections, added):
    log = answered()
    for _ in range(2):
        log.message("system", content, sections=sections)
    snapshot = log.snapshot()
    assert [one.kind for one in snapshot.moments] == ["system", "system"]
    assert [part.label for part in snapshot.nodes.parts() if part.kind == "injected"] == added * 2


def test_tools_can_be_added_or_removed_and_the_thinking_level_changed():
    log = answered()
    log.system([tool("grep")])
    log.system(removed=["read"])
    log.add("thinking_level_change", thinkingLevel="high")
    assert [(one.kind, one.detail) for one in log.snapshot().moments] == [
        ("tools", "+grep"),
        ("tools", "−read"),
        ("config", "thinking low → high"),
    ]


def test_a_compaction_restates_the_header_without_changing_it():
    log = answered()
    log.system(rules="be kind")
    before = log.snapshot().gauge.header
    log.compact()
    snapshot = log.snapshot()
    assert [one.kind for one in snapshot.moments] == ["system", "summary"]
    after = snapshot.gauge.header
    assert (after.provider, after.model, after.config) == ("anthropic", log.model, (("thinking", "low"),))
    assert after.tools == before.tools


def test_a_tool_keeps_its_place_when_a_compaction_restates_it_beside_a_new_one():
    log = answered()
    (before,) = log.snapshot().gauge.header.tools
    log.prompt = log.prompt | {"toolsAdded": [tool("read"), tool("grep")]}
    log.compact()
    assert log.snapshot().gauge.header.tools[0] == before


def test_the_title_is_the_first_prompt_unless_the_session_has_a_name():
    log, titles = PiLog(), []
    for name in (None, "Cart", ""):
        log.add("session_info", name=name)
        for words in ("first", "second"):
            log.user(words)
        titles.append(log.snapshot().session.title)
    assert titles == ["first", "Cart", "Cart"]
