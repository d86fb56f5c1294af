"""The rows of the Events tab: when each thing happened, and what it did."""

import pytest

from tests.support import claude_code, codex
from tests.support.dsh import ROUTE, DshLog, tool, usage


@pytest.mark.parametrize("version", [2, 4])
def test_a_change_and_the_miss_that_it_causes_each_have_a_row(version):
    log = DshLog(version).opened(tools=[tool("read"), tool("bash")])
    log.step(usage(0, read=9000))
    if version == 4:
        log.system("new")
    log.header([tool("bash"), tool("read")], "new" if version == 2 else None, provider="other")
    changed = log.time
    log.step(usage(9100))
    *changes, miss = log.snapshot().moments
    details = {one.kind: one.detail for one in changes}
    moved = "deepseek-official → other"
    assert details == {"model": moved, "tools": "reordered", "system": "system prompt changed"}
    assert (changes[-1].time, changes[-1].step, miss.time, miss.step) == (changed, 1, log.time - 100, 2)
    assert (miss.kind, miss.cause, miss.detail, miss.attempt) == ("miss", "model", moved, 1)
    assert [row.provider for row in log.snapshot().attempts] == ["deepseek-official", "other"]


def test_a_miss_after_a_rewind_says_so_unless_the_provider_states_a_cause():
    log = claude_code.ClaudeLog()
    first = log.turn(claude_code.usage(0, write=9000))
    log.turn(claude_code.usage(100, read=9000))
    log.last = first
    log.turn(claude_code.usage(9100))
    assert log.snapshot().attempts[-1].cache_miss.detail == "the conversation was rewound"
    log.records[-1]["message"]["diagnostics"] = {"cache_miss_reason": {"type": "tools_changed"}}
    miss = log.snapshot().attempts[-1].cache_miss
    assert (miss.cause, miss.detail) == ("tools", "the provider says tools changed")
    assert miss.tokens == 9000 + 10  # The first turn is all that the two requests share.


@pytest.mark.parametrize(("read", "cause"), [(50_000, "reasoning"), (20_000, "unexplained")])
def test_dropped_reasoning_explains_a_miss_only_from_where_it_stood(read, cause):
    log = codex.CodexLog()
    log.start_turn()
    log.item({"type": "reasoning", "summary": [], "encrypted_content": "A"})
    log.call(codex.usage(50_000, 6020) | {"reasoning_output_tokens": 6000}, "word" * 20_000)
    log.answer(codex.usage(76_020, 50, 50_000))
    log.turn(codex.usage(70_100, cached=read))
    snapshot = log.snapshot()
    miss = snapshot.attempts[-1].cache_miss
    assert (miss.cause, miss.tokens) == (cause, 76_020 - 6000 - read)
    assert ("6,000 tokens" in miss.detail) == (cause == "reasoning")
    assert [(p.tokens, p.basis) for p in snapshot.nodes.parts() if p.kind == "user"][-1] == (30, "measured")


def test_a_summary_call_has_its_own_route_time_and_failure():
    log = DshLog().opened()
    log.step(usage(300))
    log.add("compaction/start", {"turn": 1})
    log.add("compaction/end", {"turn": 1, "error": "no luck"})
    log.summary(2, 2, 14, usage(90))
    log.records[-3]["data"] |= {"provider": "other", "model": "small"}
    snapshot = log.snapshot()
    rows = [(row.provider, row.model, row.duration_ms) for row in snapshot.attempts[1:]]
    assert rows == [(*ROUTE.values(), 100), ("other", "small", 100)]
    assert [(one.kind, one.attempt) for one in snapshot.moments] == [("failure", 1), ("summary", 3)]


def test_a_system_prompt_can_change_where_there_are_no_tools():
    log = DshLog(2).opened()
    log.step(usage(300))
    log.header(system="new")
    assert [one.kind for one in log.snapshot().moments] == ["system"]


def test_a_request_that_was_never_answered_failed_when_it_was_sent():
    log = claude_code.ClaudeLog()
    log.user("go")
    log.request()
    sent = log.time
    log.answer(claude_code.usage(1000))
    assert [(one.kind, one.time) for one in log.snapshot().moments] == [("failure", sent)]


def test_a_cache_ages_from_when_a_request_was_sent_however_long_its_reply_took():
    log = DshLog().opened()
    log.start_step()
    log.time += 4 * 60_000
    log.reply([], usage(0, read=9000))
    log.end_step()
    log.time += 2 * 60_000
    log.step(usage(9010))
    miss = log.snapshot().attempts[-1].cache_miss
    assert (miss.cause, miss.tokens, miss.detail.startswith("6 min")) == ("idle", 9000, True)


def test_a_provider_that_reports_no_cache_reads_has_no_miss_even_after_a_change():
    log = DshLog().opened()
    for model in ("one", "other"):
        log.header(model=model)
        log.step(usage(9000, 10, None, None))
    assert [one.kind for one in log.snapshot().moments] == ["model"]


def test_a_miss_after_a_message_was_rewritten_says_so():
    log = DshLog().opened()
    log.step(usage(0, read=9000))
    log.user("other words", replaces=(2, 2))
    log.step(usage(9010))
    miss = log.snapshot().attempts[-1].cache_miss
    assert (miss.cause, "rewritten" in miss.detail) == ("unexplained", True)
