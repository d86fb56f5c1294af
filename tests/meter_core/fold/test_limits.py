"""The window and the compaction mark."""

import pytest

from tests.support.dsh import DshLog, usage


def mark(log, **options):
    limits = log.snapshot(**options).limits()
    return limits.compact_at, limits.compact_at_source


@pytest.mark.parametrize(
    ("version", "window", "max_tokens", "expected"),
    [
        (4, 1_000_000, 256_000, 678_464),
        (4, 1_000_000, 8192, 800_000),
        (4, 86_000, 8192, None),
        (4, 8000, 8192, None),
        (3, 128_000, 8192, 102_400),
    ],
)
def test_the_default_mark(version, window, max_tokens, expected):
    assert mark(DshLog(version).opened(window, maxTokens=max_tokens)) == (expected, expected and "default")


def filled(tokens):
    log = DshLog().opened(maxTokens=256_000)
    log.step(usage(tokens - 10))
    return log


def test_a_compaction_past_the_default_mark_bears_it_out():
    log = filled(690_000)
    log.prune(2, 14)
    log.step(usage(680_000))  # Still over the mark, but not for want of trying.
    assert mark(log) == (678_464, "default")


def test_a_compaction_below_the_default_mark_moves_it():
    log = filled(300_000)
    log.summary(2, 2, 14)
    assert mark(log) == (300_000, "observed")
    assert mark(log, compact_at=0.25) == (250_000, "option")
    log.window(500_000)
    assert mark(log) == (178_464, "default")


def test_a_mark_that_is_passed_is_unknown_until_a_compaction_shows_it():
    log = filled(700_000)
    log.step(usage(899_990))
    assert mark(log) == (None, "observed")
    log.summary(2, 2, 14)
    assert mark(log) == (900_000, "observed")


def test_manual_and_overflow_compactions_teach_nothing():
    log = filled(300_000)
    node = log.summary(2, 2, 14, manual=True)
    log.start_step()
    log.fail("CONTEXT_WINDOW_EXCEEDED", 400)
    log.prune(node, 24)
    assert mark(log) == (678_464, "default")


def test_the_window_is_the_callers_then_the_logs_then_the_catalogues():
    def window(log, **options):
        limits = log.snapshot(**options).limits()
        return limits.window, limits.window_source

    assert window(DshLog().opened(500), window=900) == (900, "option")
    assert window(DshLog().opened(500)) == (500, "log")
    assert window(DshLog().opened(None)) == (1_000_000, "catalogue")
    assert window(DshLog().opened(None, model="homemade")) == (None, None)
