"""Codex's items as parts. A text is estimated at 4, and a token for each four characters."""

import pytest

from meter_core import open_log, read_text
from tests.support.codex import CodexLog, message, usage

IMAGE = {"type": "input_image", "image_url": "https://example.invalid/a.png"}  # Of unknown size: 1,600.


def noted(item, kind):
    return item | {"internal_chat_message_metadata_passthrough": {"content_item_kinds": [kind]}}


@pytest.mark.parametrize(
    ("item", "part"),
    [
        ({"type": "reasoning", "summary": [{"text": "plan"}] * 2}, ("reasoning", "", "planplan", 6)),
        ({"type": "reasoning", "content": [{"text": "plan"}]}, ("reasoning", "", "plan", 5)),
        ({"type": "compaction_summary"}, ("summary", "", "summary of earlier history (encrypted)", 4)),
        ({"type": "shell_call", "action": {"cmd": "ls"}}, ("call", "shell", "shell ls", 4 + 2 + 3)),
        ({"type": "a_call", "namespace": "mcp__db"}, ("call", "mcp__db.a", "mcp__db.a", 4 + 3)),
        ({"type": "a_output", "output": [IMAGE]}, ("result", "unknown tool", "unknown tool", 8 + 1600)),
        ({"type": "a_output", "output": {"content": "fine"}}, ("result", "unknown tool", "unknown tool", 9)),
        ({"type": "a_output", "tools": [{"name": "a"}]}, ("result", "unknown tool", "unknown tool", 8 + 4)),
        ({"type": "message", "role": "user", "content": [IMAGE]}, ("attachment", "", "image", 1600)),
        (noted(message("user", "<b>bold?"), "user.text"), ("user", "", "<b>bold?", 10)),
        (message("user", "\n# IDE\n## My request for Codex: a"), ("user", "", "a", 8 + 9)),
        (
            message("user", "a ## My request for Codex: b"),
            ("user", "", "a ## My request for Codex: b", 8 + 7),
        ),
        (message("assistant", "done"), ("reply", "", "done", 9)),
        ({"type": "a_output", "output": {"exit": 0}}, ("result", "unknown tool", "unknown tool", 8 + 3)),
        (message("developer", "") | {"content": "be brief"}, ("injected", "developer", "be brief", 10)),
        (message("developer", ""), ("injected", "developer", "developer", 8)),
        (message("user", "s" * 400), ("user", "", "s" * 72, 108)),
        (message("developer", "be brief"), ("injected", "developer", "be brief", 10)),
        (message("user", "<user_instructions>"), ("injected", "user_instructions", "AGENTS.md", 8 + 5)),
    ],
)
def test_an_items_kind_group_label_and_estimate(item, part):
    log = CodexLog()
    log.item(item)
    last = log.snapshot().nodes[-1].parts[-1]
    assert (last.kind, last.name, last.label, last.tokens) == part
    assert last.visual == (1600 if str(IMAGE) in str(item) else 0)
    assert last.hidden == (last.visual > 0 or last.kind in ("reasoning", "summary"))


def test_instructions_can_come_later_as_a_developers_message():
    log = CodexLog(base_instructions=None)
    assert log.snapshot().gauge.header.system is None
    log.item(noted(message("developer", "t" * 800), "model.base_instructions"))
    assert (log.snapshot().context_breakdown.system_tokens, len(log.snapshot().nodes)) == (204, 0)


@pytest.mark.parametrize("history", [None, [message("user", "So: all done")]])
def test_a_readable_summary_is_sized_by_its_text(history):
    log = CodexLog()
    log.add("compacted", {"message": "all done", "replacement_history": history})
    parts = [(one.kind, one.name, one.label, one.tokens) for one in log.snapshot().nodes[-1].parts]
    assert parts == [("summary", "", "summary of earlier history", 8 + (3 if history else 2))]


@pytest.mark.parametrize("model", ["o3", "codex-mini-latest", "openai/gpt-5"])
def test_the_mark_is_lower_by_each_piece_of_reasoning_that_was_dropped(model):
    log = CodexLog()
    log.start_turn(model=model)
    for length in (6200, 11_533, 100):  # Decoded and less 650, these are 4,001, 8,001 and no bytes.
        log.item({"type": "reasoning", "encrypted_content": "A" * length})
    log.answer(usage(1000))
    log.start_turn(model=model)
    mark = log.snapshot().limits().compact_at
    assert (mark, type(mark)) == (244_800 - 1000 - 2000, int)
    log.start_turn(None)
    log.add("compacted", {"message": "short"})
    log.item({"type": "reasoning", "encrypted_content": "A" * 6200})
    log.answer(usage(1000))
    log.start_turn(model=model)
    assert log.snapshot().limits().compact_at == 244_800 - 1000  # Only what came after the summary.


def test_each_block_and_skill_of_a_message_has_its_own_text_and_a_share_by_length(home):
    pieces = {
        "environment context": "<environment_context>".ljust(100, "."),
        "api/AGENTS.md": "# AGENTS.md instructions for /srv/shop/api\n".ljust(400, "."),
        "pdf": "<skills_instructions>\n- pdf: ".ljust(199, ".") + "\n",
        "csv": "- csv: ".ljust(100, "."),
        "permissions": "<permissions>".ljust(768, "."),
    }
    first, memory, pdf, csv, last = pieces.values()
    log = CodexLog()
    log.item(message("user", "") | {"content": [{"text": one} for one in (first, memory, pdf + csv, last)]})
    parts = open_log(log.write(log.path_in(home))).nodes[-1].parts
    assert [(one.label, read_text(one)) for one in parts] == list(pieces.items())
    shares = [400 * len(one) / 1568 for one in pieces.values()]  # 1,568 characters come to 8 + 392.
    assert [one.tokens for one in parts] == pytest.approx(shares, abs=1)
    assert sum(one.tokens for one in parts) == 400


def test_instructions_that_are_repeated_keep_their_first_place():
    log = CodexLog()
    log.item(message("developer", "s" * 400))
    assert log.snapshot().gauge.header.system.place.seq == 0
