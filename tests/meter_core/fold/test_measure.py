"""dsh's rules, one at a time. `opened()` puts a system prompt of 104 and a message of 14 in the window."""

from copy import deepcopy

import pytest

from meter_core import MalformedError, Meter, Totals
from tests.support.dsh import ROUTE, DshLog, call, chunks, text, tool, usage


def figures(log, header=None):
    measure = log.snapshot().measure(header)
    return measure.baseline.kind, measure.baseline.tokens, measure.surface_delta_tokens, measure.total_tokens


def replied(counts, blocks=None, version=4, **more):
    log = DshLog(version).opened()
    log.start_step()
    log.reply([text(6)] if blocks is None else blocks, counts, **more)
    return log


def test_an_empty_session_has_no_baseline():
    assert figures(DshLog()) == ("none", 0, 0, 0)


def test_before_a_reply_everything_is_estimated():
    assert figures(DshLog().opened()) == ("estimated", 118, 0, 118)


def test_usage_anchors_and_later_messages_add_their_estimate():
    log = replied(usage(100, 20, read=300, write=50))
    log.user(text(26))
    assert figures(log) == ("usage", 470, 30, 500)
    assert log.snapshot().token_usage == Totals(100, 20, 300, 50)
    assert log.snapshot().context_pressure.pressure_tokens == 450


@pytest.mark.parametrize(
    ("input", "expected"), [(117, ("estimated", 128, 0, 128)), (118, ("usage", 128, 0, 128))]
)
def test_usage_lower_than_the_estimate_is_discarded(input, expected):
    assert figures(replied(usage(input, 10))) == expected


def test_a_call_with_no_usage_anchors_on_the_stored_reply():
    log = replied(None, stream=chunks([text(50)]))
    assert figures(log) == ("estimated", 128, 0, 128)
    assert log.snapshot().attempts[0].usage is None
    assert log.snapshot().billed.unreported == 1


def test_usage_only_in_the_stream_is_billed_but_anchors_nothing():
    log = replied(None, stream=chunks([text(6)], usage(900)))
    assert figures(log) == ("estimated", 128, 0, 128)
    assert log.snapshot().token_usage == log.snapshot().billed.own == Totals(900, 10, 0, 0)


def test_usage_with_no_header_anchors_nothing():
    log = DshLog()
    log.step(usage(900))
    assert figures(log) == ("estimated", 10, 0, 10)


def test_a_call_with_no_content():
    log = replied(usage(500, 0), blocks=[])
    assert figures(log) == ("usage", 500, 0, 500)
    assert log.snapshot().nodes[-1].tokens == 0


@pytest.mark.parametrize("version", range(5))
def test_the_reply_is_priced_as_it_was_streamed(version):
    log = replied(usage(500), [text(30)], version, stream=chunks([text(6)]))
    assert figures(log) == ("usage", 510, 24, 534)


@pytest.mark.parametrize("version", [0, 4])
def test_a_block_that_never_ended_is_its_deltas_joined(version):
    stream = [
        {"type": "text-delta", "index": 0, "text": "ab\ud83d"},
        {"type": "text-chunks", "index": 0, "texts": ["\uded2", "e"]},
        {"type": "tool-call-chunks", "index": 1, "name": "grep", "args": ["{", "}"]},
        {"type": "block-end", "index": 2, "block": text(9)},
        {"type": "block-end", "index": 2, "block": text(99)},
    ]
    streamed = 4 + (4 + 2) + (4 + 1 + 1) + 9
    assert figures(replied(usage(500), [], version, stream=stream)) == (
        "usage",
        510,
        -streamed,
        510 - streamed,
    )


def test_calls_cut_off_by_the_output_limit_are_not_priced():
    log = replied(usage(500), [text(6)], stream=chunks([text(6), call("c")], finish="max-tokens"))
    assert figures(log) == ("usage", 510, 0, 510)
    assert log.snapshot().attempts[0].outcome == "max-tokens"


@pytest.mark.parametrize(
    ("change", "added"),
    [
        ({"provider": "other"}, 0),
        ({"model": "other"}, 0),
        ({"reasoningEffort": "low"}, 0),
        ({"temperature": 0}, 0),
        ({"maxTokens": 5}, 0),
        ({"stop": ["x"]}, 0),
        ({"defaults": {"reasoningEffort": True}}, 0),
        ({"defaults": {"maxTokens": True}}, 0),
        ({"system": "abcd"}, 5),
        ({"tools": [{"name": "a"}]}, 8),
    ],
)
def test_a_change_to_any_header_field_drops_the_anchor_until_it_is_changed_back(change, added):
    log = replied(usage(500))
    log.header(**change)
    assert figures(log) == ("estimated", 128 + added, 0, 128 + added)
    log.header(tools=[])
    assert figures(log) == ("usage", 510, 0, 510)


def test_the_order_of_tools_matters():
    log = DshLog().opened(tools=[tool("a"), tool("b")])
    log.step(usage(500))
    log.header([tool("b"), tool("a")])
    assert figures(log)[0] == "estimated"


def test_a_header_given_to_measure_stands_in_for_the_logged_one():
    log = replied(usage(500))
    assert figures(log, {"config": ROUTE}) == ("usage", 510, 0, 510)
    assert figures(log, {"config": ROUTE, "tools": [{"name": "a"}]}) == ("estimated", 136, 0, 136)


def test_a_replacement_gives_a_negative_delta():
    log = DshLog().opened()
    big = log.user(text(996))
    log.step(usage(2000))
    log.prune(big, 1000)
    assert figures(log) == ("usage", 2010, 14 - 1000, 1024)
    assert log.snapshot().context_pressure.projected_tokens == 2000 + 10 + 14 - 1000


def test_a_replacement_with_no_shadow_price_leaves_the_projection_alone():
    log = DshLog().opened()
    big = log.user(text(996))
    log.step(usage(2000))
    log.user(text(10), replaces=(big, big))
    assert log.snapshot().context_pressure.projected_tokens == 2010
    assert log.snapshot().context_breakdown.message_tokens == 14 + 14 + 10


def test_a_range_is_by_position_and_not_by_seq():
    log = DshLog()
    first, second, third = (log.user(text(10)) for _ in range(3))
    front = log.user(text(10), replaces=(first, first))
    last = log.user(text(10), replaces=(front, second))
    assert [node.seq for node in log.snapshot().nodes] == [last, third]


def test_the_system_prompt_is_the_last_that_is_not_empty():
    log = DshLog()
    log.system("a" * 400)
    second = log.system("b" * 40)
    log.system("")
    assert (
        log.snapshot().context_breakdown.system_tokens,
        log.snapshot().context_breakdown.message_tokens,
    ) == (14, 104)
    log.system("", replaces=(second, second))
    assert (
        log.snapshot().context_breakdown.system_tokens,
        log.snapshot().context_breakdown.message_tokens,
    ) == (104, 0)
    log.system("", replaces=(0, 0))
    assert log.snapshot().context_breakdown.system_tokens == 0


def test_a_context_with_no_window_clears_it():
    log = DshLog().opened(model="in-no-catalogue")
    assert log.snapshot().context_pressure.context_window == 1_000_000
    log.window(None)
    assert log.snapshot().context_pressure.context_window is log.snapshot().limits().window is None


@pytest.mark.parametrize(("version", "delta"), [(0, 24), (1, 24), (2, 24), (3, 0), (4, 0)])
def test_before_format_3_the_anchor_is_at_the_start_of_the_step(version, delta):
    log = DshLog(version).opened()
    log.start_step()
    log.user(text(20))
    log.reply([text(6)], usage(500))
    assert figures(log) == ("usage", 510, delta, 510 + delta)


@pytest.mark.parametrize(
    ("seqs", "delta"),
    [
        (None, 0),
        ([], 30),
        ([5], 30 - 9),
        ([[5, 6]], 30 - 10),
        ([5, [7, 10**15]], 30 - 11),
        ([[5, 8]], 30 - 12),
    ],
)
def test_formats_0_and_1_take_the_stream_from_the_seqs_that_the_message_names(seqs, delta):
    log = DshLog(0).opened()
    log.start_step()
    log.packed("text-chunks", 0, ["abcd"] * 4)  # Seqs 5 to 8.
    log.reply([text(26)], usage(500), stream=[])
    log.records[-1].pop("sourceEventSeqs")
    log.records[-1] |= {} if seqs is None else {"sourceEventSeqs": seqs}
    assert figures(log) == ("usage", 510, delta, 510 + delta)


def test_streamed_usage_is_replaced_by_the_final_sample():
    log = DshLog(1).opened()
    log.start_step()
    log.chunk({"type": "usage", "usage": usage(500, 1)})
    assert log.snapshot().token_usage == log.snapshot().billed.own == Totals(500, 1)
    log.reply([text(6)], usage(500, 80), stream=chunks([text(6)]))
    assert log.snapshot().token_usage == log.snapshot().billed.own == Totals(500, 80)
    assert len(log.snapshot().attempts) == 1


def _malformed():
    def case(name, act):
        log = DshLog().opened()
        log.user(text(10))
        act(log)
        return pytest.param(log, id=name)

    def other_range(log):
        log.add("compaction/prune", {"shadowedRange": {"start": 1, "end": 1}, "shadowedTokenCount": 5})
        log.user(text(5), replaces=(2, 2))

    yield case("absent range", lambda log: log.user(text(5), replaces=(3, 3)))
    yield case("reversed range", lambda log: log.user(text(5), replaces=(2, 1)))
    yield case("range other than the shadowed", other_range)
    yield case("nested step", lambda log: (log.start_step(), log.start_step()))
    yield case("step that is not open", lambda log: log.end_step())
    yield case("reply outside a step", lambda log: log.reply([text(6)], usage(500)))
    yield case("negative count", lambda log: (log.start_step(), log.reply([], usage(-1))))
    yield case("text that is a number", lambda log: log.user({"type": "text", "text": 5}))
    yield case("unknown event on the surface", lambda log: log.add("plugin/x", surfaceOp="append"))


@pytest.mark.parametrize("log", list(_malformed()))
def test_a_malformed_event_changes_nothing_and_fails_the_same_way_twice(log):
    log = deepcopy(log)
    bad = log.records.pop()
    meter = log.meter()
    before, errors = meter.snapshot(), []
    for _ in range(2):
        with pytest.raises(MalformedError) as caught:
            meter.feed(bad)
        errors.append(str(caught.value))
    assert errors[0] == errors[1]
    assert meter.snapshot() == before
    meter.feed({"type": "session/title", "seq": bad["seq"], "data": {"title": "still fine"}})
    assert meter.snapshot().session.title == "still fine"


def test_unknown_events_off_the_surface_are_silent():
    log = DshLog()
    log.add("plugin/note", {"message": 5, "usage": "none"})
    assert (log.snapshot().revision, log.snapshot().problem_count) == (1, 0)


def test_a_newer_format_is_refused_by_name_unless_one_is_assumed():
    log = DshLog(5).opened()
    with pytest.raises(Exception, match=r"format 5 .*--assume-format"):
        Meter().feed(log.records[0])
    assert log.snapshot(assume_format=4).gauge.tokens == 118
