"""What a script relies on: the right session, standard input, and no leak."""

import gzip
import json
import os
import shutil
import subprocess
from itertools import product, takewhile

import pytest

from meter_core import masked
from meter_core.agents.dsh.home import project_folder
from tests.support import claude_code, pi
from tests.support.dsh import DshLog, call, text, tool, usage
from tests.support.family import dsh_family
from tests.support.provider import AGENTS, Script
from tests.support.sessions import codex_in_two_files
from tests.support.terminal import CTXTOP, run
from tui.cli.output.json import encoded

SECRET = "ghp_" + "Ab1" * 12


def session(tokens=1000, **header):
    log = DshLog(**header).opened(100_000)
    log.step(usage(tokens))
    return log


def test_check_takes_only_the_folders_own_session_and_names_it(home):
    (inner := home / "shop" / "src").mkdir(parents=True)
    log = session(cwd=str(home))
    path = log.write(log.path_in(home / ".dsh", project_folder(str(home))))
    assert run("check", "--max-occupancy", 50, cwd=inner).returncode == 2
    assert run("status", cwd=inner).returncode == 0
    done = run("check", "--max-occupancy", 50, cwd=home)
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, f"session ~/{path.relative_to(home)}")


def test_check_takes_several_sessions_and_gives_json(tmp_path):
    small, large = (session(tokens).write(tmp_path / str(tokens)) for tokens in (1000, 70_000))
    done = run("check", small, "--max-occupancy", 50, large, tmp_path / "none", "--json")
    document = json.loads(done.stdout)
    assert (done.returncode, document["ok"]) == (1, False)
    assert [[one["verdict"] for one in judged["budgets"]] for judged in document["sessions"]] == [
        ["ok"],
        ["broken"],
        [],
    ]
    assert run("check", small, tmp_path / "none", "--max-occupancy", 50).returncode == 2


@pytest.mark.parametrize("linked", ["file", "folder", "file in a linked folder"])
def test_a_link_keeps_the_children(home, tmp_path, linked):
    path, *_ = (log.write(log.path_in(home / ".dsh")) for log in dsh_family())
    (link := tmp_path / "link").symlink_to(path if linked == "file" else path.parent)
    done = run("check", link / path.name if " " in linked else link, "--max-billed", "10k")
    assert done.returncode == 1 and "72,040" in done.stdout


def test_a_lone_copy_cannot_pass_for_its_children(tmp_path):
    log = claude_code.ClaudeLog()
    log.user("go")
    log.answer(claude_code.usage(500), claude_code.use("t", "Agent", prompt="look"), "tool_use")
    log.result("t", "done")
    log.records[-1]["toolUseResult"] = {"agentId": "a1", "status": "completed"}
    path = log.write(tmp_path / "copy.jsonl")
    done = run("check", path, "--max-billed", "1M")
    assert done.returncode == 2 and "1 child cannot be found" in done.stdout
    assert "≥ 510" in run("report", path).stdout


@pytest.mark.parametrize(
    "command",
    [
        ["report", "--csv"],
        ["trace"],
        ["trace", "--follow"],
        ["search", "word"],
        ["audit"],
        ["check", "--max-billed", "1M"],
    ],
)
@pytest.mark.parametrize("name", ["log", "log.zstd"])
def test_a_log_on_standard_input(tmp_path, command, name):
    path = session().write(tmp_path / name)
    (scratch := tmp_path / "tmp").mkdir()
    env = os.environ | {"TMPDIR": str(scratch)}
    piped = subprocess.run([CTXTOP, *command, "-"], input=path.read_bytes(), capture_output=True, env=env)
    named = run(*(word for word in command if word != "--follow"), path)
    assert (piped.returncode, piped.stdout.decode()) == (0, named.stdout.replace(str(path), "standard input"))
    assert list(scratch.iterdir()) == []


def test_status_leaves_a_loops_input_alone(home):
    log = session(cwd=str(home))
    log.write(log.path_in(home / ".dsh", project_folder(str(home))))
    loop = f"printf 'a\\nb\\nc\\n' | while read line; do '{CTXTOP}' status --format $line; done"
    assert subprocess.run(["sh", "-c", loop], capture_output=True, cwd=home).stdout == b"a\nb\nc\n"


@pytest.mark.parametrize(
    ("form", "cause"),
    [("gzip", "gzip"), ("utf-16", "UTF-16"), ("utf-16-le", "UTF-16"), ("utf-16-be", "UTF-16")],
)
def test_gzip_and_utf_16_are_refused_by_name(tmp_path, form, cause):
    data = b"".join(session().lines())
    (tmp_path / "log").write_bytes(gzip.compress(data) if form == "gzip" else data.decode().encode(form))
    done = run("report", tmp_path / "log")
    assert done.returncode == 2 and cause in done.stderr and done.stderr.count("\n") == 1


def test_a_trace_starts_over_only_if_what_it_printed_no_longer_holds(home):
    path, later = codex_in_two_files(home / ".codex")
    aside = later.rename(home / "aside")
    with subprocess.Popen([CTXTOP, "trace", "-f", path], stdout=subprocess.PIPE) as process:
        rows = map(json.loads, process.stdout)
        next(row for row in rows if row["measure"]["totalTokens"] == 5010)
        aside.rename(later)
        went_on = list(takewhile(lambda row: row["measure"]["totalTokens"] != 7010, rows))
        later.unlink()
        after, again = next(rows), next(rows)
        process.terminate()
    assert all(row["seq"] >= len(path.read_bytes().splitlines()) for row in went_on)
    assert (after["type"], after["measure"]["totalTokens"], again["seq"]) == ("ctxtop/restart", 0, 0)


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        (f"TOKEN={SECRET} make", "TOKEN=••• make"),
        (f"echo {SECRET[:7]}", "echo ghp_•••"),
        ("curl -H 'Authorization: Bearer abc.def-123' x", "curl -H 'Authorization: Bearer •••' x"),
        ("psql postgres://me:hunter2@db/shop", "psql postgres://me:•••@db/shop"),
        ("psql postgres://me:hunt", "psql postgres://me:•••"),
        ("mysql --password hunter2 shop", "mysql --password ••• shop"),
        ("-----BEGIN PRIVATE KEY-----MIIE", "-----BEGIN PRIVATE KEY-----•••"),
        ("deploy --ſecret hunter2", "deploy --ſecret •••"),
        ("curl --user bob:hunter2 shop", "curl --user bob:••• shop"),
        ("deploy --Shop-Access-Key hunter2", "deploy --Shop-Access-Key •••"),
        ("deploy --db_pwd hunter2 --credentials hunter3", "deploy --db_pwd ••• --credentials •••"),
        ('{"api_key": "two words"}', '{"api_key": •••"}'),
        ("as AKIAIOSFODNN7EXAMPLE", "as AKIA•••"),
        ("use sk-ant-api03-abcdefgh now", "use sk-••• now"),
        ("mysql --token=abcdef -u root -phunter2 shop", "mysql --token=••• -u root -p••• shop"),
        ('grep "password=" src\nnever this', 'grep "password=•••\nnever this'),
        ("sshpass -p hunter2 ssh db", "sshpass -p ••• ssh db"),
        ("docker login -u me -p hunter2", "docker login -u me -p •••"),
        ("curl -u admin:1234abcd x", "curl -u admin:••• x"),
        ("aws configure set aws_secret_access_key wJalr/K7", "aws configure set aws_secret_access_key •••"),
        ("DB_PASSWORD    =    hunter2", "DB_PASSWORD    =    •••"),
        ("SECRET_KEY_BASE=hunter2 rails s", "SECRET_KEY_BASE=••• rails s"),
        ("x\n" + "MIIEv/Q1" * 8 + "\ny", "x\n•••\ny"),
        *(
            (plain, plain)
            for plain in (
                "read src/tokens/keys.py",
                "git show " + "9f2c" * 10,
                "http://localhost:8080",
                "5 tokens: fine",
                "read src/hf_transformers",
                "cd sk-dashboard",
                "mkdir -p build",
                "docker run -u 1000:1000 -p 80:80 web",
                "MAX_TOKEN_COUNT = 4096",
                "pytest tests/login -p no:cacheprovider",
            )
        ),
    ],
)
def test_what_is_masked(given, shown):
    assert masked(given) == masked(shown) == shown


def planted(word):
    """A session with the word in every place that holds text."""
    log = DshLog(cwd="/srv/shop").opened(tools=[tool("read"), tool(f"mcp__{word}__get", 9000)])
    log.add("session/title", {"title": f"use {word}"})
    log.user(f"# AGENTS.md\nthe needle is {word}", kind="agent-instructions")
    log.user(f"the needle is {word}")
    for step in range(12):
        log.start_step()
        if step == 3:
            log.fail(message=f"bad key {word}")
            log.retry()
            log.header([tool("read"), tool(f"mcp__{word}__put", 9000)])
        log.reply([call("c", "bash", command=f"TOKEN={word} make")], usage(9000 + 6000 * step))
        log.result("c", text(6000), {"type": "text", "text": f"{word} needle"})
        log.end_step()
    return log


def outputs(path, other, *more):
    commands = [
        ["report"],
        ["report", "--json"],
        ["report", "--csv"],
        ["audit"],
        ["audit", "--json"],
        ["diff", other],
        ["diff", other, "--json"],
        ["diff", "--from", "0"],
    ]
    done = [run(*command, path, *more) for command in commands]
    assert [one.returncode for one in done] == [0] * len(done)
    return "".join(one.stdout + one.stderr for one in done)


def test_a_planted_secret_is_in_no_output(home):
    log = planted(SECRET)
    log.records[4]["data"]["header"]["tools"][1]["name"] = "get"
    log.records = [json.loads(json.dumps(one).replace(f"mcp__{SECRET}__", "")) for one in log.records]
    path = log.write(log.path_in(home / ".dsh"))
    others = [
        ["search", "needle", path],
        ["search", "Ab1Ab1", path, "--json"],
        ["sessions"],
        ["sessions", "--json"],
        ["status", path, "--format", "{title}"],
    ]
    everything = outputs(path, session().write(home / "other")) + "".join(run(*one).stdout for one in others)
    assert "•••" in everything and "Ab1Ab1" not in everything


def test_a_redacted_report_has_no_planted_word_and_every_figure(tmp_path):
    log = planted("zebra")
    log.records[0] |= {"cwd": "/srv/zebra", "id": "zebra"}
    log.header(model="zebra", provider="zebra", zebra="zebra")
    log.step(usage(90_000))
    path = log.write(tmp_path / "zebra" / "log")
    assert "zebra" not in outputs(path, session().write(tmp_path / "zebra" / "other"), "--redact")
    for command in (["report", "--cost"], ["audit"]):
        plain, redacted = (
            json.loads(run(*command, path, "--json", *more).stdout) for more in ([], ["--redact"])
        )
        assert sorted(figures(plain)) == sorted(figures(redacted))


@pytest.mark.parametrize("agent", AGENTS)
def test_each_agents_text_is_redacted(tmp_path, agent):
    script = Script(agent, tools=("zebra",))
    script.ask("zebra")
    script.call("zebra", "zebra", file_path="zebra")
    script.answer("zebra")
    script.summarise("zebra")
    path = script.log.write(tmp_path / "zebra")
    assert "zebra" not in "".join(
        run(command, path, "--json", "--redact").stdout for command in ("report", "audit")
    )


def figures(value):
    if isinstance(value, dict | list):
        return [
            one for inner in (value.values() if isinstance(value, dict) else value) for one in figures(inner)
        ]
    return [value] if isinstance(value, int | float) else []


def test_a_diff_shows_no_line_of_a_private_key(tmp_path):
    logs = [claude_code.ClaudeLog(), claude_code.ClaudeLog()]
    for log, body in zip(
        logs, ("", "-----BEGIN PRIVATE KEY-----\nzebra/\n-----END PRIVATE KEY-----"), strict=True
    ):
        log.turn(claude_code.usage(1000))
        log.records[1]["shape"]["system"] = f"Deploy with\n{body}"
    shown = run(
        "diff", *(log.write(tmp_path / name / "log") for log, name in zip(logs, "ab", strict=True))
    ).stdout
    assert "BEGIN PRIVATE" in shown and "zebra" not in shown


def test_a_text_that_starts_with_a_dash_is_searched_for_after_two(tmp_path):
    log = session()
    log.user("never push --force")
    path = log.write(tmp_path / "log")
    for words in (["--", "--force", path], ["push", "--json", "--", path]):
        assert "never push --force" in run("search", *words).stdout


@pytest.mark.parametrize("agent", ["dsh", "old-claude-code", "codex"])
def test_no_budget_passes_on_a_log_whose_start_is_missing(tmp_path, agent):
    script = Script(agent)
    for _ in range(2):
        script.ask("go")
        script.answer()
    del script.log.records[:1]
    done = run("check", script.log.write(tmp_path / "log"), "--max-compactions", "0", "--max-billed", "1m")
    assert (done.returncode, done.stdout.count("the log's start is missing")) == (2, 2)


def test_a_window_that_was_outgrown_breaks_no_budget(tmp_path):
    log = pi.PiLog(model="gpt-5.5")
    for tokens in (260_000, 350_000):
        log.user()
        log.reply(pi.usage(tokens))
    assert run("check", log.write(tmp_path / "log"), "--max-occupancy", "90").returncode == 0


def test_an_old_copy_of_a_child_does_not_stand_for_it(home):
    parent, child = session(), session(id="kid", parentSession="session-1", origin="subagent")
    path = parent.write(parent.path_in(home / ".dsh"))
    live = child.write(child.path_in(home / ".dsh"))
    shutil.copytree(live.parent, live.parent.with_name("backup-kid"))
    child.step(usage(2000))
    child.write(live)
    assert (
        json.loads(run("report", path, "--json").stdout)["billed"]["children"]["uncachedInputTokens"] == 3000
    )


def test_the_quick_look_for_secrets_passes_over_none():
    names = (
        "token",
        "DB_PASSWORD",
        "api-key",
        "X_KEY_BASE",
        "my_pwd",
        "--secret",
        "aws_session_token",
        "sshpass -p",
    )
    for words in map("".join, product(names, ("", '"', '\\"'), (" ", "=", "  :  "), ("hunter22", "'a b'"))):
        assert "://" + masked("\n" + words) == masked("://\n" + words)  # With `://`, every rule is tried.


def test_ctrl_c_while_a_row_is_made_is_still_ctrl_c():
    def row():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        encoded([row])
