"""The audit adds up to the bill, and each finding saves what a session without its cause saves."""

import pytest

from meter_core import Auditor, Meter, audit, cache_expiry, compact_now, cost_of
from tests.support import claude_code, codex, dsh
from tests.support.generate import any_session
from tests.support.provider import AGENTS, Script

PRICED = {"dsh": "deepseek-v4-pro", "claude-code": "claude-opus-4-5", "codex": "gpt-5.2"}


def work(script, steps, first=0):
    for step in range(first, first + steps):
        script.call(f"line {step} " * 40, "bash" if step % 2 else "read", file_path=f"{step}.py")


def session(agent, early=(), steps=40, **how):
    script = Script(agent, model=PRICED[agent], **how)
    script.ask("go")
    for result in early:
        script.call(result, file_path="big.json")
    work(script, steps)
    script.answer()
    return script.snapshot()


def saved(wasteful, lean):
    tokens = wasteful.billed.own.prompt - lean.billed.own.prompt
    return tokens, float(cost_of(wasteful.attempts).priced - cost_of(lean.attempts).priced)


def only(snapshot, kind):
    (finding,) = [one for one in audit(snapshot).findings if one.kind == kind]
    return finding


@pytest.mark.parametrize("seed", range(28))
def test_sources_add_up_to_the_bill_and_an_auditor_keeps_up(seed):
    meter, auditor = Meter(), Auditor()
    for at, line in enumerate(any_session(seed).lines()):
        meter.feed(line)
        if at % 3 == 0:
            auditor.audit(meter.snapshot())
    snapshot = meter.snapshot()
    whole, kept_up = audit(snapshot), auditor.audit(snapshot)
    assert sum(one.carried_tokens for one in whole.sources) == snapshot.billed.own.prompt
    assert {(one.label, one.carried_tokens) for one in kept_up.sources} == {
        (one.label, one.carried_tokens) for one in whole.sources
    }


@pytest.mark.parametrize("agent", AGENTS)
def test_a_source_carries_its_size_on_each_later_request(agent):
    script = Script(agent)
    script.ask("go")
    size = script.call("word " * 2000, file_path="a.py")
    work(script, 6)
    script.answer()
    source = next(
        one for one in audit(script.snapshot()).sources if (one.kind, one.label) == ("file", "a.py")
    )
    result = source.items[0]
    assert (result.part.kind, result.requests, result.carried_tokens) == ("result", 7, 7 * size)


def test_dollars_are_those_that_each_request_paid():
    script = Script("claude-code", model="claude-opus-4-5")
    script.ask("go")
    size = script.call("word " * 2000, file_path="a.py")
    work(script, 6)
    script.answer()
    snapshot = script.snapshot()
    found = audit(snapshot)
    # $5 a million once, and $0.50 on six cached reads; output is $25.
    assert found.sources[0].items[0].usd == pytest.approx(size * (5 + 6 * 0.5) / 1e6)
    output = snapshot.billed.own.output_tokens * 25 / 1e6
    assert found.prompt_usd + output == pytest.approx(float(cost_of(snapshot.attempts).priced))


@pytest.mark.parametrize("agent", PRICED)
def test_a_lean_session_has_no_finding(agent):
    assert audit(session(agent)).findings == ()


@pytest.mark.parametrize("agent", PRICED)
@pytest.mark.parametrize(
    ("unused", "says"), [("tool", "6 tools were never called"), ("mcp__jira__get", "server jira was never")]
)
def test_tools_that_were_never_called(agent, unused, says):
    wasteful = session(agent, tools=("read", "bash", *(f"{unused}{at}" for at in range(6))))
    finding = only(wasteful, "unused-tools")
    assert says in finding.text
    assert (finding.tokens, finding.usd) == pytest.approx(saved(wasteful, session(agent)), rel=0.03)


@pytest.mark.parametrize("agent", PRICED)
def test_a_large_result_carried_long(agent):
    wasteful = session(agent, ["word " * 9000])
    finding = only(wasteful, "large")
    assert "big.json" in finding.text
    assert (finding.tokens, finding.usd) == pytest.approx(saved(wasteful, session(agent, [""])), rel=0.01)


@pytest.mark.parametrize("agent", PRICED)
def test_a_true_repeat_and_a_file_that_changed(agent):
    text = "word " * 2000
    wasteful = session(agent, [text] * 3)
    finding = only(wasteful, "repeat")
    assert (finding.tokens, finding.usd) == pytest.approx(
        saved(wasteful, session(agent, [text, "", ""])), rel=0.01
    )
    assert audit(session(agent, [text, text + "1", text + "2"])).findings == ()


def test_a_cache_miss_after_a_pause():
    def paused(minutes):
        script = Script("claude-code", model="claude-opus-4-5")
        script.ask("word " * 20_000)
        script.call("ok")
        script.answer()
        script.log.time += minutes * 60_000
        script.cached *= minutes < 5
        script.ask("go on")
        script.answer()
        return script.snapshot()

    finding = only(paused(90), "cache")
    assert "after a pause" in finding.text
    assert finding.usd == pytest.approx(saved(paused(90), paused(1))[1], rel=0.01)


def test_compacting_now_saves_what_it_did_before():
    def story(summarise_again, more):
        script = Script("claude-code", model="claude-opus-4-5")
        for round in range(2):
            script.ask("go")
            for step in range(24):
                script.call(f"{round} {step:02} " * 2400, file_path=f"{round}{step}.py")
            script.answer()
            if not round or summarise_again:
                script.summarise("gist " * 2000)
        if more:
            script.ask("go")
            work(script, more)
        return script.snapshot()

    now = story(False, 0)
    finding, ahead = only(now, "compact-now"), compact_now(now)
    steps = finding.tokens // (ahead.tokens - ahead.tokens_after)
    tokens, usd = saved(story(False, steps), story(True, steps))
    summary_call = (ahead.tokens * 0.5 + 4000 * 25) / 1e6  # This log has none, so it is paid here.
    assert ahead.from_summaries == 1 and steps > ahead.steps_to_pay
    assert (finding.tokens, finding.usd) == pytest.approx((tokens, usd - summary_call), rel=0.03)


def test_the_cache_expires_by_the_lifetime_that_was_bought():
    def expiry(**written):
        log = claude_code.ClaudeLog(model="claude-opus-4-5")
        log.turn(claude_code.usage(0, 10, 0, 99_990, cache_creation=written))
        snapshot = log.snapshot()
        found = cache_expiry(snapshot)
        return found.at - snapshot.attempts[0].started, found.warm_usd, found.cold_usd

    assert expiry(ephemeral_5m_input_tokens=99_990) == pytest.approx((300_000, 0.05, 0.625))
    assert expiry(ephemeral_1h_input_tokens=99_990) == pytest.approx((3_600_000, 0.05, 1.0))
    assert cache_expiry(session("dsh", steps=2)) is None


def test_the_start_up_says_how_often_each_thing_was_used():
    script = Script(
        "claude-code", tools=("read", "bash", "mcp__jira__get", "mcp__jira__put", "mcp__db__query")
    )
    script.ask("go")
    for name in ("mcp__jira__get", "mcp__jira__put", "read"):
        script.call("ok", name)
    rows = {(one.kind, one.label): (len(one.parts), one.uses) for one in audit(script.snapshot()).start_up}
    assert rows == {
        ("mcp", "jira"): (2, 2),
        ("mcp", "db"): (1, 0),
        ("tool", "read"): (1, 1),
        ("tool", "bash"): (1, 0),
        ("system", "system prompt"): (1, None),
    }


JIRA = ("read", "bash", *(f"mcp__jira__get{at}" for at in range(6)))


def test_a_server_that_only_a_child_calls_is_in_use():
    parent, child = session("claude-code", tools=JIRA), Script("codex", tools=JIRA)
    child.ask("look")
    assert [one.kind for one in audit(parent, [child.snapshot()]).findings] == ["unused-tools"]
    child.call("ok", JIRA[-1])
    assert audit(parent, [child.snapshot()]).findings == ()


@pytest.mark.parametrize(
    ("first", "last", "says"), [(0, 25, None), (25, 30, None), (15, 30, "on 15 requests")]
)
def test_a_server_is_unused_only_if_it_has_been_offered_for_long_and_still_is(first, last, says):
    log, prompt = dsh.DshLog().opened(), 100
    for step in range(30):
        offered = first <= step < last
        log.header([dsh.tool("mcp__jira__get", 120_000)] * offered)
        log.step(dsh.usage(prompt + 30_000 * offered))
    texts = [one.text for one in audit(log.snapshot()).findings if one.kind == "unused-tools"]
    assert [text.endswith(says) for text in texts] == [True] * bool(says)


def test_a_change_of_model_at_a_summary_costs_nothing_more():
    def causes(summarise):
        log = claude_code.ClaudeLog(model="claude-haiku-4-5")
        log.turn(claude_code.usage(0, write=90_000))
        if summarise:
            log.compact()
        log.model = "claude-opus-4-5"
        log.turn(claude_code.usage(0, write=40_000 if summarise else 90_100))
        return [one.kind for one in audit(log.snapshot()).findings]

    assert (causes(False), causes(True)) == (["cache"], [])


def test_the_prompt_after_a_summary_is_priced_in_its_own_tier():
    log = codex.CodexLog()
    log.start_turn(model="gpt-5.5")
    log.call(codex.usage(10_000), "w " * 580_000)
    log.answer(codex.usage(300_000, 100, 9984))
    ahead = compact_now(log.snapshot())
    # Cached reads are $1 a million above 272,000 tokens, and half that below.
    assert (ahead.step_usd, ahead.step_usd_after) == pytest.approx(
        (ahead.tokens / 1e6, ahead.tokens_after / 2e6)
    )
