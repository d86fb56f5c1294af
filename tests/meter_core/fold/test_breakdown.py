"""What the gauge is made of, as counts come in."""

import pytest

from meter_core import Baseline, Contents, ContextPressure, audit
from tests.support import claude_code, codex, dsh, pi
from tests.support.log import words
from tests.support.sessions import claude_reply_in_blocks


def sizes(snapshot, kind):
    return [(part.tokens, part.basis) for part in snapshot.nodes.parts() if part.kind == kind]


def unexplained(snapshot):
    groups = Contents().show(snapshot.nodes, snapshot.gauge).groups
    return sum(group.tokens for group in groups if group.name == "counted, but not in the log")


def test_the_overhead_is_unknown_until_a_reply_shows_what_is_not_logged():
    log = claude_code.ClaudeLog(current=False)
    log.user("go")
    before = log.snapshot()
    assert (before.gauge.whole, before.measure().baseline.kind) == (False, "estimated")
    log.answer(claude_code.usage(5000))
    log.user("word" * 1000)
    snapshot = log.snapshot(window=9000)
    assert (snapshot.gauge.whole, snapshot.measure().baseline) == (True, Baseline("usage", 5010))
    assert snapshot.context_pressure == ContextPressure(9000, 5000, snapshot.gauge.tokens)


def test_where_dshs_meter_is_below_the_count_every_part_gives_way_alike():
    log = dsh.DshLog().opened(tools=[dsh.tool("read", 4000)])
    log.step(dsh.usage(2 * log.snapshot().gauge.estimate))
    counted = log.snapshot().composition
    log.header([dsh.tool("read", 4000)], maxTokens=5)  # The meter falls back to its estimate.
    shown = log.snapshot().composition
    halves = (counted.system_tokens / 2, counted.tools_tokens / 2)
    assert (shown.system_tokens, shown.tools_tokens) == pytest.approx(halves, rel=0.02)


def test_another_model_counts_what_is_not_logged_anew_too():
    log = claude_code.ClaudeLog(current=False)
    log.turn(claude_code.usage(9000, 1000))
    before = log.snapshot().composition.unlogged_tokens
    log.model = "claude-opus-4-6"
    log.turn(claude_code.usage(12_000))
    snapshot = log.snapshot()
    assert snapshot.composition.unlogged_tokens == pytest.approx(1.2 * before, rel=0.01)
    reply = next(part for part in snapshot.nodes.parts() if part.kind == "reply")
    assert (reply.tokens, reply.basis) == (pytest.approx(1200, rel=0.01), "shared")
    assert snapshot.gauge.tokens == 12_010
    log.model = "claude-opus-4-8"
    log.turn(claude_code.usage(2 * 12_000))
    replies = next(one for one in audit(log.snapshot()).sources if one.kind == "reply")
    assert replies.carried_tokens == pytest.approx(1200 + 2400 + 20, rel=0.01)


def test_before_any_header_there_is_no_model_and_no_baseline():
    snapshot = pi.PiLog(model=None).snapshot()
    assert (snapshot.provider, snapshot.model, snapshot.gauge.tokens) == (None, None, 0)
    assert (snapshot.measure().baseline, snapshot.measure().total_tokens) == (Baseline("none", 0), 0)
    assert pi.PiLog().snapshot().measure().baseline == Baseline("estimated", 0)


def test_for_other_agents_a_given_header_moves_the_count_by_its_difference():
    log = codex.CodexLog()  # Its system prompt has 400 characters.
    log.turn(codex.usage(9000))
    measure = log.snapshot().measure({"config": dsh.ROUTE, "system": "s" * 1200})
    assert (measure.baseline, measure.total_tokens) == (Baseline("usage", 9010), 9010 + 200)


@pytest.mark.parametrize(("times", "basis"), [(0.3, "estimated"), (1.2, "shared"), (3, "estimated")])
def test_after_a_cut_growth_is_no_measurement_and_is_believed_only_near_the_estimate(times, basis):
    log = claude_code.ClaudeLog()
    log.turn(claude_code.usage(200))
    log.compact(summary=words(2000))
    before = log.snapshot()
    ((estimate, _),) = sizes(before, "summary")
    growth = round(times * estimate)
    prompt = before.gauge.tokens - estimate + growth
    log.answer(claude_code.usage(prompt))
    snapshot = log.snapshot()
    ((tokens, found),) = sizes(snapshot, "summary")
    assert (found, snapshot.gauge.tokens, snapshot.composition.total) == (basis, prompt + 10, prompt + 10)
    if times > 1:
        assert (tokens, unexplained(snapshot)) == ((growth, 0) if times < 2 else (estimate, 2 * estimate))


def test_a_header_that_comes_to_be_logged_takes_the_place_of_what_was_not():
    log = claude_code.ClaudeLog(current=False)
    log.turn(claude_code.usage(5000, 100))
    log.current, log.tools = True, [dsh.tool("Read", 12_000)]
    log.turn(claude_code.usage(5120))
    snapshot = log.snapshot()
    shown = snapshot.composition
    assert (shown.unlogged_tokens, unexplained(snapshot), shown.total) == (None, 0, 5130)
    assert shown.system_tokens + shown.tools_tokens == pytest.approx(5000, abs=40)
    assert [basis for _, basis in sizes(snapshot, "user")] == ["shared", "shared"]
    assert sizes(snapshot, "reply") == [(100, "measured"), (10, "measured")]
    assert not snapshot.moments  # Nothing that is sent has changed.


def test_an_image_is_listed_at_its_routes_price_and_a_later_route_does_not_bring_it_back():
    image = {"attachmentId": "sha256:" + "a" * 64, "mediaType": "image/png", "width": 800, "height": 600}
    routes = {("acme", None): lambda _: 3000, ("other", None): lambda _: 700}
    log = dsh.DshLog().opened()
    seq = log.user(dsh.text(50), {"type": "image", "attachment": image})
    for provider, tokens in (("acme", 3000), ("other", 700)):
        log.header(provider=provider)
        snapshot = log.snapshot(routes=routes)
        assert sizes(snapshot, "attachment") == [(pytest.approx(tokens, abs=8), "estimated")]
        assert sum(part.tokens for part in snapshot.nodes.parts()) == snapshot.gauge.tokens
    log.summary(seq, seq, 754)
    log.header(provider="acme")
    assert log.snapshot(routes=routes).gauge.tokens == 118 + 24


@pytest.mark.parametrize(("prompt", "overhead_shrinks"), [(9900, False), (5000, True)])
def test_what_is_not_logged_gives_way_only_to_a_shortfall_that_the_messages_cannot_bear(
    prompt, overhead_shrinks
):
    log = claude_code.ClaudeLog(current=False)
    log.turn(claude_code.usage(9000, 1000))
    before = log.snapshot().composition.unlogged_tokens
    log.turn(claude_code.usage(prompt))
    snapshot = log.snapshot()
    assert (snapshot.composition.unlogged_tokens < before) == overhead_shrinks
    assert (snapshot.gauge.tokens, unexplained(snapshot)) == (prompt + 10, 0)


def test_a_shortfall_comes_first_off_growth_that_the_log_lacked():
    log = claude_code.ClaudeLog(current=False)
    for prompt in (5000, 25_000, 15_000):
        log.turn(claude_code.usage(prompt, 100))
    snapshot = log.snapshot()
    assert (snapshot.gauge.tokens, unexplained(snapshot)) == (15_100, pytest.approx(9800, abs=50))
    assert sizes(snapshot, "reply") == [(100, "measured")] * 3


@pytest.mark.parametrize(
    ("result", "growth", "left"),
    [(300, 310 - 900, (0, "estimated")), (5000, 4100, (900, "measured")), (300, -5000, None)],
)
def test_reasoning_is_taken_for_dropped_only_if_nothing_else_explains_the_count(result, growth, left):
    log = dsh.DshLog().opened()
    log.user(dsh.text(20_000))
    log.start_step()
    blocks = [{"type": "reasoning", "text": words(900)}, dsh.call("c")]
    log.reply(blocks, dsh.usage(20_130, 920, reasoningTokens=900))
    log.result("c", dsh.text(result))
    log.end_step()
    log.step(dsh.usage(21_050 + growth))
    (found,) = sizes(log.snapshot(), "reasoning")
    assert found == left if left else found[0] > 0


def test_a_summary_that_hides_its_size_leaves_the_prompt_after_it_its_estimate():
    log = codex.CodexLog()
    log.turn(codex.usage(5000))
    log.start_turn(None)
    log.add("compacted", {"replacement_history": [{"type": "compaction", "encrypted_content": "A"}]})
    log.start_turn(words(1000))
    ((estimate, _),) = sizes(log.snapshot(), "user")
    log.answer(codex.usage(9000))
    assert sizes(log.snapshot(), "user") == [(estimate, "shared")]


@pytest.mark.parametrize(
    ("model", "size"), [("deepseek-flash", (4000, "measured")), ("other", (4400, "shared"))]
)
def test_of_all_changes_to_the_header_only_another_model_counts_old_parts_anew(model, size):
    log = dsh.DshLog().opened()
    log.step(dsh.usage(118), result=3990)
    log.step(dsh.usage(4128))
    log.header(model=model)
    log.header(model=model, maxTokens=5)
    log.user(dsh.text(986))
    log.step(dsh.usage(round(1.1 * 5138)))
    assert sizes(log.snapshot(), "result") == [(pytest.approx(size[0], abs=5), size[1])]


def test_every_block_of_a_long_reply_is_a_share_of_its_count():
    log = claude_reply_in_blocks([4040] * 101)
    assert {basis for _, basis in sizes(log.snapshot(), "call")} == {"shared"}


def test_a_rewind_to_before_the_first_count_is_estimated():
    log = pi.PiLog()
    start = log.user()
    log.reply(pi.usage(5000))
    log.last = start
    log.user("rather this")
    assert log.snapshot().measure().baseline.kind == "estimated"
