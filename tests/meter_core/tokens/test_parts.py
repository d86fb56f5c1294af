"""The estimates of blocks and tool lists, and their text as a person reads it."""

import json

import pytest

from meter_core import estimate_message, open_log, read_text
from tests.support import codex, dsh, pi
from tests.support.claude_code import ClaudeLog, usage, use


@pytest.mark.parametrize(
    ("role", "block", "tokens"),
    [
        ("assistant", {"type": "reasoning", "text": "abcd"}, 4 + 4 + 1),
        ("system", {"type": "x", "a": 1}, 4 + 5),  # 18 characters as JSON.
    ],
)
def test_the_estimate_of_a_block_that_is_no_plain_text(role, block, tokens):
    assert estimate_message({"role": role, "content": [block]}) == tokens


@pytest.mark.parametrize("padding", range(4))
def test_tools_are_estimated_as_one_json_list(padding):
    log = ClaudeLog()
    log.tools = [{"name": "a" + "x" * padding}, {"name": "b"}, {"name": "c"}]
    log.turn(usage(200))
    length = len(json.dumps(log.tools, separators=(",", ":")))
    assert log.snapshot().context_breakdown.tools_tokens == 4 + (length + 3) // 4


def test_a_tool_that_is_listed_again_keeps_its_place_in_the_log_and_the_shares_add_up():
    log = codex.CodexLog()
    for names in ("ab", "cba"):
        log.item({"type": "additional_tools", "tools": [dsh.tool(name) for name in names]})
    header = log.snapshot().gauge.header
    assert [(part.name, part.place.seq) for part in header.tools] == [("a", 1), ("b", 1), ("c", 2)]
    assert sum(part.tokens for part in header.tools) == header.tools_tokens


def test_what_goes_to_the_header_is_not_in_the_message_too():
    log = pi.PiLog()
    log.system([dsh.tool("a")], preamble="s" * 400, skills="<skill><name>deploy</name></skill>..")
    assert [node.tokens for node in log.snapshot().nodes] == [4 + 4 + 36 // 4]


def last_text(log, folder):
    return read_text(open_log(log.write(folder / "log.jsonl")).nodes[-1].parts[-1])


def test_a_calls_arguments_are_laid_out_and_a_text_of_several_lines_keeps_its_margin(tmp_path):
    log = ClaudeLog()
    edits = [{"old": "a\n  b", "all": True}, "x", []]
    log.answer(usage(100), use("t", path="a.py", edits=edits, limit=None))
    assert last_text(log, tmp_path).splitlines() == [
        "path: a.py",
        "edits:",
        "  -",
        "    old:",
        "a",
        "  b",
        "    all: true",
        "  - x",
        "  - []",
        "limit: null",
    ]


@pytest.mark.parametrize(
    ("blocks", "shown"),
    [
        ([{"type": "text", "text": "one"}, {"type": "x"}], 'one\n{"type":"x"}'),
        (
            [{"attachment": {"attachmentId": "a", "name": "a.csv"}, "type": "file"}],
            "attachment:\n  attachmentId: a\n  name: a.csv\ntype: file",
        ),
    ],
)
def test_a_block_with_no_text_shows_its_fields(tmp_path, blocks, shown):
    log = dsh.DshLog().opened()
    log.user(*blocks)
    assert last_text(log, tmp_path) == shown
