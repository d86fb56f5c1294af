"""The window and the mark, where they are given, assumed or learned."""

import pytest

from meter_core import Model
from tests.support import claude_code, pi


def mark(log, **options):
    limits = log.snapshot(**options).limits()
    return limits.compact_at, limits.compact_at_source, limits.mark_assumed


@pytest.mark.parametrize(
    ("prompt", "options", "expected"),
    [
        (190_000, {}, (200_000 - 16_384, "default", True)),  # One prompt can overshoot it.
        (199_000, {}, (None, "observed", False)),
        (1000, {"window": 16_000}, (None, None, False)),
        (1000, {"compact_at": 0.5}, (100_000, "option", True)),
        (1000, {"compact_at": 90_000}, (90_000, "option", False)),
        (1000, {"compact_at": 0.5, "window": 80_000}, (40_000, "option", False)),
        (1000, {"models": {"claude-*": Model(80_000)}}, (80_000 - 16_384, "default", False)),
        (1000, {"models": {"claude-*": Model(80_000, 0.5)}}, (40_000, "settings", False)),
    ],
)
def test_a_mark_is_assumed_only_while_it_rests_on_an_assumed_window(prompt, options, expected):
    log = pi.PiLog(model="claude-haiku-4-5")
    log.user()
    log.reply(pi.usage(prompt))
    assert mark(log, **options) == expected


def test_an_observed_mark_stands_in_any_window():
    log = pi.PiLog(model="claude-haiku-4-5")
    log.user()
    log.reply(pi.usage(89_990), pi.call("c"), stop="toolUse")
    log.compact()
    assert mark(log) == mark(log, window=500_000) == (90_000, "observed", False)


def unsure(*prompts):
    """Its window is 200,000 or 1,000,000."""
    log = claude_code.ClaudeLog(current=False, model="claude-opus-4-6")
    log.version = "2.1.101"
    for tokens in prompts:
        log.turn(claude_code.usage(tokens))
    return log


def test_a_given_window_leaves_no_other_open_and_no_mark_beyond_it():
    assert mark(unsure(9000), window=100_000) == (None, None, False)
    assert unsure(9000).snapshot(window=100_000).limits().larger_window is None


@pytest.mark.parametrize(
    ("model", "prompt", "window"),
    [("claude-opus-4-6", 180_000, 10**6), ("claude-opus-4-6", 300_000, 10**6), ("glm-5.2", 300_000, 200_000)],
)
def test_with_hindsight_an_assumed_window_is_the_one_that_its_model_has_since_shown(model, prompt, window):
    log = unsure(9000)
    log.model = model
    for _ in range(2):
        log.turn(claude_code.usage(prompt))
    snapshot = log.snapshot()
    first = snapshot.attempts[0].gauge
    assert (snapshot.limits(first).window, snapshot.limits(first, hindsight=True).window) == (200_000, window)
