"""Where a Codex session's own history begins, and the files that the rest of it is in."""

import pytest

from meter_core import Totals, open_log
from tests.support.codex import CodexLog, usage, uuid7
from tests.support.log import START


@pytest.mark.parametrize("told_by", ["started_at", "turn_context"])
def test_a_replay_ends_at_the_first_turn_that_is_no_older_than_the_fork(told_by):
    fork = CodexLog(current=False, time=START + 500, forked_from_id="parent")
    for age, tokens in ((1000, 1000), (0, 1200)):
        if told_by == "started_at":
            fork.event("task_started", turn_id="not a uuid", started_at=(START - age) // 1000)
        else:
            fork.add("turn_context", {"turn_id": uuid7(START + 600 - age)})
        fork.answer(usage(tokens))
        assert fork.snapshot().billed.inherited == Totals(1000, 10)
    assert fork.snapshot().billed.own == Totals(1200, 10)


def test_by_ordinals_alone_a_base_is_found_through_rewinds(home):
    log, bases = CodexLog(), []
    for tokens in (1000, 2000, 3000):
        log.turn(usage(tokens))
        bases.append(log.base() | {"end_byte_offset": None})
        log.write(log.path_in(home))
        log = CodexLog(time=log.time, thread=log.id, ordinal=log.ordinal, history_base=bases[-1])
    for base, tokens in zip(bases, (1010, 2010, 3010), strict=True):
        fork = CodexLog(time=log.time + tokens, forked_from_id=log.id, history_base=base)
        assert open_log(fork.write(fork.path_in(home)), strict=True).gauge.tokens == tokens


@pytest.mark.parametrize("folder", ["copied", "archived_sessions"])
@pytest.mark.parametrize("by", ["end_byte_offset", "end_ordinal_exclusive"])
def test_a_fork_inherits_up_to_its_base_and_nothing_from_a_later_rewind(home, folder, by):
    parent = CodexLog()
    parent.start_turn()
    base = {"thread_id": parent.id, by: parent.base()[by]}
    before = parent.snapshot().gauge.tokens
    parent.answer(usage(1000))
    fork = CodexLog(time=parent.time, forked_from_id=parent.id, history_base=base)
    fork.count(usage(1000), 1010)  # Its counters start from the parent's.
    rewound = CodexLog(time=fork.time, thread=parent.id, history_base=base)
    rewound.turn(usage(7000))
    for log in (parent, rewound):
        log.write(log.path_in(home) if folder == "archived_sessions" else home / folder / log.name)
    for name in (fork.name, "renamed.jsonl"):
        fork.written = 0
        snapshot = open_log(fork.write(home / folder / name), strict=True)
        assert (snapshot.gauge.tokens, len(snapshot.attempts)) == (before, 0)


@pytest.mark.parametrize("start", [1, 3, 5])
def test_a_subagents_own_history_starts_at_exactly_the_ordinal_that_it_states(start):
    child = CodexLog(source={"subagent": "review"}, subagent_history_start_ordinal=start)
    for _ in range(3):
        child.start_turn(None)
        child.add("token_usage_record", {"usage": usage(1000)})
    snapshot, copied = child.snapshot(), [ordinal < start for ordinal in (1, 3, 5)]
    assert [one.inherited for one in snapshot.turns] == copied
    assert [one.inherited for one in snapshot.attempts] == copied


@pytest.mark.parametrize("current", [True, False])
def test_a_forks_turn_that_has_no_id_or_time_is_its_own(current):
    fork = CodexLog(current=current, forked_from_id="parent")
    fork.event("task_started")
    fork.answer(usage(1000))
    assert fork.snapshot().billed.own == Totals(1000, 10)


def rewound_once(home):
    """The first file's two turns end at 1,010 and 5,010. The second goes on from 1,010 to 2,010."""
    first = CodexLog()
    first.turn(usage(1000), "first")
    base = first.base()
    first.turn(usage(5000))
    second = CodexLog(
        time=first.time, thread=first.id, ordinal=base["end_ordinal_exclusive"], history_base=base
    )
    second.turn(usage(2000), "second")
    return first.write(first.path_in(home)), second, base


def fork_at(home, base):
    fork = CodexLog(time=START + 60_000, forked_from_id=uuid7(START), history_base=base)
    return open_log(fork.write(fork.path_in(home)))


@pytest.mark.parametrize(("at", "tokens"), [("the rewind", 1010), ("the second file", 2010)])
def test_a_fork_of_a_rewound_thread_starts_from_the_file_that_its_base_is_in(home, at, tokens):
    _, second, base = rewound_once(home)
    path = second.write(second.path_in(home))
    other = CodexLog(time=START - 1000)
    other.write(other.path_in(home))
    snapshot = fork_at(home, base if at == "the rewind" else second.base() | {"thread_id": path.stem[-36:]})
    assert (snapshot.gauge.tokens, snapshot.problem_count) == (tokens, 0)


def test_an_offset_at_which_a_line_ends_in_two_files_is_in_the_one_that_is_named(home):
    first, second, _ = rewound_once(home)
    offset = first.stat().st_size
    second.records[0]["payload"]["cwd"] += "x" * (offset - second.base()["end_byte_offset"])
    assert second.write(second.path_in(home)).stat().st_size == offset
    assert fork_at(home, {"thread_id": second.id, "end_byte_offset": offset}).gauge.tokens == 5010


@pytest.mark.parametrize("lost", ["the first file", "the base's last record"])
@pytest.mark.parametrize("by", ["end_byte_offset", "end_ordinal_exclusive"])
def test_a_base_that_is_in_no_file_makes_the_bill_a_lower_bound(home, lost, by):
    first, second, base = rewound_once(home)
    if lost == "the first file":
        first.unlink()
        second.write(second.path_in(home))
    else:
        first.write_bytes(b"".join(first.read_bytes().splitlines(True)[: base["end_ordinal_exclusive"] - 1]))
    snapshot = fork_at(home, {"thread_id": second.id, by: base[by]})
    assert (snapshot.billed.start_missing, snapshot.problem_count) == (True, 1)


def test_a_rewind_keeps_the_title_of_the_first_prompt(home):
    first, second, _ = rewound_once(home)
    second.write(second.path_in(home))
    assert open_log(first).session.title == "first"


def test_a_lost_start_is_one_problem():
    log = CodexLog()
    log.turn(usage(1000))
    del log.records[0]
    snapshot = log.snapshot(strict=False)
    assert (snapshot.billed.own, snapshot.problem_count) == (Totals(1000, 10), 1)
