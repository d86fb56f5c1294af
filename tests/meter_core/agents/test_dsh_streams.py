"""What dsh's streamed chunks say of an attempt: its times, its end and the size of its reply."""

import pytest

from meter_core import Session, Totals
from meter_core.session import checkpoint
from tests.support.dsh import DshLog, call, chunks, text, usage
from tests.support.log import START

DELTA = {"type": "text-delta", "text": "x" * 40}
CALL = {"type": "block-start", "blockType": "tool-call"}
CUT = chunks([], finish="max-tokens")


def streaming(version):
    log = DshLog(version).opened()
    log.start_step()
    return log


def streamed_tokens(log):
    """The gauge is above the count by what the stored reply, of 100, has beyond the streamed one."""
    return 100 - log.snapshot().measure().surface_delta_tokens


@pytest.mark.parametrize(
    ("stream", "tokens"),
    [
        ([{"type": "tool-call-delta", **one} for one in ({"name": "n" * 8}, {"argumentsDelta": "{}"})], 11),
        ([*chunks([text(20)])[:2], DELTA | {"index": 1}], 4 + 20 + 14),
        ([DELTA | {"index": 1}, *chunks([], usage(5000))], 4 + 14),
        (chunks([text(20), call("c")], finish="max-tokens"), 4 + 20),
        ([DELTA, *CUT], 4 + 14),
        ([CALL, *CUT], 0),
    ],
)
def test_a_reply_is_its_blocks_ended_or_not_less_calls_that_were_cut_off(stream, tokens):
    log = streaming(4)
    log.reply([text(96)], usage(5000), stream)
    assert streamed_tokens(log) == tokens


@pytest.mark.parametrize(("kind", "key"), [("text-chunks", "texts"), ("tool-call-chunks", "args")])
@pytest.mark.parametrize(
    ("named", "tokens"), [([0, 1, 2], 7), ([(0, 2), 1], 7), ([(0, 1)], 3), ([0, 2], 5), ([1], 2)]
)
def test_a_message_can_name_any_members_of_a_packed_run(kind, key, named, tokens):
    log = streaming(0)
    first = log.seq + 1
    log.reply([text(96)], usage(5000), [{"type": kind, "index": 0, key: ["x" * 4, "x" * 8, "x" * 16]}])
    seqs = [first + one if isinstance(one, int) else [first + end for end in one] for one in named]
    log.records[-1]["sourceEventSeqs"] = seqs
    assert streamed_tokens(log) == 8 + tokens


@pytest.mark.parametrize(("version", "wait"), [(0, 100), (4, 40)])
@pytest.mark.parametrize("packed", [True, False])
def test_the_first_token_is_the_first_chunk_packed_or_not(version, wait, packed):
    log = streaming(version)
    first = {"type": "text-chunks", "index": 0, "texts": ["a"], "time0": log.time}
    expected = log.time + wait * (not packed)
    log.reply([text(6)], usage(5000), [first] * packed + chunks([text(6)], usage(5000)))
    assert [one.first_token for one in log.snapshot().attempts] == [expected]


@pytest.mark.parametrize(
    ("finish", "outcome"), [("aborted", "aborted"), ("stop", "error"), (None, "interrupted")]
)
def test_an_attempt_that_gave_no_message_ends_as_its_stream_did(finish, outcome):
    log = streaming(4)
    stream = chunks([text(6)], finish=finish)[: 3 if finish else 2]
    log.add("assistant/attempt", log.at | {"stream": [{"time": START, "chunk": one} for one in stream]})
    assert [(one.outcome, one.first_token) for one in log.snapshot().attempts] == [(outcome, START)]


def test_in_format_0_a_finish_settles_an_attempt_that_failed_or_has_usage():
    log = streaming(0)
    log.fail()
    assert [one.failure.status for one in log.snapshot().attempts] == [429]
    log.retry()
    for one in chunks([], usage(5000)):
        log.chunk(one)
    assert [one.outcome for one in log.snapshot().attempts] == ["error", "ok"]
    log.end_step()
    log.start_step()
    log.reply([text(6)], usage(6000), [])  # With no finish of its own, it is no revision of the last.
    assert [one.prompt for one in log.snapshot().attempts] == [None, 5000, 6000]


@pytest.mark.parametrize("version", [2, 3, 4])
def test_usage_that_only_the_stream_has_is_billed_but_anchors_nothing(version):
    log = streaming(version)
    log.reply([text(6)], None, chunks([text(6)], usage(5000)))
    snapshot = log.snapshot()
    assert (snapshot.billed.own, snapshot.token_usage) == (Totals(5000, 10), Totals(5000, 10))
    assert (snapshot.gauge.tokens, snapshot.gauge.measured) == (104 + 14 + 10, False)


def test_chunks_that_a_message_does_not_name_are_not_its_reply():
    log = streaming(0)
    log.chunk(DELTA)
    named = log.chunk(DELTA)
    log.chunk(DELTA)
    log.packed("text-chunks", 0, ["x" * 8, "x" * 400])
    log.reply([text(96)], usage(5000), [])
    log.records[-1]["sourceEventSeqs"] = [named, named + 2]
    assert streamed_tokens(log) == 8 + (40 + 8) // 4


@pytest.mark.parametrize("ended", [True, False])
def test_a_checkpoint_waits_for_the_end_of_a_step_whose_chunks_are_held(home, monkeypatch, ended):
    monkeypatch.setattr(checkpoint, "LEAST_BYTES", 0)
    log = streaming(0)
    log.chunk(DELTA)
    if ended:
        log.end_step()
    session = Session(log.write(home / "log"), checkpoints=str(home / "cache"))
    list(session.read())
    list(session.saving(least=0))
    assert any(one.is_file() for one in (home / "cache").rglob("*")) == ended
