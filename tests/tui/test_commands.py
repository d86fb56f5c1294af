"""Each command and exit code, through the installed entry point."""

import csv
import io
import json
import os
import resource
import signal
import subprocess
import sys
from compression.zstd import ZstdFile
from functools import partial
from pathlib import Path

import pytest

from meter_core import open_log
from meter_core.agents.dsh.home import project_folder
from tests.support import claude_code, rules
from tests.support.dsh import DshLog, text, usage
from tests.support.family import dsh_family
from tests.support.generate import dsh_session
from tests.support.log import START, frame
from tests.support.terminal import CTXTOP, run
from tests.tui.test_app import hostile_dsh
from tui import __version__
from tui.demo.story import HISTORY_SECONDS, Story
from tui.text import formats


@pytest.fixture
def log(tmp_path):
    """Peaks at 500,014 in step 1.2, is pruned once, and ends at 412,345. 1,012,355 tokens are billed."""
    log = DshLog().opened(maxTokens=256_000)
    log.step(usage(100_000))
    result = log.step(usage(400_000, 0, read=100_000), result=10)
    log.prune(result, 14, keep=5)
    log.step(usage(12_335, read=400_000))
    log.end_turn()
    return log.write(tmp_path / "log.zstd")


def report(*arguments):
    done = run("report", "--json", *arguments)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def test_the_report_has_the_documented_keys(log):
    document = report(log)
    assert document["schema"] == 1
    assert document["session"] | {"path": ""} == {
        "agent": "dsh",
        "id": "session-1",
        "title": None,
        "cwd": "/srv/shop",
        "parent": None,
        "provider": "deepseek-official",
        "model": "deepseek-flash",
        "state": "idle",
        "path": "",
    }
    assert document["measure"]["totalTokens"] == 412_345
    assert document["measure"]["nodes"][0] == {"seq": 1, "tokens": 104, "heuristicTokens": 104}
    assert document["billed"]["own"] == {
        "uncachedInputTokens": 512_335,
        "outputTokens": 20,
        "cacheReadTokens": 500_000,
        "cacheWriteTokens": 0,
    }
    assert (document["compactAt"], document["compactAtSource"]) == (500_014, "observed")
    assert document["attempts"][2]["cacheMiss"]["cause"] == "prune"
    assert (document["turns"][0]["exact"], document["problems"]) == (True, [])
    assert "cost" not in document and "costUsd" not in document["attempts"][0]


def test_costs_come_on_request_and_add_up(log):
    document = report(log, "--cost")
    total = sum(attempt["costUsd"] for attempt in document["attempts"])
    assert total > 0
    assert document["cost"]["own"]["usd"] == document["turns"][0]["cost"]["usd"] == pytest.approx(total)


def test_report_at_a_seq_equals_a_log_that_ends_there(tmp_path):
    log = dsh_session(3)
    whole = log.write(tmp_path / "whole")
    (tmp_path / "part").write_bytes(b"".join(log.lines()[:32]))
    then, part = report(whole, "--at", 30), report(tmp_path / "part")
    assert then | {"session": None} == part | {"session": None}


def test_the_report_counts_children(home):
    paths = [log.write(log.path_in(home / "elsewhere")) for log in dsh_family()]
    assert report(paths[0])["billed"]["children"]["uncachedInputTokens"] == 63_000
    assert report(paths[0], "--at", 0)["children"] == []
    assert "= 72,040  billed in all" in run("report", paths[0]).stdout
    fork = run("report", paths[4]).stdout  # Its own request, less the one that it copied.
    assert "−  9,010  inherited history" in fork and "= 11,010  billed in all" in fork
    with paths[2].open("ab") as file:
        file.write(b"junk")
    assert run("report", paths[0]).returncode == 3


def test_ctxtop_with_no_terminal_reports_on_the_session_of_the_folder_above(home):
    log = DshLog(cwd=str(home)).opened()
    log.write(log.path_in(home / ".dsh", project_folder(str(home))))
    (home / "src").mkdir()
    done = run(cwd=home / "src")
    assert done.returncode == 0 and "~118 of 1,000,000" in done.stdout
    assert run("--agent", "codex", "report", cwd=home).returncode == 2
    other = DshLog(id="named").write(home / "other")
    assert run(other, cwd=home).stdout.startswith("named")


def test_a_report_of_the_past_says_so(log):
    assert "PAST · after seq 7" in run("report", log, "--at", 7).stdout


def test_a_bill_that_is_a_lower_bound_says_so_everywhere(tmp_path):
    log = DshLog().opened()
    log.step(usage(3990))
    log.step(None)
    path = log.write(tmp_path / "log")
    assert run("status", "--color", path, "--format", "{billed} {cost}").stdout.startswith("≥4k ≥$")
    assert "≥ 4,000  billed in all" in run("report", path).stdout
    assert report(path)["billedInFull"] is False


def test_a_full_disk_is_no_crash(log):
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run([CTXTOP, "report", log], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (2, b"ctxtop: cannot write: No space left on device\n")


def test_trace_is_a_line_for_each_change(tmp_path):
    log = dsh_session(5)
    rows = [json.loads(row) for row in run("trace", log.write(tmp_path / "log")).stdout.splitlines()]
    expected, last = [], None
    for seq, figures in rules.readings(log.records):
        if figures != last:
            last = figures
            expected.append(figures | {"seq": seq, "measure": figures["measure"] | {"logRevision": seq + 1}})
    assert [{key: row[key] for key in row if key not in ("type", "schema")} for row in rows] == expected


def test_trace_follows_and_ends_quietly_on_ctrl_c(tmp_path):
    log = DshLog()
    log.user(text(10))
    command = [CTXTOP, "trace", "--follow", log.write(tmp_path / "log")]
    # A shell's background job starts with SIGINT ignored, and its children inherit that.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=heed
    ) as process:
        try:
            assert json.loads(process.stdout.readline())["measure"]["totalTokens"] == 14
            log.user(text(10))
            log.write(tmp_path / "log")
            assert json.loads(process.stdout.readline())["measure"]["totalTokens"] == 28
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stderr.read()) == (130, b"")


@pytest.mark.parametrize(
    "command", ["report", "report --json", "report --csv", "trace", "status", "sessions", "--help"]
)
def test_a_closed_pipe_ends_a_command_quietly(log, command):
    reading, writing = os.pipe()
    os.close(reading)
    session = [] if command in ("sessions", "--help") else [log]
    done = subprocess.run([CTXTOP, *command.split(), *session], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert done.stderr == b"" and done.returncode in (0, 141)


def test_headless_commands_import_neither_textual_nor_the_catalogue(log):
    script = "import sys; from tui.cli.main import main\n"
    script += "[main([command, sys.argv[1]]) for command in ('report', 'trace', 'status')]\n"
    script += "assert not {'textual', 'genai_prices', 'watchfiles'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", script, log], capture_output=True).returncode == 0


@pytest.mark.parametrize("command", ["report", "trace", "status", "check --max-compactions 1"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "no complete record"),
        (b"hello", "not a session log"),
        (b'{"a": 1}\n', "not a session log"),
        ("".join(map(bytes.decode, DshLog().lines())).encode("utf-16"), "UTF-8"),
        (b"PK\3\4 and nothing more", "not a zip"),
        (b'{"type":"session","version":7,"id":"a"}\n', "format 7"),
    ],
)
def test_what_is_no_log_gets_one_line_and_exit_2(tmp_path, command, content, cause):
    if content is not None:
        (tmp_path / "log").write_bytes(content)
    done = run(*command.split(), tmp_path / "log")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        "report --window 0",
        "report --compact-at 150%",
        "report --json --csv",
        "check",
        "report --at -1",
        "status --format {nope}",
        "demo",
    ],
)
def test_bad_usage_exits_2(log, arguments):
    done = run(*arguments.split(), *([] if arguments == "demo" else [log]))
    assert done.returncode == 2 and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    "command", ["report", "report --json", "report --csv", "trace", "status", "check --max-compactions 1"]
)
def test_a_damaged_log_gives_figures_and_exit_3(log, command):
    with log.open("ab") as file:
        file.write(frame(b"junk\n"))
    done = run(*command.split(), log)
    assert done.returncode == 3 and done.stdout and "line 20" in done.stderr


def test_a_4_gb_bomb_is_refused_within_2_gb(log):
    with ZstdFile(log, "a", level=1) as bomb:
        for _ in range(64):
            bomb.write(bytes(64 << 20))
    done = run(
        "report", "--json", log, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30,) * 2)
    )
    document = json.loads(done.stdout)
    assert (done.returncode, document["measure"]["totalTokens"]) == (3, 412_345)
    assert "past the limit" in document["problems"][0]["cause"]


@pytest.mark.parametrize(
    "command",
    [
        "report",
        "report --json",
        "report --csv",
        "sessions",
        "sessions --json",
        "status --format {title}{model}",
    ],
)
def test_log_text_is_inert_in_every_output(home, command):
    log = hostile_dsh()
    path = log.write(log.path_in(home / ".dsh"))
    done = run(*command.split(), *([] if "sessions" in command else [path]))
    assert "[/x]" in done.stdout
    assert not set(done.stdout + done.stderr) & set("\x1b\x07\x9b\u202e\u2028")


def test_csv_has_a_row_for_each_attempt_and_no_formulas(tmp_path):
    log = DshLog().opened(model="=cmd|'/c calc'!A1")
    log.start_step()
    log.fail("+1", message=" @SUM(1);=2\r\né")
    log.retry()
    log.reply([text(6)], usage(900, read=None))
    log.end_step()
    log.step(usage(800))
    output = run("report", "--csv", log.write(tmp_path / "log")).stdout
    rows = list(csv.DictReader(io.StringIO(output.removeprefix("\ufeff"))))
    assert output.startswith("\ufeff")
    assert [(row["promptTokens"], row["cacheReadTokens"], row["growthTokens"]) for row in rows] == [
        ("", "", ""),
        ("900", "", ""),
        ("800", "0", "-100"),
    ]
    assert (rows[0]["model"][:2], rows[0]["errorCode"], rows[0]["errorMessage"]) == (
        "'=",
        "'+1",
        "' @SUM(1),=2 é",
    )


@pytest.mark.parametrize(
    ("arguments", "line"),
    [
        (["--compact-at", "678464"], "████░░┃░░░ 41% 412k · 266k to compaction"),
        (["--compact-at", "40%"], "████┃░░░░░ 41% 412k · compaction due"),
        (["--format", "{percent} of {window} {state} {agent}", "--window", "0.4M"], "103% of 400k idle dsh"),
        (["--format", "{percent}", "--color"], "\x1b[33m41%\x1b[0m"),
        (["--format", "{percent}", "--color", "tmux"], "#[fg=yellow,bg=black]41%#[default]"),
    ],
)
def test_status(log, arguments, line):
    assert run("status", log, *arguments).stdout == line + "\n"


def test_log_text_in_a_status_line_means_nothing_to_tmux_or_a_shell(tmp_path):
    log = DshLog()
    log.add("session/title", {"title": "#(id) #[fg=red] $(id) `id` %F{red} \\e {bar}"})
    line = run("status", log.write(tmp_path / "log"), "--format", "{title}").stdout
    assert not set(line) & set("#$`%\\") and line.endswith("{bar}\n")


def test_status_as_claude_codes_status_line(tmp_path):
    log = claude_code.ClaudeLog(current=False, model="homemade")
    hook = json.dumps(
        {"transcript_path": str(tmp_path / "log"), "context_window": {"context_window_size": 200_000}}
    )
    assert run("status", "-", input=hook).stdout == "– no context yet\n"
    log.turn(claude_code.usage(49_990))
    log.write(tmp_path / "log")
    assert run("status", "-", input=hook).stdout == "██░░░░░░┃░ 25% 50k · 117k to compaction\n"
    log.turn(claude_code.usage(250_000))
    log.write(tmp_path / "log")
    assert run("status", "-", input=hook).stdout == "███░░░░░░┃ 25% 250k · 717k to compaction\n"


@pytest.mark.parametrize(
    ("budget", "code", "says"),
    [
        ("--max-occupancy 51", 0, "peaked at 50.0%"),
        ("--max-occupancy 45%", 1, "passed 45% at attempt 1.2"),
        ("--max-billed 1,012,355", 0, "1,012,355 tokens"),
        ("--max-billed 1M", 1, "at attempt 1.3"),
        ("--max-cost 5", 0, "within $5.00"),
        ("--max-cost 0.001", 1, "at attempt 1.1"),
        ("--min-cache-hit 49", 0, "49.4%"),
        ("--min-cache-hit 50", 1, "attempt 1.2"),
        ("--max-compactions 1", 0, "1 compaction"),
        ("--max-compactions 0", 1, "prune after attempt 1.2"),
    ],
)
def test_check_names_the_budget_and_the_attempt(log, budget, code, says):
    done = run("check", log, *budget.split())
    assert done.returncode == code and budget.split()[0] in done.stdout and says in done.stdout


@pytest.mark.parametrize(
    "budget", ["--max-occupancy 99", "--max-cost 99", "--min-cache-hit 0", "--max-billed 1M"]
)
def test_a_budget_that_cannot_be_judged_does_not_pass(tmp_path, budget):
    log = DshLog().opened(None, model="homemade")
    log.step(usage(500, read=None))
    log.step(None)
    done = run("check", log.write(tmp_path / "log"), *budget.split())
    assert done.returncode == 2 and "cannot be judged" in done.stdout


def test_sessions_are_newest_first_with_children_under_parents(home):
    for age, log in zip((50, 40, 10, 30, 20), dsh_family(), strict=True):
        os.utime(log.write(log.path_in(home / ".dsh")), (10**9 - age,) * 2)
    listed = json.loads(run("sessions", "--json").stdout)
    assert [(one["id"], one["depth"], one["totalTokens"]) for one in listed] == [
        ("session-top", 0, 9010),
        ("child-b", 1, 12_010),
        ("child-a", 1, 45_010),
        ("grandchild", 2, 6010),
        ("session-fork", 0, 11_010),
    ]
    assert "└ Write the tests" in run("sessions", "--limit", 2).stdout.splitlines()[-1]


@pytest.mark.parametrize("command", ["", "demo", "report", "trace", "status", "check", "sessions"])
def test_help_and_version(command):
    assert "examples:\n  ctxtop" in run(*command.split(), "--help").stdout
    assert run(*command.split(), "--version").stdout == f"ctxtop {__version__}\n"


def test_the_demo_shows_its_whole_story_within_twenty_seconds(tmp_path):
    story = Story(tmp_path / "log", START)
    story.play(HISTORY_SECONDS + 20)
    snapshot = open_log(tmp_path / "log", strict=True)
    assert {"failure", "tools", "miss", "prune", "summary"} <= {moment.kind for moment in snapshot.moments}
    assert snapshot.limits().compact_at_source == "default"


@pytest.mark.parametrize(
    ("count", "written"),
    [
        (999, "999"),
        (4949, "4.9k"),
        (9950, "10k"),
        (999_499, "999k"),
        (999_500, "1M"),
        (12_400_000, "12.4M"),
        (-1500, "-1.5k"),
        (None, "–"),
    ],
)
def test_short_figures(count, written):
    assert formats.short(count) == written


def test_a_share_is_never_rounded_to_nothing_or_to_all():
    assert [formats.percent(part, 1000) for part in (0, 1, 415, 999, 1000, None)] == [
        "0%",
        "<1%",
        "42%",
        "99%",
        "100%",
        "–",
    ]


def test_help_imports_no_agent():
    script = "import sys; from tui.cli.parser import parse; parse([])\n"
    script += "assert not {'msgspec', 'meter_core.agents.dsh'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def undecided(tmp_path, tokens):
    log = claude_code.ClaudeLog(current=False, model="claude-sonnet-4-6")
    log.turn(claude_code.usage(tokens - 10))
    return log.write(tmp_path / "log")


def test_an_assumed_window_is_marked_everywhere(tmp_path, home):
    path = undecided(home / ".claude/projects/p", 160_000).rename(home / ".claude/projects/p/a.jsonl")
    assert run("status", path).stdout == "████████┃░ 80%? 160k · 7k? to compaction (200k assumed)\n"
    assert run("status", path, "--format", "{window} {compact_at}").stdout == "200k? 167k?\n"
    assert "80%?" in run("report", path).stdout and "80%?" in run("sessions").stdout
    assert (report(path)["windowSource"], report(path)["largerWindow"]) == ("assumed", 1_000_000)


@pytest.mark.parametrize(("budget", "code"), [(85, 0), (60, 2), (10, 1)])
def test_a_budget_that_only_the_larger_window_would_pass_is_unknown(tmp_path, budget, code):
    assert run("check", undecided(tmp_path, 160_000), "--max-occupancy", budget).returncode == code


def test_a_window_that_was_ruled_out_later_does_not_count_against_a_budget(tmp_path):
    log = claude_code.ClaudeLog(current=False, model="claude-sonnet-4-6")
    for tokens in (150_000, 160_000, 300_000):
        log.turn(claude_code.usage(tokens))
    assert run("check", log.write(tmp_path / "log"), "--max-occupancy", 31).returncode == 0


def test_before_a_first_reply_the_overhead_is_not_known(tmp_path):
    log = claude_code.ClaudeLog(current=False)
    log.user("go")
    path = log.write(tmp_path / "log")
    assert run("status", path).stdout.endswith(" tokens · overhead not known yet\n")
    assert "<1%" not in run("report", path).stdout.split("Contents")[0]
    assert run("check", path, "--max-occupancy", 50).returncode == 2


def test_the_clients_higher_total_is_shown_and_counts_against_a_budget(tmp_path):
    log = claude_code.ClaudeLog()
    log.turn(claude_code.usage(990))
    log.add("cost-state", totalCostUSD=0.15, modelUsage={"any": {"inputTokens": 31_000}})
    path = log.write(tmp_path / "log")
    assert "the client's own total has 30,000 more, and comes to $0.15" in run("report", path).stdout
    assert [run("check", path, "--max-cost", usd).returncode for usd in (0.14, 0.16)] == [1, 0]
    assert [run("check", path, "--max-billed", tokens).returncode for tokens in (30_999, 31_000)] == [1, 0]
