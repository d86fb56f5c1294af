"""Sizes from the provider's counts."""

import base64
import io
from random import Random

import pytest
from hypothesis import given, strategies as st
from PIL import Image

from meter_core import Contents, round_of
from tests.support import claude_code, codex, dsh
from tests.support.generate import any_session
from tests.support.log import words
from tests.support.provider import AGENTS, Script
from tests.support.sessions import claude_reply_in_blocks

EVERY_AGENT = pytest.mark.parametrize("agent", AGENTS)


def of_kind(snapshot, kind):
    return [part for part in snapshot.nodes.parts() if part.kind == kind]


def groups(snapshot):
    return {group.name: group.tokens for group in Contents().show(snapshot.nodes, snapshot.gauge).groups}


@EVERY_AGENT
@given(st.integers(0, 10**6), st.floats(0.7, 2.2), st.floats(0.5, 1.6))
def test_a_hidden_tokenizer_is_recovered(agent, seed, ratio, wide):
    random, script, sizes = Random(seed), Script(agent, ratio, wide), []
    for _ in range(3):
        if sizes and random.random() < 0.3:
            script.summarise("summary " * random.randrange(50, 400))
            sizes = []
        script.ask("go on " * random.randrange(1, 99))
        for step in range(random.randrange(1, 5)):
            sizes.append(
                script.call(random.choice(["word", "购物车", "x"]) * random.randrange(3000), path=f"f{step}")
            )
        script.answer()
        snapshot = script.snapshot()
        assert [(part.tokens, part.basis) for part in of_kind(snapshot, "result")] == [
            (size, "measured") for size in sizes
        ]
        assert min(part.tokens for part in snapshot.nodes.parts()) >= 0
        assert sum(groups(snapshot).values()) == snapshot.composition.total == snapshot.gauge.tokens
        assert snapshot.gauge.sized.total == script.overhead + sum(script.held)


def test_what_is_not_logged_stays_at_what_the_first_request_showed():
    script = Script("old-claude-code", ratio=2)
    script.ask("go")
    script.call("word" * 9000)
    first = script.snapshot().composition.unlogged_tokens
    for _ in range(9):
        script.call("word" * 9000)
    assert script.snapshot().composition.unlogged_tokens == first == pytest.approx(script.overhead, abs=20)


@pytest.mark.parametrize("agent", AGENTS[1:])
@pytest.mark.parametrize("text", ["word" * 4000, "购物车" * 4000], ids=["ascii", "wide"])
def test_what_is_not_yet_sent_is_sized_at_the_ratio_that_was_learned(agent, text):
    script = Script(agent, ratio=1.9, wide=1.4)
    script.ask("go")
    for _ in range(6):
        script.call("word" * 4000)
        size = script.call(text)
    last = of_kind(script.snapshot(), "result")[-1]
    assert (last.tokens, last.basis) == (pytest.approx(size, rel=0.04), "estimated")
    assert last.estimated_tokens == len(text) // 4 + (8 if agent == "codex" else 12)


def test_dshs_gauge_stays_its_own_and_what_it_has_over_the_count_is_shown():
    script = Script("dsh", ratio=0.8)
    script.ask("go")
    size = script.call("word" * 10_000)
    script.answer()
    snapshot = script.snapshot()
    assert (snapshot.gauge.tokens, snapshot.gauge.measured) == (snapshot.gauge.estimate, False)
    assert groups(snapshot)["results: read"] == size
    assert groups(snapshot)[
        "the agent's meter, over the count"
    ] == snapshot.gauge.tokens - script.overhead - sum(script.held)


def test_parallel_results_share_the_growth_by_their_estimates():
    log = claude_code.ClaudeLog()
    log.user("go")
    log.request()
    for id in "ab":
        log.block("m", claude_code.use(id), claude_code.usage(1000, 100), "tool_use")
    log.result("a", words(992))
    log.result("b", words(2992))
    log.answer(claude_code.usage(9100))
    small, large = of_kind(log.snapshot(), "result")
    assert (small.tokens + large.tokens, small.basis) == (8000, "shared")
    assert small.tokens == pytest.approx(2000, abs=10)


def test_encrypted_reasoning_and_summaries_get_their_real_size():
    log = codex.CodexLog()
    log.start_turn(model="gpt-6.3-astra")
    log.item({"type": "reasoning", "summary": [], "encrypted_content": "A"})
    log.answer(codex.usage(5000, 3020) | {"reasoning_output_tokens": 3000})
    assert [(part.tokens, part.basis) for part in log.snapshot().nodes.parts()[-2:]] == [
        (3000, "measured"),
        (20, "measured"),
    ]
    log.start_turn(None)
    log.add("compacted", {"replacement_history": [{"type": "compaction", "encrypted_content": "A"}]})
    log.event("task_complete")
    log.start_turn(model="gpt-6.3-astra")
    log.answer(codex.usage(7000))
    assert of_kind(log.snapshot(), "summary")[0].tokens == 2000


def test_a_placeholder_count_is_no_measurement_but_the_next_prompt_is():
    log = claude_code.ClaudeLog(current=False)
    log.user("go")
    log.answer(claude_code.usage(5000, 1), words(2000), None)
    assert of_kind(log.snapshot(), "reply")[0].basis == "estimated"
    log.turn(claude_code.usage(7500))
    assert of_kind(log.snapshot(), "reply")[0].tokens == pytest.approx(2500, abs=20)


def test_growth_that_no_text_could_have_is_not_put_on_a_short_message():
    log = claude_code.ClaudeLog(current=False)
    log.turn(claude_code.usage(5000))
    log.turn(claude_code.usage(25_000))
    assert groups(log.snapshot())["counted, but not in the log"] == pytest.approx(20_000, abs=50)
    log.turn(claude_code.usage(5100))
    assert groups(log.snapshot())["counted, but not in the log"] < 100


def test_a_prompt_that_shrinks_for_no_logged_reason_leaves_estimates():
    script = Script("claude-code")
    script.ask("go")
    for _ in range(20):
        script.call("word" * 1000)
    script.held.append(-500)
    script.held[-2] = 0
    script.answer()
    results = of_kind(script.snapshot(), "result")
    assert (results[0].basis, results[-2].basis) == ("measured", "estimated")
    assert script.snapshot().gauge.tokens == script.overhead + sum(script.held)


def test_reasoning_that_is_not_sent_again_is_found_out():
    log = dsh.DshLog().opened()
    log.start_step()
    log.reply(
        [{"type": "reasoning", "text": words(900)}, dsh.call("c")], dsh.usage(130, 920, reasoningTokens=900)
    )
    log.result("c", dsh.text(300))
    log.end_step()
    log.step(dsh.usage(130 + 20 + 310))
    assert [part.tokens for kind in ("reasoning", "result") for part in of_kind(log.snapshot(), kind)] == [
        0,
        310,
    ]


def test_another_model_counts_everything_anew():
    script = Script("claude-code")
    script.ask("go")
    size = script.call("word" * 9000)
    script.answer()
    script.log.model, script.overhead, script.held = (
        "claude-opus-4-6",
        script.overhead // 2,
        [one // 2 for one in script.held],
    )
    script.ask("go")
    script.answer()
    assert of_kind(script.snapshot(), "result")[0].tokens == pytest.approx(size / 2, rel=0.01)


def test_a_summary_call_with_another_header_changes_no_size():
    log = codex.CodexLog()
    log.turn(codex.usage(9000))
    before = log.snapshot().composition
    log.start_turn(None)
    log.bill(codex.usage(2000))
    log.add("compacted", {"message": "short"})
    after = log.snapshot().composition
    assert (after.system_tokens, after.unlogged_tokens) == (before.system_tokens, before.unlogged_tokens)


def picture(width, height, kind="PNG"):
    Image.new("RGB", (width, height)).save(data := io.BytesIO(), kind)
    return base64.b64encode(data.getvalue()).decode()


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP"])
@pytest.mark.parametrize(
    ("model", "size", "tokens"),
    [
        ("claude-opus-4-6", (30, 50), 2),
        ("claude-opus-4-6", (2000, 1500), 1600),
        ("claude-opus-4-6", (3136, 300), 314),
        ("claude-opus-5-6", (2000, 1500), 4000),
    ],
)
def test_an_image_is_sized_by_its_pixels(kind, model, size, tokens):
    log = claude_code.ClaudeLog(model=model)
    log.turn(claude_code.usage(1000))
    log.user([{"type": "image", "source": {"data": picture(*size, kind)}}])
    assert of_kind(log.snapshot(), "attachment")[0].visual == tokens


def test_an_image_in_codex_is_sized_by_its_patches():
    log = codex.CodexLog()
    log.item(
        {
            "type": "message",
            "role": "user",
            "content": [{"image_url": "data:image/png;base64," + picture(320, 640)}],
        }
    )
    assert of_kind(log.snapshot(), "attachment")[0].tokens == 200


@EVERY_AGENT
def test_what_a_summary_freed_and_billed_again_comes_from_the_prompts(agent):
    script = Script(agent)
    script.ask("go")
    script.call("word" * 9000)
    script.answer()
    before = sum(script.held)
    script.summarise("word" * 2000)
    after = sum(script.held)
    script.ask("go on")
    script.answer()
    snapshot = script.snapshot()
    bought = round_of(next(one for one in snapshot.moments if one.trigger), snapshot)
    assert (bought.freed, bought.billed_again) == (
        pytest.approx(before - after, abs=20),
        pytest.approx(after, abs=20),
    )


@EVERY_AGENT
def test_a_repeat_is_the_same_call_or_the_same_text(agent):
    script = Script(agent)
    script.ask("go")
    for page in range(3):
        script.call(f"page {page} " * 99, file_path="/srv/shop/big.py", offset=1 + 200 * page, limit=200)
    for run in range(2):
        script.call(f"run {run} " * 50, "bash", command="pytest")
        script.call("same " * 400, file_path=f"copy{run}.py")
        script.call("ok", "bash", command=f"touch {run}")
    snapshot = script.snapshot()
    assert [one[:2] for one in Contents().show(snapshot.nodes, snapshot.gauge).repeats()] == [
        ("read copy0.py", 2),
        ("bash pytest", 2),
    ]
    assert of_kind(snapshot, "result")[1].label == "read big.py:201-400"


@pytest.mark.parametrize("seed", range(28))
def test_the_sums_by_kind_are_those_of_the_parts(seed):
    snapshot = any_session(seed).snapshot()
    sized, parts = snapshot.gauge.sized, snapshot.nodes.parts()

    def total(*kinds):
        return sum(part.tokens for part in parts if part.kind in kinds)

    assert (sized.tools, sized.results) == (total("schema"), total("result"))
    assert sized.replies == total("reply", "reasoning", "call")
    assert sized.system in [part.tokens for part in of_kind(snapshot, "system")] or not total("system")


def test_the_past_outlasts_many_summaries():
    script, then = Script("claude-code"), []
    for _ in range(30):
        script.ask("go")
        script.call("word " * 99)
        script.answer()
        then.append(((snapshot := script.snapshot()).gauge.seq, snapshot.nodes.parts()))
        script.summarise("gist")
    nodes = script.snapshot().nodes
    assert [nodes.at(seq).parts() for seq, _ in then] == [parts for _, parts in then]


def test_a_reply_of_very_many_blocks_still_adds_up_to_its_count():
    log = claude_reply_in_blocks([20_000] * 500)
    sizes = [part.tokens for part in of_kind(log.snapshot(), "call")]
    assert (sum(sizes), sizes[250]) == (20_000, pytest.approx(40, abs=1))


def test_a_count_that_rises_with_each_of_very_many_blocks_is_not_shared_out_each_time():
    log = claude_reply_in_blocks(range(40, 40_001, 40))
    snapshot = log.snapshot()
    sizes = [part.tokens for part in of_kind(snapshot, "call")]
    assert (sum(sizes), sizes[250]) == (40_000, pytest.approx(40, abs=1))
    size, changes = snapshot.nodes.pasts[1].journal[1].sizes[0], 0
    while size := size.earlier:
        changes += 1
    assert changes < 500
