import copy

import meter_core as core
from tests.support.dsh import DshLog, text, usage
from tests.support.sessions import steady


def test_the_forecast_follows_recent_growth():
    snapshot = steady(8).snapshot()
    assert core.forecast(snapshot.attempts, 17_010, 27_010) == core.Forecast(10, 3.0, 1000)


def test_the_forecast_is_silent_with_too_little_to_go_on():
    attempts = steady(8).snapshot().attempts
    assert core.forecast(attempts[:4], 17_010, 27_010) is None
    assert core.forecast(attempts, 17_010, None) is None
    assert core.forecast(attempts, 17_010, 17_000) is None


def test_the_estimate_is_compared_with_the_providers_count():
    log = DshLog().opened()
    log.user(text(1878))
    assert core.estimate_ratio(log.snapshot().attempts) is None
    log.step(usage(3800))
    assert core.estimate_ratio(log.snapshot().attempts) == 1.9


def test_the_forecast_is_the_same_on_equal_copies():
    copies = [copy.deepcopy(attempt) for attempt in steady(8).snapshot().attempts]
    assert core.forecast(copies, 17_010, 27_010) == core.Forecast(10, 3.0, 1000)
