"""What dsh's records say of labels, routes and a fork's copy, in whole logs and damaged ones."""

import pytest

from meter_core import LogError, Totals, open_log, read_text
from tests.support.dsh import DshLog, text, usage
from tests.support.log import line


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


@pytest.mark.parametrize(("label", "title"), [("Survey", "Survey"), (None, "You are a")])
def test_a_childs_label_outranks_its_title(label, title):
    log = DshLog()
    log.add("subagent/descriptor", {"label": label})
    log.add("session/title", {"title": "You are a"})
    assert log.snapshot().session.title == title


def test_a_reply_and_a_summary_call_have_the_route_that_they_state():
    log = DshLog().opened(provider="gateway", model="auto")
    seq = log.step(usage(5000))
    log.records[-2]["data"]["message"]["source"] |= {"provider": "acme", "model": "large"}
    log.summary(seq, seq, 10, usage(100))
    log.add("compaction/start", {"turn": 1})
    log.add("compaction/end", {"error": {"message": "too long"}})
    assert [(one.kind, one.name) for one in log.snapshot().nodes[-1].parts] == [("summary", "")]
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
    assert snapshot.measure().log_revision == log.seq + 2  # One seq was used twice.


@pytest.mark.parametrize("version", [0, 1])
def test_an_old_forks_copy_is_exactly_its_first_seed_length_events(version):
    log = DshLog(version).opened()
    log.step(usage(1000))
    log.header(system="s" * 400, model="copied")
    log.records[0]["seedLength"] = log.seq + 1
    log.header(system="s" * 400, model="own")
    log.step(usage(2000))
    snapshot = log.snapshot()
    assert [one.inherited for one in snapshot.moments if one.kind == "model"] == [True, False]
    assert (snapshot.billed.inherited, snapshot.billed.own) == (Totals(1000, 10), Totals(2000, 10))


def test_only_after_a_gap_does_the_forks_own_millisecond_end_its_copy():
    log = DshLog(isSeeded=True).opened()
    log.step(usage(1000))  # Newer than the header, but nothing is lost so far.
    assert log.snapshot().billed.own == Totals()
    copied, log.seq = len(log.records), log.seq + 1
    log.add("plugin/loaded")
    log.step(usage(2000))
    log.records[0]["createdAt"] = log.time
    for record in log.records[copied:]:
        record["time"] = log.time
    billed = log.snapshot(strict=False).billed
    assert (billed.inherited, billed.own) == (Totals(1000, 10), Totals(2000, 10))


@pytest.mark.parametrize(("version", "assumed", "delta"), [(2, None, 104), (3, 3, 0)])
def test_with_no_start_the_format_that_is_shown_or_assumed_sets_the_anchor_and_mark(version, assumed, delta):
    log = DshLog(version).opened(maxTokens=256_000)
    log.start_step()
    log.user(text(100))  # Before format 3 this comes after the anchor.
    log.reply([text(6)], usage(5000))
    del log.records[0]
    snapshot = log.snapshot(strict=False, assume_format=assumed)
    assert (snapshot.gauge.tokens, snapshot.limits().compact_at) == (5010 + delta, 800_000)


@pytest.mark.parametrize(("window", "mark"), [(200_000, 200_000 - 65_536), (78_020, 12_484), (78_019, None)])
def test_with_no_output_limit_the_mark_is_the_window_less_headroom_if_over_16_percent(window, mark):
    assert DshLog().opened(window).snapshot().limits().compact_at == mark


@pytest.mark.parametrize(
    ("name", "was", "now"),
    [("reasoningEffort", "low", "high"), ("temperature", 0.5, 0.7), ("stop", None, ["a"])],
)
def test_a_change_of_setting_is_named_as_dsh_names_it(name, was, now):
    log = DshLog().opened(**{name: was})
    log.step(usage(1000))
    log.header(**{name: now})
    assert [(one.kind, one.detail.split()[0]) for one in log.snapshot().moments] == [("config", name)]


@pytest.mark.parametrize(
    ("kind", "pieces"),
    [
        (
            "agent-instructions",
            {"A.md": "Instructions from: A.md\na\n", "B.md": "Instructions from: B.md\nb"},
        ),
        ("skill-reminder", {"skill reminder": "- pdf: no catalogue"}),
        ("@acme/plugins/time-zone", {"time zone": "<available_skills>\n- pdf: quoted"}),
    ],
)
def test_what_is_injected_is_cut_into_its_files_or_named_after_its_source(home, kind, pieces):
    log = DshLog()
    log.user("".join(pieces.values()), kind=kind)
    parts = open_log(log.write(home / "log")).nodes[-1].parts
    assert {one.label: read_text(one) for one in parts} == pieces


@pytest.mark.parametrize(("role", "tokens"), [("user", 4), ("developer", 0)])
def test_an_empty_message_costs_only_if_it_is_the_users(role, tokens):
    log, empty = DshLog(), {"role": role, "content": []}
    log.add(f"{role}/message", empty if role == "user" else {"message": empty}, surfaceOp="append")
    assert log.snapshot().gauge.tokens == tokens


def test_after_an_overflow_the_next_attempt_starts_when_the_compaction_ends():
    log = DshLog().opened()
    seq = log.user(text(100))
    log.start_step()
    log.fail("CONTEXT_WINDOW_EXCEEDED", 400)
    log.summary(seq, seq, 104)
    ended = log.time
    log.reply([text(6)], usage(1000))
    assert log.snapshot().attempts[-1].started == ended


def test_a_plugins_event_is_no_damage_whatever_its_time():
    log = DshLog()
    log.add("plugin/loaded", time="noon")
    assert log.snapshot(strict=False).problem_count == 0


@pytest.mark.parametrize(
    "record", [{"type": "ui/click", "data": {}}, {"type": "click", "seq": 0, "data": {}}]
)
def test_another_programs_events_are_no_log_that_lost_its_start(home, record):
    (home / "log").write_bytes(line(record))
    with pytest.raises(LogError):
        open_log(home / "log")
