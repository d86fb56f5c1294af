"""Claude Code's window and mark, by client and model."""

import pytest

from tests.support.claude_code import ClaudeLog, usage, use


def session(version, model, *prompts):
    log = ClaudeLog(current=version == "2.1.358", model=model)
    log.version = version
    for tokens in prompts or (9000,):
        log.turn(usage(tokens))
    return log


def limits(log, **options):
    found = log.snapshot(**options).limits()
    return found.window, found.compact_at, found.window_source == "assumed"


@pytest.mark.parametrize(
    ("version", "model", "expected"),
    [
        ("2.1.358", "claude-opus-4-8", (1_000_000, 367_000, False)),
        ("2.1.358", "claude-haiku-5", (1_000_000, 367_000, False)),
        ("2.1.358", "claude-sonnet-7-1-20290101", (1_000_000, 367_000, False)),
        ("2.1.358", "claude-ballad-6", (1_000_000, 367_000, False)),
        ("2.1.358", "claude-opus-4-6", (200_000, 167_000, False)),
        ("2.1.358", "claude-haiku-4-5-20251001", (200_000, 200_000, False)),
        ("2.1.358", "deepseek-v4-pro", (1_000_000, 967_000, False)),
        ("2.1.358", "kimi-k3[1m]", (1_000_000, 1_000_000, False)),
        ("2.1.358", "glm-5.2", (1_000_000, 967_000, False)),
        ("2.1.358", "glm-5.1", (200_000, 167_000, True)),
        ("2.1.117", "claude-opus-4-7", (1_000_000, 967_000, False)),
        ("2.1.116", "claude-opus-4-7", (200_000, 167_000, True)),
        ("2.1.75", "anthropic/claude-sonnet-4.6", (200_000, 167_000, True)),
        ("2.1.74", "claude-sonnet-4-6", (200_000, 167_000, False)),
        ("2.1.150", "us.anthropic.claude-opus-4-5-20251101-v1:0", (200_000, 167_000, False)),
        ("2.1.150", "claude-sonnet-4-20250514", (200_000, 167_000, False)),
        ("2.1.17", "claude-3-5-sonnet@20241022", (200_000, 155_000, False)),
    ],
)
def test_the_table(version, model, expected):
    assert limits(session(version, model)) == expected


@pytest.mark.parametrize(
    ("peak", "expected"), [(174_000, (200_000, 167_000, True)), (180_000, (1_000_000, 967_000, False))]
)
def test_passing_the_mark_by_over_five_percent_rules_out_the_smaller_window(peak, expected):
    assert limits(session("2.1.101", "claude-opus-4-6", peak, peak + 50)) == expected


@pytest.mark.parametrize(("trigger", "assumed"), [("auto", False), ("manual", True)])
def test_compacting_by_itself_at_the_mark_bears_out_the_smaller(trigger, assumed):
    log = session("2.1.101", "claude-opus-4-6", 165_000)
    log.compact(trigger)
    assert limits(log) == (200_000, 167_000, assumed)


def test_a_given_window_settles_which_mark_it_is():
    log = session("2.1.101", "claude-opus-4-6")
    assert limits(log, window=1_000_000) == (1_000_000, 967_000, False)
    assert [log.snapshot(window=size).limits().mark_assumed for size in (None, 200_000, 500_000)] == [
        True,
        False,
        True,
    ]


def test_another_model_starts_afresh():
    log = session("2.1.101", "claude-opus-4-6", 300_000)
    log.compact()
    log.model = "claude-sonnet-4-6"
    log.turn(usage(9000))
    assert limits(log) == (200_000, 167_000, True)


@pytest.mark.parametrize(
    ("output", "mark"),
    [
        ("Auto-compact window for Sonnet 5.6 set to 200k tokens", 167_000),
        ("Auto-compact window:  auto (1m tokens)", 967_000),
        (
            "**Model:** claude-sonnet-5-6\n**Tokens:** 7k / 500k (2%)\n| Autocompact buffer | 45k | 9% |",
            455_000,
        ),
    ],
)
def test_what_a_command_shows_stands(output, mark):
    log = session("2.1.358", "claude-sonnet-5-6")
    log.user(f"<local-command-stdout>{output}</local-command-stdout>")
    log.turn(usage(9100))
    assert limits(log) == (1_000_000, mark, False)


def after_a_large_result(counted):
    """By the client's rough estimate the prompt is 166,500, and by this model's usual ratio over 176,000."""
    log = session("2.1.101", "claude-opus-4-6")
    log.answer(usage(139_000), use("t"), "tool_use")
    log.result("t", "word" * 27_500)
    log.answer(usage(counted))
    return log


@pytest.mark.parametrize("counted", [162_000, 177_000])
def test_only_what_the_client_could_know_rules_out_a_window(counted):
    assert limits(after_a_large_result(counted)) == (200_000, 167_000, True)


def test_a_compaction_after_overshooting_the_mark_bears_out_the_smaller():
    log = after_a_large_result(182_000)
    log.compact("auto")
    assert limits(log) == (200_000, 167_000, False)


def test_a_default_mark_beyond_the_given_window_is_unknown():
    assert limits(session("2.1.358", "claude-opus-4-8"), window=200_000) == (200_000, None, False)
