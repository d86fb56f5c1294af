from datetime import UTC, datetime
from decimal import Decimal

import genai_prices

import meter_core as core
from tests.support.dsh import DshLog, usage
from tests.support.sessions import steady


def test_money_is_at_each_requests_own_time_and_model():
    log = DshLog().opened()
    log.step(usage(1_000_000, 1000, read=500))
    log.time += 16 * 3600_000  # Into DeepSeek's peak hours.
    log.step(usage(1_000_000, 1000, read=500))
    log.header(model="homemade")
    log.step(usage(1000))
    attempts = log.snapshot().attempts
    counts = genai_prices.Usage(input_tokens=1_000_500, cache_read_tokens=500, output_tokens=1000)
    times = [datetime.fromtimestamp(attempt.started / 1000, UTC) for attempt in attempts[:2]]
    listed = [
        genai_prices.calc_price(counts, "deepseek-flash", genai_request_timestamp=t).total_price
        for t in times
    ]
    assert [core.price_of(attempt) for attempt in attempts] == [*listed, None]
    assert core.cost_of(attempts) == core.Cost(sum(listed, Decimal()), 1)
    assert core.cost_of(attempts[2:]) == core.Cost(None, 1)


def test_the_till_keeps_up_with_a_growing_session():
    till = core.Till()
    for steps in (100, 300):
        attempts = steady(steps).snapshot().attempts
        assert till.cost(attempts) == core.cost_of(attempts)
        assert till.cost(attempts, range(70, steps - 5)) == core.cost_of(attempts[70:-5])
