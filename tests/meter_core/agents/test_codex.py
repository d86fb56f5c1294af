"""Codex's traps. The builder's base instructions come to 104 tokens."""

import shutil

import pytest

from meter_core import Family, Index, Session, Totals, open_log
from tests.support.codex import CodexLog, message, usage
from tests.support.log import frame, line, words

FRAMING = 10  # What a message is taken to have beyond its text, until counts show otherwise.
BOTH = pytest.mark.parametrize("current", [True, False])


@BOTH
def test_cached_input_is_taken_out_and_repeated_counts_are_ignored(current):
    log = CodexLog(current=current)
    log.start_turn()
    log.event("token_count", info=None)
    log.call(usage(1000, 20, cached=600, written=300), words(96))
    log.count()
    snapshot = log.snapshot()
    assert (snapshot.billed.own, len(snapshot.attempts)) == (Totals(100, 20, 600, 300), 1)
    assert snapshot.gauge.tokens == 1020 + 100 + FRAMING
    assert (snapshot.limits().window, snapshot.limits().compact_at) == (258_400, 244_800)


def test_a_usage_record_logged_twice_counts_once():
    log = CodexLog()
    log.turn(usage(1000))
    log.records.append(log.records[-3])
    assert log.snapshot().billed.own == Totals(1000, 10)


@BOTH
def test_an_overflow_corrupts_the_counters_but_not_the_figures(current):
    log = CodexLog(current=current)
    log.turn(usage(1000))
    log.start_turn(words(6))
    log.count(usage(0, 0) | {"total_tokens": 257_390}, 258_400)
    log.event("task_complete", error={"message": "full", "codex_error_info": "context_window_exceeded"})
    assert log.snapshot().gauge.tokens == 1020 + FRAMING
    log.turn(usage(1100))
    assert [attempt.outcome for attempt in log.snapshot().attempts] == ["ok", "error", "ok"]
    assert log.snapshot().billed.own == Totals(2100, 20)


def test_a_cut_stream_is_a_failed_attempt_whose_items_stay():
    log = CodexLog()
    log.turn(usage(1000))
    log.start_turn()
    log.item(message("assistant", "half"))
    log.count()
    log.answer(usage(1100))
    assert [(a.step, a.attempt, a.outcome) for a in log.snapshot().attempts[1:]] == [
        (1, 1, "error"),
        (1, 2, "ok"),
    ]
    assert (log.snapshot().gauge.tokens, len(log.snapshot().nodes)) == (1110, 5)


def test_encrypted_and_duplicated_content_is_not_counted():
    log = CodexLog()
    log.item({"type": "additional_tools", "tools": [{"name": "ns", "tools": [{"name": "a"}]}]})
    log.item(message("developer", "s" * 400))
    log.start_turn(words(6))
    log.item({"type": "reasoning", "summary": [], "encrypted_content": "A" * 10**5})
    log.event("item_completed", item={"text": "x" * 10**5}, error=5)
    parts = log.snapshot().context_breakdown
    assert (parts.system_tokens, parts.tools_tokens, parts.message_tokens) == (104, 4 + 5, 10 + 4)


def test_tools_that_are_not_logged_are_the_remainder():
    log = CodexLog()
    log.turn(usage(5114), words(6))
    parts = log.snapshot().context_breakdown
    assert (parts.system_tokens, parts.tools_tokens, parts.unlogged_tokens) == (104, None, 5000 - FRAMING)


@BOTH
@pytest.mark.parametrize("prompt", ["go", None])
def test_a_summary_call_is_billed_but_is_not_the_last_prompt(current, prompt):
    log = CodexLog(current=current)
    log.turn(usage(1114), words(6))
    log.turn(usage(90_000, cached=1000), words(60_000))
    log.start_turn(prompt)
    log.bill(usage(70_000, 400))
    history = [message("user", words(6)), {"type": "compaction", "encrypted_content": "A" * 9000}]
    log.add("compacted", {"message": "", "replacement_history": history})
    log.count(usage(0, 0) | {"total_tokens": 777})
    snapshot = log.snapshot()
    assert [(a.kind, a.cache_miss) for a in snapshot.attempts[2:]] == [("summary", None)]
    assert (snapshot.gauge.tokens, snapshot.context_pressure.pressure_tokens) == (
        pytest.approx(1114 + 4 + FRAMING, abs=10),
        90_000,
    )
    assert (snapshot.billed.own.total, snapshot.token_usage.total) == (161_534, 91_134)
    assert [(one.kind, one.trigger) for one in snapshot.moments] == [
        ("summary", "pressure" if prompt else "manual")
    ]


def test_an_old_rollback_drops_turns():
    log = CodexLog(current=False)
    for tokens in (1000, 5000, 9000):
        log.turn(usage(tokens))
    log.event("thread_rolled_back", num_turns=2)
    assert (log.snapshot().gauge.tokens, log.snapshot().billed.own.total) == (1010, 15_030)


def test_an_old_fork_replays_its_parent():
    parent = CodexLog(current=False)
    parent.turn(usage(1000))
    fork = CodexLog(current=False, time=parent.time + 1, forked_from_id=parent.id)
    fork.records += parent.records
    fork.total = parent.total
    fork.turn(usage(1200))
    snapshot = fork.snapshot()
    assert (snapshot.session.id, snapshot.session.parent) == (fork.id, parent.id)
    assert (snapshot.billed.own, snapshot.billed.inherited) == (Totals(1200, 10), Totals(1000, 10))


def branched(home, same_thread, drop=None):
    """Two turns, and a file that goes on from the first."""
    first = CodexLog()
    first.turn(usage(1000))
    base = {key: value for key, value in first.base().items() if key != drop}
    first.turn(usage(5000))
    about = {"thread": first.id} if same_thread else {"forked_from_id": first.id}
    second = CodexLog(
        time=first.time, ordinal=base.get("end_ordinal_exclusive", 0), history_base=base, **about
    )
    second.start_turn(words(6))
    return first.write(first.path_in(home)), second


@pytest.mark.parametrize("drop", [None, "end_ordinal_exclusive"])
def test_a_fork_takes_its_context_from_its_parents_file(home, drop):
    _, fork = branched(home, same_thread=False, drop=drop)
    snapshot = open_log(fork.write(fork.path_in(home)))
    assert (snapshot.gauge.tokens, snapshot.session.id) == (1020 + FRAMING, fork.id)
    assert (snapshot.billed.own, snapshot.billed.inherited) == (Totals(), Totals(1000, 10))


def test_a_missing_parent_is_stated(home):
    parent, fork = branched(home, same_thread=False)
    parent.unlink()
    fork.answer(usage(1100))
    snapshot = open_log(fork.write(fork.path_in(home)))
    assert "earlier history" in snapshot.problems[0].cause
    assert snapshot.gauge.tokens == 1110


def test_a_rewind_is_one_session_in_two_files_and_is_followed_live(home):
    first, rewound = branched(home / ".codex", same_thread=True)
    live = Session(first)
    assert live.refresh().gauge.tokens == 5010
    second = rewound.write(rewound.path_in(home / ".codex"))
    snapshot = live.refresh()
    assert (snapshot.gauge.tokens, snapshot.billed.own) == (1020 + FRAMING, Totals(6000, 20))
    assert snapshot == open_log(second)
    assert [listing.source.path for listing in Index().listings()] == [str(second)]


def test_a_subagent_counts_from_where_its_copy_ends(home):
    parent = CodexLog()
    parent.turn(usage(1000))
    spawned = {"subagent": {"thread_spawn": {"parent_thread_id": parent.id}}}
    child = CodexLog(
        time=parent.time, source=spawned, subagent_history_start_ordinal=4, agent_path="/root/look"
    )
    for item in (parent.records[0]["payload"], None, None):
        child.add("session_meta", item) if item else child.item(message("assistant", "copied"))
    child.start_turn()
    child.count(usage(1000), 1010)  # The parent's counter, which some releases pass on.
    child.answer(usage(300))
    child.write(child.path_in(home))
    session = Session(parent.write(parent.path_in(home)))
    relatives = Family(session.source).refresh(session.refresh().session)
    assert relatives.billed(session.snapshot()) == Totals(300, 10)
    assert [(one.title, len(one.snapshot.attempts)) for one in relatives.children] == [("/root/look", 1)]


def test_a_rollout_that_is_compressed_while_watched(home):
    log = CodexLog()
    log.turn(usage(1000))
    path = log.write(log.path_in(home / ".codex"))
    live = Session(path)
    live.refresh()
    packed = path.with_name(path.name + ".zst")
    packed.write_bytes(frame(path.read_bytes()))
    assert Index().find(log.id).path == str(path)  # The plain one comes first.
    path.unlink()
    assert live.refresh().gauge.tokens == 1010
    assert live.live_source.path == str(packed)


@BOTH
def test_a_response_that_was_used_but_has_no_usage_is_a_row_of_its_own(current):
    log = CodexLog(current=current)
    log.start_turn()
    log.item({"type": "function_call", "name": "exec", "call_id": "c", "arguments": "{}"})
    log.item({"type": "function_call_output", "call_id": "c", "output": words(100_000)})
    log.answer(usage(101_000))
    snapshot = log.snapshot()
    assert [attempt.prompt for attempt in snapshot.attempts] == [None, 101_000]
    assert (snapshot.gauge.tokens, snapshot.billed_in_full) == (101_010, False)


def test_a_second_rewind_into_the_first_file_by_its_offset_alone(home):
    first, second = branched(home, same_thread=True, drop="end_ordinal_exclusive")
    second.answer(usage(50_000))
    second.write(second.path_in(home))
    third = CodexLog(
        time=second.time, thread=second.id, history_base=second.records[0]["payload"]["history_base"]
    )
    third.start_turn(words(6))
    third.write(third.path_in(home))
    assert open_log(first).gauge.tokens == 1020 + FRAMING


def thinking(log, tokens, reasoning, encrypted=1):
    log.item({"type": "reasoning", "summary": [], "encrypted_content": "A" * encrypted})
    log.call(usage(tokens, reasoning + 50) | {"reasoning_output_tokens": reasoning}, words(10_000))


@pytest.mark.parametrize(
    ("model", "kept"), [("gpt-5.5", 0), ("gpt-5.3-codex", 0), ("gpt-5.6-sol", 6000), ("gpt-6", 6000)]
)
def test_earlier_models_drop_reasoning_at_a_new_prompt(model, kept):
    log = CodexLog()
    log.start_turn(model=model)
    thinking(log, 10_000, 6000)
    log.answer(usage(26_050, 50, cached=16_000))
    log.start_turn(words(6), model)
    assert log.snapshot().gauge.tokens == 20_100 + kept + 10 + FRAMING
    log.answer(usage(20_120 + kept, cached=9984))
    assert log.snapshot().attempts[-1].cache_miss.cause == ("unexplained" if kept else "reasoning")


def test_the_mark_is_lower_by_the_reasoning_that_the_client_still_counts_until_that_is_disproved():
    log = CodexLog()
    log.start_turn()
    thinking(log, 10_000, 6000, encrypted=(160_650 * 4 // 3) - 2)
    log.answer(usage(26_050))
    log.turn(usage(230_000))
    assert log.snapshot().limits().compact_at == 244_800 - 40_000
    log.turn(usage(230_100))
    assert log.snapshot().limits().compact_at == 244_800


def test_a_cache_that_trails_by_2k_is_no_miss():
    log = CodexLog()
    log.turn(usage(20_000, cached=9000))
    log.turn(usage(20_030, cached=17_900))
    assert log.snapshot().attempts[-1].cache_miss is None


def test_pages_that_the_server_fetched_are_billed_but_are_not_in_the_window():
    log = CodexLog()
    log.turn(usage(9000))
    log.start_turn()
    for action in ("search", "open_page"):
        log.item({"type": "web_search_call", "action": {"type": action}})
    log.answer(usage(94_000))
    snapshot = log.snapshot()
    assert (
        snapshot.gauge.tokens < 9200,
        snapshot.billed.own.prompt,
        snapshot.attempts[-1].usage.searches,
    ) == (True, 103_000, 1)


@pytest.mark.parametrize(("version", "believed"), [("0.77.0", False), ("0.80.0", True)])
def test_a_prompt_divided_by_its_parallel_calls_is_no_reading(version, believed):
    log = CodexLog(current=False, cli_version=version)
    log.turn(usage(18_000))
    log.start_turn()
    for id in "abcde":
        log.item({"type": "function_call", "name": "exec", "call_id": id, "arguments": "{}"})
    log.bill(usage(3600))
    assert (log.snapshot().gauge.tokens < 4000, log.snapshot().billed_in_full) == (believed, believed)


def test_a_review_is_a_childs_work_and_its_result_is_no_request():
    log = CodexLog(current=False)
    log.turn(usage(94_000))
    own = (log.last, log.total)
    log.event("entered_review_mode")
    log.count(usage(3100), 3110)
    log.event("exited_review_mode")
    log.item(message("assistant", words(96)))
    log.start_turn(None)
    log.count(*own)
    snapshot = log.snapshot()
    assert (len(snapshot.attempts), snapshot.gauge.tokens, snapshot.billed_in_full) == (
        1,
        94_110 + FRAMING,
        True,
    )
    assert snapshot.billed.delegated == Totals(3100, 10)


def test_a_compaction_at_the_start_of_a_turn_is_automatic_if_a_prompt_follows_in_it():
    log = CodexLog()
    log.turn(usage(152_000))
    log.start_turn(None)
    log.bill(usage(152_100))
    log.add("compacted", {"message": "short"})
    log.item(message("user", "go on"))
    assert [one.trigger for one in log.snapshot().moments] == ["pressure"]
    assert log.snapshot().limits().compact_at == 152_010


def test_a_summary_call_is_no_step_that_passed_the_mark():
    log = CodexLog()
    log.turn(usage(270_000))
    log.start_turn(None)
    log.bill(usage(270_100))
    log.add("compacted", {"message": "short"})
    assert log.snapshot().limits().compact_at == 244_800


def test_old_logs_have_turns():
    log = CodexLog(current=False)
    for turn in range(3):
        log.item(message("user", f"task {turn}"))
        log.call(usage(1000 + 100 * turn), "ok")
        log.item(message("assistant", "done"))
        log.bill(usage(1050 + 100 * turn))
    snapshot = log.snapshot()
    assert [(turn.asked.label, turn.steps, turn.reason) for turn in snapshot.turns] == [
        (f"task {turn}", 2, "completed") for turn in range(3)
    ]
    assert snapshot.activity.state == "idle"


def test_the_title_is_the_threads_name_or_else_what_the_user_asked(home):
    log = CodexLog()
    log.turn(
        usage(1000),
        "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nadd a coupon",
    )
    live = Session(log.write(log.path_in(home)))
    assert live.refresh().session.title == "add a coupon"
    names = [line({"id": log.id, "thread_name": name}) for name in ("first", "Coupons")]
    (home / "session_index.jsonl").write_bytes(b"".join(names))
    assert live.refresh().session.title == "Coupons"


def test_a_backup_beside_a_rollout_is_no_rewind_and_an_archived_parent_is_read(home):
    parent, fork = branched(home / ".codex", same_thread=False)
    (home / ".codex/archived_sessions").mkdir()
    parent.rename(home / ".codex/archived_sessions" / parent.name)
    fork.answer(usage(1100))
    path = fork.write(fork.path_in(home / ".codex"))
    shutil.copyfile(path, path.with_name(path.stem + "_backup.jsonl"))
    billed = open_log(path, strict=True).billed
    assert (billed.own, billed.inherited, len(Index().listings())) == (Totals(1100, 10), Totals(1000, 10), 2)


def test_a_session_that_is_archived_while_watched_is_followed(home):
    log = CodexLog()
    log.turn(usage(1000))
    path = log.write(log.path_in(home))
    live = Session(path)
    live.refresh()
    (home / "archived_sessions").mkdir()
    path.rename(home / "archived_sessions" / path.name)
    assert live.refresh().gauge.tokens == 1010


@pytest.mark.parametrize(
    ("error", "code", "says"),
    [
        ({"codex_error_info": "usage_limit_exceeded", "message": "wait"}, "usage_limit_exceeded", "wait"),
        ({"codex_error_info": {"http_connection_failed": {}}}, "http_connection_failed", None),
        ("broke", None, "broke"),
    ],
)
def test_a_turn_that_fails_has_its_error(error, code, says):
    log = CodexLog()
    log.start_turn()
    log.event("task_complete", error=error)
    snapshot = log.snapshot()
    failure = snapshot.attempts[0].failure
    assert (failure.code, failure.message, snapshot.turns[0].reason) == (code, says, "error")


@pytest.mark.parametrize("where", ["archived_sessions", "sessions/2027/01/02.bak"])
def test_an_earlier_copy_elsewhere_in_the_home_takes_nothing_away(home, where):
    _, rewound = branched(home / ".codex", same_thread=True)
    second = rewound.write(rewound.path_in(home / ".codex"))
    (copy := home / ".codex" / where / second.name).parent.mkdir()
    copy.write_bytes(second.read_bytes().splitlines(True)[0])
    (packed := second.with_name(second.name + ".zst")).write_bytes(frame(second.read_bytes()))
    assert [open_log(name).billed.own for name in (second, packed, rewound.id)] == [Totals(6000, 20)] * 3


@pytest.mark.parametrize("lost", ["the middle file", "the end of the first"])
def test_history_that_is_not_all_there_is_stated(home, lost):
    first, rewound = branched(home, same_thread=True)
    second = rewound.write(rewound.path_in(home))
    base = {"thread_id": second.stem[-36:], "end_ordinal_exclusive": rewound.ordinal}
    again = CodexLog(time=rewound.time + 1000, thread=rewound.id, ordinal=rewound.ordinal, history_base=base)
    third = again.write(again.path_in(home))
    assert open_log(third).billed_in_full
    second.unlink() if lost == "the middle file" else first.write_bytes(
        first.read_bytes().splitlines(True)[0]
    )
    snapshot = open_log(third)
    assert snapshot.billed.start_missing and "is not there" in snapshot.problems[0].cause


@pytest.mark.parametrize(("kind", "spawned"), [("started", ["other"]), ("interacted", [])])
def test_a_child_names_the_children_that_it_started(kind, spawned):
    child = CodexLog(source={"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}})
    child.event("item_completed", item={"type": "SubAgentActivity", "kind": kind, "agent_thread_id": "other"})
    assert list(child.snapshot().billed.spawned) == spawned
