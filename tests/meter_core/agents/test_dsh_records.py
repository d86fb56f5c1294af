"""What dsh's records say of labels, routes and a fork's copy, in whole logs and damaged ones."""

import pytest

from meter_core import Totals
from tests.support.dsh import DshLog, text, usage


@pytest.mark.parametrize("version", [3, 4])
def test_each_part_has_its_kind_group_and_label(version):
    log = DshLog(version).opened()
    log.start_step()
    log.reply([{"type": "text", "text": "On it"}, {"type": "citation"}])
    log.add("tool/call", {"callId": "c", "name": "read", "arguments": '{"path":"a.py"}'})
    log.result("c", text(10), text(20))
    parts = [part for node in log.snapshot().nodes for part in node.parts]
    assert [(one.kind, one.name, one.label, one.tokens) for one in parts] == [
        ("system", "", "system prompt", 104),
        ("user", "", "word" * 6, 14),
        ("reply", "", "On it", 4 + 6),
        ("reply", "", "citation", 4 + 5),
        ("result", "read", "read a.py", 34 + 4 * (version < 4)),
    ]


def test_a_childs_label_outranks_its_title():
    log = DshLog()
    log.add("subagent/descriptor", {"label": "Survey"})
    log.add("session/title", {"title": "You are a"})
    assert log.snapshot().session.title == "Survey"


def test_a_reply_and_a_summary_call_have_the_route_that_they_state():
    log = DshLog().opened(provider="gateway", model="auto")
    seq = log.step(usage(5000))
    log.records[-2]["data"]["message"]["source"] |= {"provider": "acme", "model": "large"}
    log.summary(seq, seq, 10, usage(100))
    log.add("compaction/start", {"turn": 1})
    log.add("compaction/end", {"error": {"message": "too long"}})
    reply, summary, failed = log.snapshot().attempts
    assert (reply.provider, reply.model, failed.failure.message) == ("acme", "large", "too long")
    assert (summary.provider, summary.model) == ("deepseek-official", "deepseek-flash")


@pytest.mark.parametrize(("assumed", "mark"), [(None, 800_000), (4, 1_000_000 - 256_000 - 65_536)])
def test_with_no_start_a_system_prompt_in_the_header_shows_an_old_format(assumed, mark):
    log = DshLog(2).opened(maxTokens=256_000)
    del log.records[0]
    snapshot = log.snapshot(strict=False, assume_format=assumed)
    assert (snapshot.limits().compact_at, snapshot.context_breakdown.system_tokens) == (mark, 104)


@pytest.mark.parametrize("lost", [False, True])
def test_a_forks_copy_ends_at_its_marker_or_if_that_is_lost_at_the_forks_own_time(lost):
    log = DshLog(2, isSeeded=True).opened()
    log.step(usage(1000))
    log.step(usage(2000))
    log.add("session/end-seed", {"inherited": True})
    marker = log.records[-1]
    log.step(usage(4000))
    # With the marker there, a clock that was set back does not matter.
    log.records[0]["createdAt"] = marker["time"] + 100 if lost else 0
    if lost:
        log.records = [one for one in log.records if one is not marker and one["type"] != "request/context"]
    billed = log.snapshot(strict=False).billed
    assert (billed.inherited, billed.own) == (Totals(3000, 20), Totals(4000, 10))


@pytest.mark.parametrize("opens_with", ["plugin/loaded", None])
def test_a_second_writer_can_replace_its_own_nodes_and_those_from_before_it(opens_with):
    log = DshLog(0).opened()
    early = log.user(text(100))
    log.seq = log.user(text(200)) - 1
    if opens_with:
        log.add(opens_with)
    own = log.user(text(300))
    log.start_step()
    log.packed("text-chunks", 0, ["a", "b"])
    log.prune(early, 104, keep=20)
    log.prune(own, 304, keep=30)
    snapshot = log.snapshot(strict=False)
    assert [one.cause for one in snapshot.problems] == [f"seq starts again at {early + 1}"]
    assert [node.tokens for node in snapshot.nodes] == [14, 28, 204, 38]
