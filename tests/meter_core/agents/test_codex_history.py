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
