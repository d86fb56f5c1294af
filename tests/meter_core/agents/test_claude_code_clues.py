"""What Claude Code's commands, attachments and upgrades give away of its window."""

import pytest

from tests.support.claude_code import ClaudeLog, usage

OLD, NEW = "2.1.101", "2.1.358"
SONNET = "claude-sonnet-4-6"


def session(version, model):
    log = ClaudeLog(current=False, model=model)
    log.version = version
    log.turn(usage(9000))
    return log


def limits(log):
    found = log.snapshot().limits()
    return found.window, found.compact_at, found.window_source == "assumed"


def context(model, size):
    return f"**Model:** {model}\n**Tokens:** 7k / {size} (2%)"


def auto(size):
    return f"Auto-compact window set to {size} tokens"


WIDE = f"Set model to {SONNET}[1m]"


@pytest.mark.parametrize(
    ("version", "outputs", "expected"),
    [
        (OLD, [f"Set model to {SONNET}"], (200_000, 167_000, True)),
        (OLD, [context(SONNET, "200k")], (200_000, 167_000, False)),
        (OLD, [auto("100k")], (200_000, 67_000, True)),
        (NEW, [auto("100k")], (200_000, 67_000, False)),
        (OLD, [WIDE, auto("100k")], (1_000_000, 67_000, False)),
        (OLD, [WIDE, context(SONNET, "200k")], (1_000_000, 167_000, False)),
        (OLD, [WIDE, context("claude-opus-4-6", "200k")], (200_000, 167_000, False)),
        (OLD, [context(SONNET, "2m")], (2_000_000, 1_967_000, False)),
        (NEW, [auto("100k"), "Auto-compact window set to auto"], (200_000, 167_000, False)),
        (NEW, [auto("33k")], (200_000, None, False)),
        (NEW, [auto("20k")], (200_000, None, False)),
    ],
)
def test_the_output_of_commands_shows_at_once(version, outputs, expected):
    log = session(version, SONNET)
    for output in outputs:
        log.user(f"<local-command-stdout>{output}</local-command-stdout>")
    assert limits(log) == expected


def test_a_set_mark_is_the_same_in_the_larger_window():
    log = session(OLD, SONNET)
    log.user(f"<local-command-stdout>{auto('100k')}</local-command-stdout>")
    found = log.snapshot().limits()
    assert (found.larger_window, found.larger_mark) == (1_000_000, 67_000)


def test_the_model_attachment_gives_the_window_before_any_request():
    log = ClaudeLog()
    log.link("attachment", attachment={"type": "team", "identity": {"modelId": "claude-opus-5-6"}})
    assert limits(log) == (None, None, False)
    about = {"type": "model", "identity": {"modelId": f"{SONNET}[1m]"}, "content": "You are Sonnet"}
    log.link("attachment", attachment=about)
    assert (limits(log), len(log.snapshot().nodes)) == ((1_000_000, 1_000_000, False), 1)


def test_a_newer_client_brings_its_own_window_before_its_first_reply():
    log = ClaudeLog(current=False, model="claude-opus-4-7")
    log.version = "2.1.116"
    log.user("go")
    assert limits(log) == (None, None, False)
    log.answer(usage(9000))
    log.version = "2.1.117"
    log.user("more")
    assert limits(log) == (1_000_000, 967_000, False)


@pytest.mark.parametrize(
    ("model", "mark"), [("claude-ballad-6", 367_000), ("deepseek-v4-pro", 967_000), ("kimi-k3", 967_000)]
)
def test_a_reply_alone_can_name_the_family(model, mark):
    assert limits(session(NEW, model)) == (1_000_000, mark, False)
