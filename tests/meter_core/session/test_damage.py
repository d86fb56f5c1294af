"""Damage is skipped, counted and placed; and whatever happens to the file, a session equals a fresh read."""

import os
import shutil
import tempfile
import tracemalloc
import zipfile
from pathlib import Path
from random import Random

import pytest
from hypothesis import settings, strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from meter_core import LogError, MalformedError, Session, open_log, read_text
from meter_core.sources import files, limits
from tests.support import claude_code, codex
from tests.support.dsh import DshLog, text, usage
from tests.support.generate import any_session
from tests.support.log import frame, line, outcome


def session_of(steps=4):
    log = DshLog().opened()
    log.results = [log.step(usage(500 + 100 * step), result=50) for step in range(steps)]
    return log


def read(tmp_path, *chunks, **options):
    (tmp_path / "log").write_bytes(b"".join(chunks))
    return open_log(tmp_path / "log", **options)


def causes(snapshot):
    return [problem.cause for problem in snapshot.problems]


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 0xFF]) + data[at + 1 :]


def test_junk_between_frames_is_one_problem_and_loses_nothing(tmp_path):
    frames = [frame(one) for one in session_of().lines()]
    snapshot = read(tmp_path, *frames[:5], b"junk" * 3000, *frames[5:])
    assert [(p.cause, p.offset) for p in snapshot.problems] == [
        ("junk between frames", sum(map(len, frames[:5])))
    ]
    assert snapshot.gauge.tokens == 810 + 54


@pytest.mark.parametrize("damage", [lambda data: flipped(data, len(data) - 1), lambda data: data[:-9]])
def test_a_bad_or_torn_frame_gives_up_none_of_its_records(tmp_path, damage):
    log = session_of()
    log.user(text(1000))
    log.add("session/title", {"title": "after"})
    frames = [frame(one) for one in log.lines()]
    snapshot = read(tmp_path, *frames[:-2], damage(frames[-2]), frames[-1])
    assert (snapshot.gauge.tokens, snapshot.session.title, snapshot.problem_count) == (864, "after", 1)


def test_a_torn_frame_is_described_the_same_however_much_follows_it(tmp_path):
    frames = [frame(one) for one in session_of().lines()]
    early = read(tmp_path, *frames[:7], frames[7][:20], frames[3])
    late = read(tmp_path, *frames[:7], frames[7][:20], *frames[3:])
    assert early.problems[0] == late.problems[0]


@pytest.mark.parametrize("damaged", [False, True])
def test_thousands_of_small_frames(tmp_path, damaged):
    log, random = DshLog(), Random(1)
    for _ in range(3000):
        log.user(random.randbytes(200).hex())
    frames = [frame(one) for one in log.lines()]
    if damaged:
        frames[1500] = flipped(frames[1500], len(frames[1500]) - 1)
    snapshot = read(tmp_path, *frames)
    assert snapshot.gauge.tokens == (3000 - damaged) * 108
    assert [problem.offset for problem in snapshot.problems] == [sum(map(len, frames[:1500]))] * damaged


@pytest.mark.parametrize("compressed", [False, True])
def test_a_half_written_end_is_no_damage(tmp_path, compressed):
    chunks = [frame(one) if compressed else one for one in session_of().lines()]
    snapshot = read(tmp_path, *chunks[:-1], chunks[-1][:-5])
    assert (snapshot.revision, snapshot.problem_count) == (len(chunks) - 2, 0)


@pytest.mark.parametrize("seed", [0, 4, 5, 6])
@pytest.mark.parametrize(
    "junk", [b"not json\n", b"[1]\n", b"\xff\xfe\n", b'{"type":"user","a":NaN}\n', b"[" * 10**5 + b"\n"]
)
def test_a_line_that_is_not_a_record_is_skipped(tmp_path, seed, junk):
    lines = any_session(seed).lines()
    snapshot = read(tmp_path, *lines[:7], junk, *lines[7:])
    assert [problem.line for problem in snapshot.problems] == [8]
    assert snapshot.gauge.tokens == any_session(seed).snapshot().gauge.tokens
    with pytest.raises(MalformedError, match="line 8"):
        open_log(tmp_path / "log", strict=True)


def test_a_strict_session_fails_the_same_way_again(tmp_path):
    (tmp_path / "log").write_bytes(b"".join([*session_of().lines(), b"junk\n"]))
    session, errors = Session(tmp_path / "log", strict=True), []
    for _ in range(2):
        with pytest.raises(MalformedError) as caught:
            session.refresh()
        errors.append(str(caught.value))
    assert errors[0] == errors[1]
    assert session.snapshot().gauge.tokens == 864


@pytest.mark.parametrize("lost", range(6, 14))
def test_one_lost_record_does_not_take_the_rest_with_it(tmp_path, lost):
    log = session_of()
    log.summary(log.results[0], log.results[2], 200)
    log.step(usage(2000))
    lines = log.lines()
    snapshot = read(tmp_path, *lines[:lost], *lines[lost + 1 :])
    assert causes(snapshot)[0] == f"seq jumps from {lost - 2} to {lost}"
    assert snapshot.problem_count <= 2
    assert snapshot.gauge.tokens == 2010
    assert [node.seq for node in snapshot.nodes][-4:] == [node.seq for node in log.snapshot().nodes][-4:]


@pytest.mark.parametrize("lost", [1, 2], ids=["the summary", "its range too"])
def test_a_lost_summary_does_not_inflate_the_gauge_for_good(tmp_path, lost):
    log = DshLog().opened()
    first = log.user(text(90_000))
    log.step(usage(91_000))
    summary = log.summary(2, first, 90_018)
    log.step(usage(2000))
    lines = log.lines()
    kept = [*lines[: summary + 2 - lost], *lines[summary + 2 :]]
    assert read(tmp_path, *kept).gauge.tokens == 2010
    log.summary(summary, log.user(text(10)), 50)
    assert [node.tokens for node in read(tmp_path, *kept, *log.lines()[len(lines) :]).nodes] == [104, 24]


def test_a_turn_outlives_its_lost_start(tmp_path):
    lines = session_of().lines()
    assert [turn.steps for turn in read(tmp_path, lines[0], *lines[2:]).turns] == [4]


def test_a_fork_keeps_its_own_bill_when_the_end_of_its_copy_is_lost(tmp_path):
    log = session_of(1)
    marker = log.add("session/end-seed", {"inherited": True})
    log.records[0] |= {"isSeeded": True, "createdAt": log.time}
    log.step(usage(700))
    del log.records[marker + 1]
    billed = read(tmp_path, *log.lines()).billed
    assert (billed.own.total, billed.inherited.total) == (710, 510)


def test_claude_codes_summary_clears_the_history_even_if_its_boundary_is_lost(tmp_path):
    log = claude_code.ClaudeLog()
    log.turn(claude_code.usage(9000), "x" * 30_000)
    log.compact()
    lines = log.lines()
    assert len(read(tmp_path, *lines[:-2], b"junk\n", lines[-1]).nodes) == 1


def test_the_text_of_an_item_is_not_taken_from_another_log(tmp_path):
    path = session_of().write(tmp_path / "log")
    part = open_log(path).nodes[1].parts[0]
    path.write_bytes(path.read_bytes().replace(b"word", b"else"))
    with pytest.raises(LogError, match="has changed"):
        read_text(part)


def test_repeated_records_count_once(tmp_path):
    lines = session_of().lines()
    snapshot = read(tmp_path, *lines[:10], *lines[7:])
    assert causes(snapshot) == [f"seq {seq} is repeated" for seq in (6, 7, 8)]
    assert snapshot.billed == session_of().snapshot().billed


def test_one_wild_seq_does_not_make_repeats_of_the_rest(tmp_path):
    log = session_of()
    log.records[9]["seq"] = 10**9
    snapshot = read(tmp_path, *log.lines())
    assert (snapshot.problem_count, snapshot.gauge.tokens, len(snapshot.nodes)) == (1, 864, 10)


@pytest.mark.parametrize("value", [-1, 10**11, 2**70, 1.5, "5", None, [], True])
@pytest.mark.parametrize("agent", ["dsh", "claude-code", "codex"])
def test_a_bad_count_is_damage_and_never_a_figure(tmp_path, agent, value):
    if agent == "dsh":
        log = DshLog().opened()
        log.step(usage(500))
        log.step(usage(600) | {"outputTokens": value})
    elif agent == "codex":
        log = codex.CodexLog()
        log.turn(codex.usage(500))
        log.turn(codex.usage(600) | {"output_tokens": value})
    else:
        log = claude_code.ClaudeLog()
        log.turn(claude_code.usage(500))
        log.turn(claude_code.usage(600, value))
    snapshot = read(tmp_path, *log.lines())
    assert "utput" in causes(snapshot)[0]
    assert snapshot.billed.own.total == 510


def test_odd_values_that_are_legal(tmp_path):
    log = DshLog()
    log.user("a\u2028b\x85\ud83d", {"type": "x", "big": 2**70, "half": "\udc00\\ud83d"})
    snapshot = read(tmp_path, *log.lines())
    as_json = '{"type":"x","big":1.1805916207174113e+21,"half":"\\udc00\\\\ud83d"}'
    assert (snapshot.gauge.tokens, snapshot.problem_count) == (4 + (4 + 2) + 4 + -(-len(as_json) // 4), 0)


def test_nesting_is_read_to_the_stated_depth_and_refused_far_past_it(tmp_path):
    log = DshLog()
    log.user({"type": "x", "deep": "DEEP"})
    head, record = log.lines()
    assert read(tmp_path, head, record.replace(b'"DEEP"', b"[" * 200 + b"]" * 200)).problem_count == 0
    assert causes(read(tmp_path, head, record.replace(b'"DEEP"', b"[" * 10**6 + b"]" * 10**6))) == [
        "JSON is nested too deeply"
    ]


@pytest.mark.parametrize("pack", [bytes, frame])
def test_a_line_over_the_limit_is_skipped(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(limits, "LINE_BYTES", limits.MIB)
    monkeypatch.setattr(limits, "FRAME_MEMORY", limits.MIB // 2)
    lines = session_of().lines()
    snapshot = read(
        tmp_path,
        *map(pack, [*lines[:7], Random(1).randbytes(2 * limits.MIB).hex().encode() + b"\n", *lines[7:]]),
    )
    assert [(p.line, p.cause) for p in snapshot.problems] == [(8, "a line is over the limit of 1 MiB")]
    assert snapshot.gauge.tokens == 864


def test_a_large_single_frame_is_streamed_in_bounded_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FRAME_MEMORY", limits.MIB)
    log, random = DshLog(), Random(1)
    for _ in range(300):
        log.user(random.randbytes(50_000).hex())
    path = log.write(tmp_path / "log.zstd")
    tracemalloc.start()
    snapshot = open_log(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert snapshot.gauge.tokens == 300 * 25_008
    assert peak < 8 * limits.MIB


def test_a_zip_member_over_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ZIP_MEMBER_BYTES", limits.MIB)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("session.jsonl", b" " * 2 * limits.MIB)
    with pytest.raises(LogError, match="over the limit of 1 MiB"):
        open_log(tmp_path / "a.zip")


def test_endless_damage_ends_the_read_but_keeps_what_was_read(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PROBLEMS", 2000)
    (tmp_path / "log").write_bytes(b"".join(session_of().lines()) + b"x\n" * 5000)
    snapshot = open_log(tmp_path / "log")
    assert (snapshot.gauge.tokens, snapshot.problem_count) == (864, 2001)
    assert len(snapshot.problems) == limits.PROBLEMS_KEPT + 1
    assert "stopped reading" in snapshot.problems[-1].cause


def test_an_unreadable_file_keeps_its_figures_and_recovers(tmp_path, monkeypatch):
    log = session_of()
    live = Session(log.write(tmp_path / "log"))
    live.refresh()
    log.step(usage(5000))
    log.write(tmp_path / "log")

    def refuse(*_, **__):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patch:
        patch.setattr("meter_core.sources.files.FileIO", refuse)
        for _ in range(2):
            with pytest.raises(LogError, match="Permission denied"):
                live.refresh()
            assert live.snapshot().gauge.tokens == 864
    assert live.refresh().gauge.tokens == 5010


def test_a_symlink_is_followed_wherever_it_points(tmp_path):
    (tmp_path / "link").symlink_to(session_of(1).write(tmp_path / "a"))
    live = Session(tmp_path / "link")
    assert live.refresh().gauge.tokens == 564
    (tmp_path / "link").unlink()
    (tmp_path / "link").symlink_to(session_of(2).write(tmp_path / "b"))
    assert live.refresh().gauge.tokens == 664


@pytest.mark.parametrize("grown", [False, True])
def test_a_change_in_the_middle_of_a_large_file_is_noticed(tmp_path, grown):
    log = DshLog()
    for number in range(40):
        log.user("x" * 50_000)
        log.add("session/title", {"title": f"title {number:02}"}) if number == 30 else None
    path = log.write(tmp_path / "log")
    live = Session(path)
    live.refresh()
    with path.open("r+b") as file:
        file.seek(path.read_bytes().index(b"title 30"))
        file.write(b"TITLE")
    os.utime(path, (1, 1))
    if grown:
        log.user("more")
        log.write(path)
    assert [live.refresh().session.title for _ in range(10 if grown else 1)][-1] == "TITLE 30"


def test_a_write_costs_the_same_reads_however_long_the_log(tmp_path, monkeypatch):
    def bytes_read(messages):
        log = DshLog()
        for _ in range(messages):
            log.user("x" * 50_000)
        live = Session(log.write(tmp_path / str(messages)))
        live.refresh()
        log.user("more")
        log.write(tmp_path / str(messages))
        sizes, real = [], files._read
        with monkeypatch.context() as patch:
            patch.setattr(files, "_read", lambda *args: sizes.append(len(data := real(*args))) or data)
            assert live.refresh().revision == messages + 1
        return sum(sizes)

    assert max(bytes_read(20), bytes_read(200)) < 8 << 16


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs /proc")
def test_no_handle_is_held_even_in_the_middle_of_a_read(tmp_path):
    path = session_of().write(tmp_path / "log")
    for _ in Session(path).read():
        assert path not in [one.resolve() for one in Path("/proc/self/fd").iterdir()]


def test_a_read_that_is_left_off_is_taken_up_again(tmp_path):
    log = DshLog()
    for _ in range(30):
        log.user("x" * 50_000)
    live = Session(log.write(tmp_path / "log"))
    next(done for done in live.read() if done > 0)
    assert live.refresh() == open_log(tmp_path / "log")


class LiveLog(RuleBasedStateMachine):
    """Random writes and faults, several at times between two looks."""

    @initialize(seed=st.integers(0, 999), compressed=st.booleans())
    def start(self, seed, compressed):
        self.root = Path(tempfile.mkdtemp())
        self.path = self.root / "folder" / "log"
        self.pack = frame if compressed else bytes
        self.recreate(seed)
        self.live = Session(self.path)

    def teardown(self):
        shutil.rmtree(getattr(self, "root", "/nowhere"), ignore_errors=True)

    def append(self, data):
        with self.path.open("ab") as file:
            file.write(data)

    def next_write(self, count):
        taken, self.lines = self.lines[:count], self.lines[count:]
        return self.pack(b"".join(taken))

    @rule(count=st.integers(1, 9))
    def write(self, count):
        self.append(self.next_write(count))

    @rule(cut=st.integers(1, 200), repaired=st.booleans())
    def half_write(self, cut, repaired):
        good, data = self.path.stat().st_size, self.next_write(2)
        self.append(data[:cut])
        self.same_as_fresh()
        if repaired:
            os.truncate(self.path, good)
        self.append(self.next_write(4) if repaired else data[cut:])

    @rule(junk=st.sampled_from([b"junk", b"{}\n", b"\x28\xb5", b"\n", line({"type": "step/end"})]))
    def write_junk(self, junk):
        self.append(junk)

    @rule(share=st.floats(0, 1))
    def truncate_and_append(self, share):
        os.truncate(self.path, int(self.path.stat().st_size * share))
        self.write(9)

    @rule(share=st.floats(0, 0.999))
    def corrupt_in_place(self, share):
        if data := self.path.read_bytes():
            self.path.write_bytes(flipped(data, int(len(data) * share)))

    @rule(seed=st.integers(0, 999))
    def rename_over(self, seed):
        self.lines = any_session(seed).lines()
        (self.root / "new").write_bytes(self.next_write(20))
        (self.root / "new").replace(self.path)

    @rule(seed=st.integers(0, 999))
    def recreate(self, seed):
        shutil.rmtree(self.path.parent, ignore_errors=True)
        if hasattr(self, "live"):
            with pytest.raises(LogError, match="No such file"):
                self.live.refresh()
        self.path.parent.mkdir()
        self.lines = any_session(seed).lines()
        self.path.write_bytes(self.next_write(5))

    @invariant()
    def same_as_fresh(self):
        assert outcome(self.live) == outcome(Session(self.path))


TestLiveLog = LiveLog.TestCase
TestLiveLog.settings = settings(max_examples=60, stateful_step_count=20)


@pytest.mark.parametrize("seed", [0, 4, 5, 6])
@pytest.mark.parametrize("at", [0, 5])
def test_two_records_on_one_line_are_both_read(tmp_path, seed, at):
    lines = any_session(seed).lines()
    snapshot = read(tmp_path, *lines[:at], lines[at].rstrip(), *lines[at + 1 :], strict=True)
    assert (snapshot.gauge.tokens, snapshot.billed.own) == (
        any_session(seed).snapshot().gauge.tokens,
        any_session(seed).snapshot().billed.own,
    )
    assert all(isinstance(read_text(part), str) for part in snapshot.nodes.parts())


def test_a_torn_record_does_not_take_the_one_that_follows_on_its_line(tmp_path):
    log = claude_code.ClaudeLog(current=False)
    log.turn(claude_code.usage(1000))
    log.turn(claude_code.usage(2000))
    lines = log.lines()
    snapshot = read(tmp_path, *lines[:2], lines[2][:-30], lines[3])
    assert (snapshot.billed.own.total, [problem.line for problem in snapshot.problems]) == (3020, [3])


@pytest.mark.parametrize("seed", [0, 2, 3, 4, 6])
@pytest.mark.parametrize("left", [0, 40], ids=["gone", "cut"])
def test_a_log_with_no_start_is_told_as_that_and_the_rest_is_read(tmp_path, seed, left):
    log = any_session(seed)
    first, *rest = log.lines()
    snapshot = read(tmp_path, first[:left] + b"\n", *rest)
    assert f"start of this {'Codex' if seed == 6 else 'dsh'} log is missing" in causes(snapshot)[-1]
    assert (snapshot.billed.own, snapshot.billed_in_full) == (log.snapshot().billed.own, False)


def test_a_seq_that_starts_again_loses_nothing(tmp_path):
    log = session_of(2)
    log.seq = 2
    result = log.step(usage(5000), result=900)
    log.prune(result, 904)
    log.step(usage(5050))
    snapshot = read(tmp_path, *log.lines())
    assert causes(snapshot) == ["seq starts again at 3"]
    assert (snapshot.billed.own.prompt, snapshot.gauge.tokens) == (11_150, 5060)
    assert [node.tokens for node in snapshot.nodes if node.parts[0].kind == "result"] == [54, 54, 14]
