"""What holds for every generated session."""

from bisect import bisect_left

import pytest
from hypothesis import given, strategies as st
from msgspec import Struct

from meter_core import Contents, Meter, Session, Totals, open_log, read_text
from meter_core.fold.nodes import Nodes
from meter_core.fold.trace import metered
from meter_core.model.rows import Rows, RowsBuilder
from tests.support import rules
from tests.support.dsh import DshLog, text, usage
from tests.support.generate import any_session, dsh_session
from tests.support.log import frame
from tui.cli.output.report_json import figures

seeds = st.integers(0, 10**6)


def snapshots(log):
    meter = Meter(strict=True)
    for line in log.lines():
        meter.feed(line)
        yield meter.snapshot()


@pytest.mark.parametrize("version", range(5))
@given(seeds)
def test_the_fold_follows_dshs_rules_at_every_event(version, seed):
    log = dsh_session(seed, version)
    for snapshot, (seq, expected) in zip(list(snapshots(log))[1:], rules.readings(log.records), strict=True):
        expected["measure"]["logRevision"] = seq + 1
        assert figures(metered(snapshot)) == expected


@given(seeds)
def test_the_parts_add_up(seed):
    contents, fixed = Contents(), Contents(fixed=True)
    for snapshot in snapshots(any_session(seed)):
        breakdown, header = snapshot.context_breakdown, snapshot.gauge.header
        assert snapshot.measure().surface_tokens == sum(node.tokens for node in snapshot.nodes)
        in_header = header.system_tokens if header else 0
        logged = (breakdown.system_tokens or 0) - in_header + breakdown.message_tokens
        assert logged == sum(node.heuristic_tokens for node in snapshot.nodes)
        assert (
            sum(group.tokens for group in fixed.show(snapshot.nodes, snapshot.gauge).groups)
            == breakdown.total
        )
        groups, shown = contents.show(snapshot.nodes, snapshot.gauge).groups, snapshot.composition
        assert sum(group.tokens for group in groups) == shown.total == snapshot.gauge.tokens
        assert (
            min([shown.message_tokens, *(one.tokens for group in groups for one in (group, *group.parts))])
            >= 0
        )
        assert sum(group.tokens for group in groups if group.kind == "schema") == (shown.tools_tokens or 0)
        assert sum(group.tokens for group in groups if group.kind == "system") == (shown.system_tokens or 0)
        afresh = Contents().show(snapshot.nodes, snapshot.gauge)
        assert {one.name: one.parts for one in groups} == {one.name: one.parts for one in afresh.groups}
        assert contents.repeats() == afresh.repeats()
        paid = Totals()
        for attempt in snapshot.attempts:
            paid = paid.plus(attempt.usage)
        assert paid == snapshot.billed.own.plus(snapshot.billed.inherited)


@given(seeds)
def test_a_snapshot_does_not_change_as_the_session_goes_on(seed):
    log = any_session(seed)
    kept = list(snapshots(log))
    for count in range(1, len(kept), 7):
        meter = Meter(strict=True)
        for line in log.lines()[:count]:
            meter.feed(line)
        assert kept[count - 1] == meter.snapshot()


@given(seeds)
def test_the_past_equals_folding_up_to_there(seed):
    every = list(snapshots(any_session(seed)))
    then = {snapshot.revision - 1: snapshot for snapshot in every}
    for seq, snapshot in then.items():
        assert every[-1].nodes.at(seq) == snapshot.nodes
    for attempt in every[-1].attempts:
        past = then[attempt.gauge.seq].gauge
        assert (attempt.gauge.tokens, attempt.gauge.composition) == (past.tokens, past.composition)


@given(seeds, st.booleans(), st.data())
def test_bytes_split_anywhere_give_the_same_snapshot_as_the_whole(tmp_path_factory, seed, compressed, data):
    lines = any_session(seed).lines()
    whole = (
        b"".join(frame(b"".join(lines[at : at + 3])) for at in range(0, len(lines), 3))
        if compressed
        else b"".join(lines)
    )
    cuts = sorted(data.draw(st.lists(st.integers(0, len(whole)), max_size=12)))
    path = tmp_path_factory.mktemp("split") / "log"
    path.touch()
    live = Session(path, strict=True)
    for start, end in zip([0, *cuts], [*cuts, len(whole)], strict=True):
        with path.open("ab") as file:
            file.write(whole[start:end])
        snapshot = live.refresh()
    assert snapshot == open_log(path, strict=True)
    assert figures(metered(snapshot)) == figures(metered(any_session(seed).snapshot()))


@pytest.mark.parametrize("compressed", [False, True])
def test_a_log_fed_byte_by_byte(tmp_path, compressed):
    log = DshLog().opened()
    log.user("naïve 🛒 }")
    log.step(usage(500), result=20)
    path = tmp_path / "log"
    path.touch()
    live = Session(path, strict=True)
    with path.open("ab", buffering=0) as file:
        for byte in b"".join(map(frame, log.lines()) if compressed else log.lines()):
            file.write(bytes([byte]))
            live.refresh()
    assert live.snapshot() == open_log(path, strict=True)
    assert live.snapshot().revision == log.seq + 1


@given(seeds, st.sampled_from(["log", "log.zstd"]))
def test_every_parts_text_can_be_fetched(tmp_path_factory, seed, name):
    snapshot = open_log(any_session(seed).write(tmp_path_factory.mktemp("text") / name))
    for part in (
        part for group in Contents().show(snapshot.nodes, snapshot.gauge).groups for part in group.parts
    ):
        fetched = read_text(part)
        if part.kind in ("user", "reply", "reasoning") and part.label not in (
            "text",
            "reasoning",
            "(encrypted)",
        ):
            assert fetched.startswith(part.label)


def test_text_is_fetched_from_deep_in_a_long_log(tmp_path):
    log = DshLog()
    for number in range(300):
        log.user(f"message {number} " + "x" * 9000)
        for name in ("log", "log.zstd"):
            log.written = len(log.records) - 1 - (number == 0)
            log.write(tmp_path / name)
    for name in ("log", "log.zstd"):
        nodes = open_log(tmp_path / name).nodes
        assert [read_text(nodes[at].parts[0]).split()[1] for at in (0, 29, 30, 299)] == [
            "0",
            "29",
            "30",
            "299",
        ]


def test_many_replacements_keep_every_past():
    log = DshLog()
    seq = log.user(text(5))
    for size in range(6, 400):
        seq = log.user(text(size), replaces=(seq, seq))
    nodes = log.snapshot().nodes
    assert [[node.tokens for node in nodes.at(seq)] for seq in range(395)] == [
        [seq + 9] for seq in range(395)
    ]


def test_a_snapshot_is_immutable_all_the_way_down():
    def check(value):
        if isinstance(value, Struct):
            assert value.__struct_config__.frozen, type(value)
            for name in value.__struct_fields__:
                check(getattr(value, name))
        elif isinstance(value, tuple | Rows | Nodes):
            assert not hasattr(value, "__setitem__")
            for item in value:
                check(item)
        else:
            assert not isinstance(value, list | dict | set | bytearray)

    for seed in range(14):
        snapshot = any_session(seed).snapshot()
        check((snapshot, snapshot.measure(), snapshot.turns[:]))


@given(st.integers(0, 400), st.slices(400), st.integers(0, 399))
def test_rows_behave_as_a_tuple(count, part, index):
    builder = RowsBuilder()
    for number in range(count):
        builder.append(number)
    rows, expected = builder.view(-1, -2), (*range(count), -1, -2)
    if count:
        builder[index % count] = "changed"
        assert builder.view()[index % count] == "changed"
        builder.pop()
    assert (tuple(rows), rows[part], rows[-1 - index % len(rows)]) == (
        expected,
        expected[part],
        expected[-1 - index % len(rows)],
    )


@given(st.integers(0, 400), st.integers(-1, 140))
def test_rows_are_bisected_as_a_list_is(count, value):
    builder = RowsBuilder()
    for at in range(count):
        builder.append(at // 3)
    assert builder.view().bisect(value, int) == bisect_left(list(builder.view()), value)
