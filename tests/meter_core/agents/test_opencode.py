"""What OpenCode's rows mean, in both versions."""

import json
from base64 import b64encode
from contextlib import closing
from decimal import Decimal

import pytest

from meter_core import Family, Index, Totals, audit, cost_of, open_log, read_text, search
from tests.support.log import START
from tests.support.opencode import OpenCode1, OpenCode2, connect, usage

BOTH = pytest.mark.parametrize("version", [OpenCode1, OpenCode2])


@pytest.fixture
def path(home):
    return home / ".local/share/opencode/opencode.db"


def labels(snapshot):
    return [part.label for part in snapshot.nodes.parts()]


def rows(snapshot):
    return [(row.turn, row.step, row.attempt, row.outcome) for row in snapshot.attempts]


@BOTH
def test_the_five_counts_do_not_overlap_and_the_prompt_and_tools_are_unknown(version):
    log = version()
    log.user()
    log.request()
    log.block("reasoning", "hm")
    log.block("text", "done")
    log.finish(usage(5, 50, 4000, 1000, reasoning=250))
    snapshot = log.snapshot()
    assert (snapshot.gauge.last_prompt, snapshot.gauge.tokens) == (5005, 5305)
    assert snapshot.billed.own == Totals(5, 300, 4000, 1000)
    assert [part.tokens for part in snapshot.nodes.parts()[-2:]] == [250, 50]
    assert (snapshot.composition.system_tokens, snapshot.composition.tools_tokens) == (None, None)
    assert (snapshot.session.title, snapshot.activity.state) == ("Shop", "idle")


@BOTH
def test_a_tool_is_seen_to_run_before_its_reply_has_usage(version):
    log = version()
    log.user()
    log.request()
    assert log.snapshot().activity.state == "waiting"
    log.call("bash", command="make test")
    assert log.snapshot().activity.tool == "bash make test"
    log.result("ok")
    log.finish(usage(5000))
    assert (log.snapshot().activity.state, rows(log.snapshot())) == ("waiting", [(1, 1, 1, "ok")])


@BOTH
def test_a_refusal_ends_the_turn_and_leaves_the_gauge(version):
    log = version()
    log.turn(usage(5000))
    log.user()
    log.refuse(400)
    snapshot = log.snapshot()
    assert (snapshot.gauge.last_prompt, snapshot.attempts[-1].failure.status) == (5000, 400)
    assert (snapshot.turns[-1].reason, snapshot.billed_in_full) == ("error", True)


@BOTH
def test_a_cut_stream_stays_in_the_window_and_its_bill_is_unknown(version):
    log = version()
    log.user()
    log.request()
    log.block("text", "half")
    log.cut()
    log.block("text", "whole")
    log.finish(usage(5000))
    snapshot = log.snapshot()
    assert rows(snapshot) == [(1, 1, 1, "error"), (1, 1, 2, "ok")]
    assert "half" in labels(snapshot) and not snapshot.billed_in_full
    assert snapshot.billed.own == Totals(5000, 10)


@BOTH
def test_a_reply_that_a_crash_left_open_does_not_hold_up_what_follows(version):
    log = version()
    log.user()
    log.request()
    log.call("bash", command="sleep 9")
    log.time += 60_000
    log.turn(usage(5000))
    assert rows(log.snapshot()) == [(1, 1, 1, "interrupted"), (2, 1, 1, "ok")]


@BOTH
def test_a_revert_empties_the_window_at_once_and_the_bill_outlives_the_rows(version, path):
    log = version()
    log.turn(usage(1000), "first")
    second = log.turn(usage(2000), "second")
    log.revert(second)
    source = log.store(path)
    assert (labels(open_log(source)), open_log(source).gauge.tokens) == (["first", "done"], 1010)
    assert [hit.left_by for hit in search("second", source)] == ["rewind"]
    log.rewind(second)
    log.turn(usage(1100), "third")
    snapshot = open_log(log.store(path))
    assert labels(snapshot) == ["first", "done", "third", "done"]
    assert snapshot.billed.own == Totals(4100, 30) and audit(snapshot).carried_tokens == 4100


@BOTH
def test_a_fork_does_not_pay_for_its_copies(version):
    log = version(time_created=START + 60_000)
    log.copying = True
    log.turn(usage(1000))
    assert log.snapshot().billed.own == Totals()
    log.copying, log.time = False, START + 60_000
    log.turn(usage(1200))
    billed = log.snapshot().billed
    assert (billed.own.prompt, billed.inherited.prompt) == (1200, 1000)


@BOTH
def test_subagents_are_children_at_any_depth(version, path):
    log = version()
    log.user()
    log.request()
    log.call("task" if version is OpenCode1 else "subagent", description="look")
    log.result("ok", child="ses_b")
    log.finish(usage(1000))
    source = log.store(path)
    snapshot = open_log(source)
    assert Family(source).refresh(snapshot.session).missing(snapshot) == 1
    for id, parent in (("ses_b", "ses_a"), ("ses_c", "ses_b"), ("ses_d", None)):
        other = version(id, parent_id=parent)
        other.turn(usage(200))
        other.store(path)
    relatives = Family(source).refresh(snapshot.session)
    assert [(child.source.member, child.depth) for child in relatives.children] == [
        ("ses_b", 1),
        ("ses_c", 2),
    ]
    assert (relatives.billed(snapshot).prompt, relatives.in_full(snapshot)) == (400, True)
    assert Family(Index().find("ses_b")).refresh(open_log("ses_b").session).parent == source


@BOTH
def test_a_summary_is_followed_by_the_latest_messages(version, path):
    log = version()
    log.turn(usage(1000), "first")
    kept = log.user("second")
    log.step(usage(1100), "x" * 3000, filePath="/srv/shop/a.py")
    log.answer(usage(2000))
    log.compact("the story so far", usage(2100, 90), keep=kept)
    snapshot = open_log(log.store(path), strict=True)
    assert sorted(labels(snapshot)) == [
        "done",
        "read a.py",
        "read a.py",
        "second",
        "summary of earlier history",
    ]
    texts = {part.kind: read_text(part) for part in snapshot.nodes.parts()}
    assert (texts["summary"], len(texts["result"])) == (
        "the story so far",
        3000 if version is OpenCode1 else 1250,
    )
    assert (snapshot.attempts[-1].kind, snapshot.gauge.last_prompt) == ("summary", 2000)
    assert (snapshot.moments[-1].trigger, snapshot.billed.own.prompt) == ("manual", 6200)
    assert [hit.left_by for hit in search("first", str(path))] == ["summary"]
    assert [hit.in_window for hit in search("second", str(path))] == [True]


@pytest.mark.parametrize(
    ("version", "model", "window", "expected"),
    [
        (OpenCode2, "claude-sonnet-4-6", None, (1_000_000, 850_000)),
        (OpenCode2, "claude-haiku-4-5", None, (200_000, 170_000)),
        (OpenCode2, "gpt-5.5", None, (1_050_000, 783_700)),
        (OpenCode2, "my-own", 64_000, (64_000, 48_000)),
        (OpenCode2, "my-own", 20_000, (20_000, 17_000)),
        (OpenCode1, "claude-haiku-4-5", None, (200_000, 168_000)),
        (OpenCode1, "gpt-5.5", None, (1_050_000, 902_000)),
        (OpenCode1, "gpt-5.2", None, (400_000, 252_000)),
        (OpenCode1, "my-own", 16_000, (16_000, None)),
        (OpenCode1, "my-own", None, (None, None)),
    ],
)
def test_the_window_and_the_mark(version, model, window, expected):
    log = version(model=model)
    log.turn(usage(1000))
    limits = log.snapshot(window=window).limits()
    assert (limits.window, limits.compact_at) == expected
    assert limits.window_assumed == (model != "my-own")


@BOTH
def test_sources_are_named_in_the_users_words(version):
    log = version()
    log.user()
    for name, input in (("bash", {"command": "git log"}), ("docs_find", {}), ("skill", {"name": "deploy"})):
        log.step(usage(5000 + log.changes * 10), "text", name, **input)
    log.step(usage(6000), "text", "apply_patch")
    log.answer(usage(6100))
    sources = {(one.kind, one.label) for one in audit(log.snapshot()).sources}
    assert sources >= {("command", "git log"), ("mcp", "docs"), ("skill", "deploy"), ("tool", "apply_patch")}


def test_version_1_prunes_when_it_did_and_not_from_the_start(path):
    log = OpenCode1()
    log.user()
    call = log.step(usage(1000), "needle " * 500, filePath="a.py")
    log.answer(usage(2000))
    log.prune(call)
    log.turn(usage(1100))
    snapshot = open_log(source := log.store(path))
    (hit,) = search("needle", source)
    assert (hit.part.tokens, hit.left_by) == (990, "prune")
    assert [one.attempt for one in snapshot.moments if one.kind == "prune"] == [2]
    assert [read_text(one) for one in snapshot.nodes.parts() if one.kind == "result"] == [
        "[Old tool result content cleared]"
    ]


def test_version_1_goes_on_with_the_same_turn_after_an_overflow():
    log = OpenCode1()
    log.user()
    log.request(streams=False)
    log.finish()
    log.compact("summary", usage(900), auto=True, overflow=True)
    log.turn(usage(500))
    snapshot = log.snapshot()
    assert [turn.reason for turn in snapshot.turns] == ["completed"]
    assert [one.trigger for one in snapshot.moments if one.trigger] == ["overflow"]


def test_version_1_stores_the_users_command_as_a_reply_that_is_no_request():
    log = OpenCode1()
    log.user("The following tool was executed by the user", synthetic=True)
    log.request(streams=False)
    log.call("bash", command="ls")
    log.result("a.py")
    log.finish()
    snapshot = log.snapshot()
    assert (labels(snapshot)[-1], len(snapshot.attempts), snapshot.activity.state) == ("!ls", 0, "idle")


def test_version_1_stops_when_the_user_refuses_a_tool():
    log = OpenCode1()
    log.user()
    log.request()
    log.call("bash", command="rm a.py")
    log.result("", status="error", error="The user rejected permission to use this specific tool call.")
    log.finish(usage(1000))
    assert log.snapshot().turns[-1].reason == "blocked"


def test_version_1_needs_no_journal(path):
    log = OpenCode1()
    log.turn(usage(1000))
    log.rewind(log.turn(usage(2000)))
    source = log.store(path)
    with closing(connect(path)) as connection:
        for loss in (
            "delete from event where type = 'message.updated.1'",
            "drop table event; drop table event_sequence",
        ):
            connection.executescript(loss)
            assert open_log(source, strict=True).billed.own.prompt == 1000


def test_version_2_prices_what_only_its_sums_have_as_the_client_did():
    log = OpenCode2(model="my-own")
    log.bill(usage(500, 15), usd=0.25)
    log.turn(usage(1000))
    snapshot = log.snapshot()
    assert snapshot.billed.own == Totals(1500, 25)
    assert (snapshot.attempts[-1].kind, cost_of(snapshot.attempts).priced) == ("side", Decimal("0.25"))


def test_version_2_names_memory_files_and_attachments_and_keeps_the_first_past_a_summary(path):
    log = OpenCode2()
    log.remember(AGENTS="Leave migrations alone.")
    files = [
        {"mime": "text/plain", "name": "a.py", "data": b64encode(b"import os").decode()},
        {"mime": "image/png"},
    ]
    log.user(files=files, skills=[{"name": "deploy", "text": "Ship it."}])
    log.answer(usage(9000))
    parts = open_log(log.store(path), strict=True).nodes.parts()
    assert [(part.origin.kind, part.label, read_text(part)) for part in parts if part.origin] == [
        ("memory", "AGENTS.md", "Leave migrations alone."),
        ("skill", "deploy", "Ship it."),
        ("file", "a.py", "import os"),
    ]
    assert [part.label for part in parts if part.visual] == ["image/png"]
    log.compact("summary", usage(900))
    assert labels(open_log(log.store(path))) == ["AGENTS.md", "summary of earlier history"]


def test_version_2_takes_blocks_from_their_own_table_where_it_has_any(path):
    log = OpenCode2()
    log.user()
    log.request()
    log.finish(usage(1000))
    source = log.store(path)
    with closing(connect(path)) as connection, connection:
        block = json.dumps({"type": "text", "text": "apart"})
        connection.execute("insert into session_part values (?, 0, 'text', ?)", (log.ids[-1], block))
    assert labels(open_log(source)) == ["go", "apart"]


def test_an_upgraded_session_is_read_from_the_new_tables(path):
    for version, prompt in ((OpenCode1, 1000), (OpenCode2, 2000)):
        log = version()
        log.turn(usage(prompt))
        log.store(path)
    OpenCode1("ses_old").store(path)
    assert [one.id for one in Index().listings()] == ["ses_a", "ses_old"]
    assert open_log("ses_a").gauge.last_prompt == 2000


@BOTH
def test_a_session_is_found_by_its_folder_its_id_or_its_path(version, path, home, monkeypatch):
    version("ses_old", str(home)).store(path)
    source = version("ses_new", str(home), time=START + 1).store(path)
    version("ses_child", str(home), time=START + 2, parent_id="ses_new").store(path)
    assert Index().newest(home / "src").source == source
    assert {Index().find(name) for name in ("ses_n", source.path, str(source), path.parent)} == {source}
    moved = path.rename(home / "moved.db")
    monkeypatch.setenv("OPENCODE_DB", str(moved))
    assert Index().find("ses_n").path == str(moved)
