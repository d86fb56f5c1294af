"""Prunes and summaries: what makes one round, and what it is said to have freed and cost."""

import pytest

from meter_core import Totals, audit, compaction_of, round_of, search
from tests.support import claude_code, codex, dsh, pi
from tests.support.log import words


def rounds(snapshot):
    return [one for one in snapshot.moments if one.trigger]


def held(snapshot, *kinds):
    return sum(part.tokens for part in snapshot.nodes.parts() if part.kind in kinds or not kinds)


def with_results():
    """Three of 3,000 tokens each, in a window of 14,040."""
    log = pi.PiLog()
    log.user()
    results = [log.step(pi.usage(0, read=5000 + 3010 * at), words(2000)) for at in range(3)]
    log.reply(pi.usage(0, read=14_030))
    return log, results


def test_prunes_are_one_round_until_a_request_or_a_summary_comes_between():
    log, results = with_results()
    for result in results[:2]:
        log.edit(result, "cut")
    log.reply(pi.usage(3080, read=5000))  # The last reply's 10 tokens are sent for the first time.
    log.edit(results[2], "cut")
    log.compact(keep=results[2])
    log.edit(results[2], "less")
    snapshot = log.snapshot()
    found = rounds(snapshot)
    assert [(one.kind, one.count) for one in found] == [
        ("prune", 2),
        ("prune", 1),
        ("summary", 1),
        ("prune", 1),
    ]
    assert (found[0].trigger, snapshot.attempts[4].cache_miss.detail) == ("unknown", "2 tool results pruned")
    # Where no prompt came between two rounds, what is billed again is put down to the later.
    bought = [round_of(one, snapshot) for one in found]
    assert [(one.billed_again, one.steps_gained) for one in bought] == [(3070, 1), (0, 0), (0, 0), (None, 0)]
    assert bought[0].freed == 14_040 - 8080


def test_until_the_next_prompt_a_round_ends_at_the_estimate_of_what_is_left():
    log, results = with_results()
    log.edit(results[0], "cut")
    snapshot = log.snapshot()
    (one,) = rounds(snapshot)
    assert (one.before, one.after, one.measured) == (14_040, snapshot.gauge.tokens, False)
    assert one.after == pytest.approx(14_040 - 3000, abs=40)


def test_a_summary_is_in_its_round_from_when_it_is_logged():
    log = claude_code.ClaudeLog()
    log.turn(claude_code.usage(200, 5000))
    log.compact(summary=words(1000))
    for _ in range(2):
        snapshot = log.snapshot()
        (one,) = rounds(snapshot)
        assert (one.before, one.after, one.measured) == (5200, held(snapshot), False)
        log.records.pop()


def test_a_prune_that_dsh_has_only_announced_has_freed_nothing():
    log = dsh.DshLog().opened()
    log.prune(log.step(dsh.usage(118), result=1000), 1004)
    log.records.pop()
    snapshot = log.snapshot()
    (one,) = rounds(snapshot)
    done = compaction_of(one, snapshot)
    assert (one.trigger, round_of(one, snapshot).freed, done.dropped, done.cut) == ("pressure", 0, (), ())


@pytest.mark.parametrize(("summarised", "lacking"), [(False, 20_000), (True, 0)])
def test_growth_that_the_log_lacks_goes_with_a_summary_but_not_with_a_prune(summarised, lacking):
    log = dsh.DshLog().opened()
    log.step(dsh.usage(118))
    result = log.step(dsh.usage(20_128), result=1000)
    log.summary(2, result, 1050) if summarised else log.prune(result, 1004)
    snapshot = log.snapshot()
    assert rounds(snapshot)[0].after == held(snapshot) + lacking


@pytest.mark.parametrize(("read", "again"), [(None, None), (200, 232 - 200 - 4), (232, 0)])
def test_the_first_prompt_after_a_round_measures_it_for_good(read, again):
    log = dsh.DshLog().opened()
    result = log.step(dsh.usage(118, read=None), result=1000)
    log.step(dsh.usage(1132, 4, None))  # This reply is new to the next prompt, so is not billed again.
    log.prune(result, 1004, keep=96)
    log.step(dsh.usage(232 - (read or 0), read=read))
    log.system("new")
    log.step(dsh.usage(900))
    (one,) = rounds(log.snapshot())
    assert (one.after, one.measured, one.billed_again) == (232, True, again)


@pytest.mark.parametrize("summarised", [False, True])
def test_what_the_client_adds_again_after_a_summary_is_part_of_its_price(summarised):
    log, results = with_results()
    log.compact(words(1000)) if summarised else log.edit(results[0], "cut")
    log.add("custom_message", customType="notes", content=words(500))
    log.user(words(300))
    log.reply(pi.usage(prompt := log.snapshot().gauge.tokens))
    snapshot = log.snapshot()
    *_, notes, asked, _ = snapshot.nodes.parts()
    assert (notes.kind, asked.kind) == ("injected", "user")
    after = prompt - asked.tokens - (0 if summarised else notes.tokens)
    (one,) = rounds(snapshot)
    assert (one.after, one.billed_again) == (
        after,
        after if summarised else after - 10,
    )  # Less the last reply.


@pytest.mark.parametrize(("prompt", "cached"), [(4000, 0), (9500, 9000)])
@pytest.mark.parametrize("current", [False, True])
def test_a_call_that_turns_out_to_be_a_summary_leaves_no_trace_but_its_bill(current, prompt, cached):
    log = codex.CodexLog(current=current)
    log.start_turn()
    log.call(codex.usage(7000, cached=5000), words(1980))
    log.answer(codex.usage(9000, cached=7000))
    before = log.snapshot()
    log.start_turn(None)
    log.bill(codex.usage(prompt, 300, cached))
    log.add("compacted", {"message": words(300)})
    snapshot = log.snapshot()
    call, (moment,) = snapshot.attempts[-1], snapshot.moments
    assert (call.kind, call.reading, call.growth, call.cache_miss, call.added) == (
        "summary",
        False,
        None,
        None,
        (),
    )
    assert (snapshot.token_usage, snapshot.billed.summaries) == (
        before.token_usage,
        Totals(prompt - cached, 300, cached),
    )
    assert (moment.before, snapshot.nodes.parts()[0]) == (9010, before.nodes.parts()[0])
    assert snapshot.gauge.tokens == before.composition.unlogged_tokens + held(snapshot)
    assert {one.label: one.carried_tokens for one in audit(snapshot).sources}["summary calls"] == prompt
    log.turn(codex.usage(7400))
    assert log.snapshot().attempts[-1].growth == 7400 - 9000


def test_a_summary_call_that_is_the_first_count_does_not_show_the_overhead():
    log = codex.CodexLog()
    log.start_turn()
    log.bill(codex.usage(9000))
    log.add("compacted", {"message": "gist"})
    snapshot = log.snapshot()
    assert (snapshot.gauge.whole, snapshot.gauge.tokens) == (False, held(snapshot))


def test_a_rewind_to_before_a_summary_is_what_takes_the_summary_out(tmp_path):
    log, results = with_results()
    log.compact("the gist")
    log.last = results[0]
    log.user("again")
    assert [hit.left_by for hit in search("the gist", log.write(tmp_path / "pi.jsonl"))] == ["rewind"]


def test_a_summary_of_very_many_messages_leaves_the_rest_in_order_and_the_past_whole():
    log = dsh.DshLog().opened()
    seqs = [log.user(f"note {at}") for at in range(90)]
    summary = log.summary(2, seqs[-2], 900)
    nodes = log.snapshot().nodes
    assert [node.seq for node in nodes] == [1, summary, seqs[-1]]
    assert [node.seq for node in nodes.at(seqs[-1])] == [1, 2, *seqs]
    assert nodes != nodes.at(seqs[-1])


def damaged(log, *seqs):
    lines = log.lines()
    for seq in seqs:
        lines[seq + 1] = b'{"type":\n'
    log.lines = lambda: lines
    return log.snapshot(strict=False)


def test_a_range_leaves_the_window_even_if_its_summary_cannot_be_read():
    log = dsh.DshLog().opened()
    last = log.user(dsh.text(5000))
    summary = log.summary(2, last, 5018)
    snapshot = damaged(log, summary)
    assert (snapshot.gauge.tokens, snapshot.problem_count) == (104, 1)


def test_a_summary_of_a_summary_that_was_lost_takes_what_that_one_took():
    log = dsh.DshLog().opened()
    first = log.summary(2, log.user(dsh.text(5000)), 5018)
    second = log.summary(first, log.user(dsh.text(300)), 328)
    assert [node.seq for node in damaged(log, first - 1, first).nodes] == [1, second]


def test_a_replacement_of_another_range_than_was_announced_is_a_problem():
    log = dsh.DshLog().opened()
    log.prune(log.user("more"), 9)
    log.records[-1]["surfaceOp"] = log.op((2, 2))
    assert log.snapshot(strict=False).problem_count == 1


@pytest.mark.parametrize(("lost", "prompt", "stands"), [(1, 1000, True), (1, 4500, False), (0, 1000, False)])
def test_usage_far_below_dshs_estimate_stands_only_if_a_record_was_lost(lost, prompt, stands):
    log = dsh.DshLog().opened()
    seq = log.user("more")
    log.user(dsh.text(5000))
    log.step(dsh.usage(prompt))
    gauge = damaged(log, *[seq][:lost]).gauge
    assert (gauge.measured, gauge.tokens) == (stands, prompt + 10 if stands else gauge.estimate)
