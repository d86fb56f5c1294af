"""The window and the mark, where they are given, assumed or learned."""

import pytest

from meter_core import Model
from tests.support import claude_code, codex, dsh, pi


def mark(log, **options):
    limits = log.snapshot(**options).limits()
    return limits.compact_at, limits.compact_at_source, limits.mark_assumed


@pytest.mark.parametrize(
    ("prompt", "options", "expected"),
    [
        (190_000, {}, (200_000 - 16_384, "default", True)),  # One prompt can overshoot it.
        (199_000, {}, (None, "observed", False)),
        (189_000, {"window": 190_000}, (None, "observed", False)),
        (1000, {"window": 16_000}, (None, None, False)),
        (1000, {"compact_at": 0.5}, (100_000, "option", True)),
        (1000, {"compact_at": 90_000}, (90_000, "option", False)),
        (1000, {"compact_at": 0.5, "window": 80_000}, (40_000, "option", False)),
        (1000, {"models": {"claude-*": Model(80_000)}}, (80_000 - 16_384, "default", False)),
        (1000, {"models": {"claude-*": Model(80_000, 0.5)}}, (40_000, "settings", False)),
    ],
)
def test_a_mark_is_assumed_only_while_it_rests_on_an_assumed_window(prompt, options, expected):
    log = pi.PiLog(model="claude-haiku-4-5")
    log.user()
    log.reply(pi.usage(prompt))
    assert mark(log, **options) == expected


def test_an_observed_mark_stands_in_any_window():
    log = pi.PiLog(model="claude-haiku-4-5")
    log.user()
    log.reply(pi.usage(89_990), pi.call("c"), stop="toolUse")
    log.compact()
    assert mark(log) == mark(log, window=500_000) == (90_000, "observed", False)


def unsure(*prompts):
    """Its window is 200,000 or 1,000,000."""
    log = claude_code.ClaudeLog(current=False, model="claude-opus-4-6")
    log.version = "2.1.101"
    for tokens in prompts:
        log.turn(claude_code.usage(tokens))
    return log


def test_a_given_window_leaves_no_other_open_and_no_mark_beyond_it():
    assert mark(unsure(9000), window=100_000) == (None, None, False)
    assert unsure(9000).snapshot(window=100_000).limits().larger_window is None


@pytest.mark.parametrize(
    ("model", "prompt", "window"),
    [("claude-opus-4-6", 180_000, 10**6), ("claude-opus-4-6", 300_000, 10**6), ("glm-5.2", 300_000, 200_000)],
)
def test_with_hindsight_an_assumed_window_is_the_one_that_its_model_has_since_shown(model, prompt, window):
    log = unsure(9000)
    log.model = model
    for _ in range(2):
        log.turn(claude_code.usage(prompt))
    snapshot = log.snapshot()
    first = snapshot.attempts[0].gauge
    assert (snapshot.limits(first).window, snapshot.limits(first, hindsight=True).window) == (200_000, window)


def test_a_window_that_was_outgrown_was_never_the_window():
    snapshot = unsure(9000, 1_010_000).snapshot()
    first = snapshot.attempts[0].gauge
    windows = [snapshot.limits(first, hindsight=one).window for one in (False, True)]
    assert (windows, snapshot.limits().window) == ([200_000, None], None)
    assert snapshot.limits().compact_at == 967_000


def window_and_mark(log):
    limits = log.snapshot().limits()
    return limits.window, limits.window_assumed, limits.compact_at_source


@pytest.mark.parametrize(
    ("passed", "result", "expected"),
    [
        (90_000, 0, (200_000, True, "observed")),  # Far below both marks, it says nothing of the window.
        (190_000, 0, (200_000, False, "observed")),  # Late, but within the smaller window.
        (166_000, 50_000, (200_000, False, "default")),  # One result took it past the window.
        (190_000, 50_000, (1_000_000, False, "observed")),
    ],
)
def test_a_compaction_bears_out_the_window_that_it_could_have_been_for(passed, result, expected):
    log = unsure(passed)
    log.user("go")
    log.answer(claude_code.usage(passed + 30), claude_code.use("t"), "tool_use")
    log.result("t", "word" * result)
    log.compact("auto")
    assert window_and_mark(log) == expected


def test_all_that_the_client_has_added_since_its_count_goes_toward_passing_a_mark():
    log = unsure()
    log.user("go")
    for id in "ab":
        log.block("m", claude_code.use(id), claude_code.usage(160_000), "tool_use")
    for id in "ab":
        log.result(id, "word" * 10_000)
    log.answer(claude_code.usage(187_000))
    assert window_and_mark(log) == (1_000_000, False, "default")


@pytest.mark.parametrize(
    ("story", "expected"),
    [
        ([100_000, "compact", 103_000], (100_000, "observed")),  # Under 5% is no contradiction.
        ([100_000, "compact", 110_000], (167_000, "default")),
        ([100_000, "compact", 102_000, "compact"], (100_000, "observed")),
        ([185_000, "compact"], (185_000, "observed")),
        ([185_000, "compact", 165_000, "compact"], (167_000, "default")),
    ],
)
def test_newer_evidence_of_the_mark_overrules_older(story, expected):
    log = claude_code.ClaudeLog(current=False, model="claude-opus-4-5")
    for one in story:
        if one == "compact":
            log.compact("auto")
        else:  # A step is known to have begun at a size only once a reply has counted that.
            log.turn(claude_code.usage(one - 30))
            log.turn(claude_code.usage(one - 10))
    assert mark(log)[:2] == expected


def with_dropped_reasoning(prompt):
    """Codex still counts 40,000 tokens of it toward its mark of 244,800."""
    log = codex.CodexLog()
    log.start_turn()
    log.item({"type": "reasoning", "summary": [], "encrypted_content": "A" * 214_200})
    log.answer(codex.usage(5000, 110) | {"reasoning_output_tokens": 100})
    log.start_turn()
    for tokens in (prompt - 40, prompt):
        log.call(codex.usage(tokens), "ok")
    return log


@pytest.mark.parametrize(
    ("prompt", "before", "after"),
    [
        (210_000, 204_800, (244_800, "default")),
        (200_000, 204_800, (244_800, "default")),
        (100_000, 204_800, (pytest.approx(100_000, abs=50), "observed")),
    ],
)
def test_a_compaction_that_dropped_reasoning_brought_forward_leaves_the_default_mark(prompt, before, after):
    log = with_dropped_reasoning(prompt)
    assert mark(log)[:2] == (before, "default")
    log.add("compacted", {"message": "gist"})
    log.answer(codex.usage(6000))
    assert mark(log)[:2] == after


def test_a_client_that_was_seen_not_to_count_dropped_reasoning_is_not_taken_to_again():
    log = with_dropped_reasoning(230_000)
    log.item({"type": "reasoning", "summary": [], "encrypted_content": "A" * 4000})
    log.answer(codex.usage(230_040))
    log.start_turn()
    assert mark(log)[:2] == (244_800, "default")


def test_dropped_reasoning_makes_no_mark_where_no_window_is_logged():
    log = with_dropped_reasoning(9000)
    for record in log.records:
        record["payload"].get("info", record["payload"]).pop("model_context_window", None)
    assert mark(log) == (None, None, False)


@pytest.mark.parametrize(("turn", "expected"), [(1, (300_000, "observed")), (None, (800_000, "default"))])
def test_a_summary_that_fails_shows_dshs_mark_unless_the_user_asked_for_it(turn, expected):
    log = dsh.DshLog().opened(maxTokens=8192)
    log.step(dsh.usage(299_990))
    log.add("compaction/start", {"turn": turn})
    log.add("compaction/end", {"turn": turn, "error": "no luck"})
    assert mark(log)[:2] == expected
    log.prune(2, 14)
    assert log.snapshot().moments[-1].trigger == "pressure"


def test_a_given_window_does_not_move_a_mark_in_a_window_that_is_stated():
    assert mark(dsh.DshLog().opened(maxTokens=8192), window=100_000) == (800_000, "default", False)


def test_a_share_of_no_window_is_no_mark():
    limits = dsh.DshLog().opened(None, model="homemade").snapshot(compact_at=0.9).limits()
    assert (limits.compact_at, limits.ceiling) == (None, None)


def test_an_assumed_window_gives_way_to_a_given_one_or_to_a_larger_prompt():
    log = pi.PiLog(model="gpt-5.5")  # Pi is taken to keep it to 272,000.
    log.user()
    log.reply(pi.usage(254_000))
    assert mark(log, window=256_000) == (None, "observed", False)
    log.user()
    log.reply(pi.usage(300_000))
    assert log.snapshot().limits(catalogue=False).window is None


def test_dshs_mark_is_observed_by_its_own_meter_and_not_by_the_count():
    log = dsh.DshLog().opened()
    log.user(dsh.text(9996))
    log.step(dsh.usage(7000))  # Below the estimate, so dsh discards it.
    log.prune(2, 14)
    assert mark(log)[:2] == (118 + 10_000 + 10, "observed")


def test_in_hindsight_a_listed_window_that_was_outgrown_is_unknown():
    log = pi.PiLog(model="claude-haiku-4-5")
    for prompt in (190_000, 300_000):
        log.user("go")
        log.reply(pi.usage(prompt), pi.text("done"))
    first = (snapshot := log.snapshot()).attempts[0].gauge
    assert [snapshot.limits(first, hindsight=after).window for after in (False, True)] == [200_000, None]
