"""What Claude Code's blocks and attachments become in the window. A message and a block each cost 4."""

import json

import pytest

from meter_core import open_log, read_text
from tests.support.claude_code import ClaudeLog, usage, use
from tests.support.log import words

# Neither shows its size, so each is taken to be 1,600 tokens.
IMAGE = {"type": "image", "source": {"type": "url"}}
DOCUMENT = {"type": "document", "source": {"data": "A" * 40_000}}
REFERENCE = {"type": "tool_reference", "tool_name": "Grep"}  # 44 characters as JSON.


def text(words):
    return {"type": "text", "text": words}


def parts_of(log):
    return [part for node in log.snapshot().nodes for part in node.parts]


def texts_of(log, folder):
    snapshot = open_log(log.write(folder / "log.jsonl"))
    return [read_text(part) for node in snapshot.nodes for part in node.parts]


@pytest.mark.parametrize(
    ("block", "meta", "expected"),
    [
        (text("<command-name>/clear</command-name>"), False, ("user", "", "/clear")),
        (
            text("<command-message>x</command-message>"),
            False,
            ("user", "", "<command-message>x</command-message>"),
        ),
        (text("<bash-stdout>a\n \x1b[1mb</bash-stdout>"), False, ("injected", "bash", "a b")),
        (text("<bash-stdout></bash-stdout>"), False, ("injected", "bash", "bash")),
        (
            text("<task-notification><status>done</status><summary>It passed</summary>"),
            False,
            ("injected", "task-notification", "It passed"),
        ),
        (text("Go on"), True, ("injected", "client", "Go on")),
        (text(""), True, ("injected", "client", "")),
        (text("Go on"), False, ("user", "", "Go on")),
        (REFERENCE, False, ("user", "", "tool_reference")),
        (IMAGE, False, ("attachment", "", "image")),
        (DOCUMENT, False, ("attachment", "", "document")),
    ],
)
def test_what_is_sent_in_the_users_name(block, meta, expected):
    log = ClaudeLog()
    log.user([block], isMeta=meta)
    (part,) = parts_of(log)
    assert (part.kind, part.name, part.label) == expected
    assert part.hidden == (block["type"] != "text")


def test_each_block_of_a_reply_is_a_part_and_the_message_is_paid_for_once():
    log = ClaudeLog()
    for block in (
        {"type": "thinking", "thinking": "Let me see.."},
        {"type": "redacted_thinking", "data": "A" * 400},
        "Yes.",
        {"type": "marker", "name": "abcde"},  # 32 characters, and no call for want of input.
    ):
        log.block("m", block, usage(100))
    assert [(one.kind, one.name, one.label, one.tokens, one.hidden) for one in parts_of(log)] == [
        ("reasoning", "", "Let me see..", 4 + 4 + 3, False),
        ("reasoning", "", "(encrypted)", 4, True),
        ("reply", "", "Yes.", 4 + 1, False),
        ("reply", "", "marker", 4 + 8, True),
    ]


@pytest.mark.parametrize(
    ("content", "tokens", "visual", "shown"),
    [
        ([text("abcd"), text("efgh")], 5 + 5, 0, "abcd\nefgh"),
        ([IMAGE, text("abcd"), IMAGE], 5 + 3200, 3200, "(image)\nabcd\n(image)"),
        ([text("abcd"), DOCUMENT], 5 + 1600, 0, "abcd\n(document)"),
        ([text("abcd"), REFERENCE], 5 + 4 + 11, 0, "abcd\n" + json.dumps(REFERENCE, separators=(",", ":"))),
        (REFERENCE, 4 + 11, 0, "type: tool_reference\ntool_name: Grep"),
        (
            [{"type": "page", "encrypted_content": "A" * 99}],
            4,
            0,
            "type: page\nencrypted_content: " + "A" * 99,
        ),
    ],
    ids=["texts", "images", "document", "other", "lone block", "encrypted"],
)
def test_a_result_is_the_sum_of_its_blocks(tmp_path, content, tokens, visual, shown):
    log = ClaudeLog()
    log.answer(usage(100), use("t"), "tool_use")
    log.result("t", content)
    part = parts_of(log)[-1]
    assert (part.tokens, part.visual, part.hidden) == (4 + 4 + tokens, visual, shown != "abcd\nefgh")
    assert texts_of(log, tmp_path)[-1] == shown


@pytest.mark.parametrize(
    ("about", "expected"),
    [
        ({"type": "pasted_file"}, ("injected", "pasted_file", "pasted file")),
        ({"type": "queued_command", "prompt": "look"}, ("user", "", "look")),
    ],
)
def test_an_attachment_with_an_image_stays_whole(tmp_path, about, expected):
    log = ClaudeLog()
    log.link("attachment", attachment=about, rendered=[{"content": [text("abcd"), IMAGE]}])
    (part,) = parts_of(log)
    assert (part.kind, part.name, part.label) == expected
    assert (part.tokens, part.visual, part.hidden) == (4 + 5 + 1600, 1600, True)
    assert texts_of(log, tmp_path) == ["abcd\n(image)"]


@pytest.mark.parametrize(
    ("about", "pieces"),
    [
        (
            {"type": "instructions"},
            {"a.md": "Rules\nContents of a.md:\none\n", "b.md": "Contents of b.md:\ntwo"},
        ),
        ({"type": "skill_listing"}, {"a": "Skills\n- a: one\n", "b": "- b: two"}),
        (
            {"type": "mcp_instructions_delta", "addedNames": ["a", "b"]},
            {"instructions of a": "## a\none\n", "instructions of b": "## b\ntwo"},
        ),
        (
            {"type": "deferred_tools_delta"},
            {"tool names of a": "mcp__a__x\n", "deferred tools": "Grep\n", "tool names of b": "mcp__b__x"},
        ),
        ({"type": "hook_success", "hookEvent": "Stop"}, {"Stop": "one"}),
        ({"type": "instructions"}, {"instructions": "one"}),
        ({"type": "mcp_instructions_delta"}, {"mcp instructions": "## a\none"}),
        ({"type": "file"}, {"file": "one"}),
        ({"type": "selected_lines", "filename": "a.py"}, {"selected lines": "one"}),
    ],
)
def test_an_attachment_is_cut_where_each_thing_starts(tmp_path, about, pieces):
    log = ClaudeLog()
    log.user("go")
    log.link("attachment", attachment=about, rendered=[{"content": "".join(pieces.values())}])
    parts = parts_of(log)[1:]
    assert [(part.name, part.label, part.place.seq) for part in parts] == [
        (about["type"], label, 1) for label in pieces
    ]
    assert texts_of(log, tmp_path)[1:] == list(pieces.values())


@pytest.mark.parametrize(
    ("fields", "tokens"),
    [
        ({"addedBlocks": ["abc", "defg"]}, [4 + 4 + 2]),
        ({"addedLines": ["abc", "defg"]}, [4 + 4 + 2]),
        ({"snippet": words(20)}, [4 + 20]),
        ({"content": {"count": 3}}, []),
        ({"content": [{"count": 3}, {"text": "abc"}]}, [4 + 4 + 1]),
        ({"type": "hook_success", "hookEvent": "UserPromptSubmit", "content": words(20)}, [4 + 20]),
        ({"type": "hook_success", "hookEvent": "Stop", "content": words(20)}, []),
    ],
)
def test_an_old_attachment_is_sized_by_what_it_was_made_from(fields, tokens):
    log = ClaudeLog(current=False)
    log.link("attachment", attachment={"type": "note"} | fields)
    assert [node.tokens for node in log.snapshot().nodes] == tokens


def test_an_attachment_that_was_sent_empty_costs_its_framing():
    log = ClaudeLog()
    log.link("attachment", attachment={"type": "note"}, rendered=[{"content": ""}])
    assert [part.tokens for part in parts_of(log)] == [4 + 4]
