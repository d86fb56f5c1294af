"""Rules that several readers share, as Pi's log shows them."""

import pytest

from tests.support.pi import PiLog, call, usage


@pytest.mark.parametrize(("model", "minutes"), [("claude-opus-5-6", 5), ("gpt-5.6", 30), ("homemade", None)])
def test_the_life_of_a_written_cache_goes_by_the_model(model, minutes):
    log = PiLog(model=model)
    log.user()
    log.reply(usage(10, write=900))
    assert log.snapshot().attempts[0].cache_ms == (minutes and minutes * 60_000)


@pytest.mark.parametrize(("logged", "usd"), [(0.25, 0.25), (0, None), (-1, None), (1e12, None)])
def test_a_clients_price_of_zero_or_out_of_all_reason_is_no_price(logged, usd):
    log = PiLog()
    log.user()
    log.reply(usage(10, cost={"total": logged}))
    assert log.snapshot(strict=False).attempts[0].usage.usd == usd


@pytest.mark.parametrize(
    ("blocks", "typed", "turns"),
    [([call("c")], 0, 1), ([call("c")], 5000, 2), ([call("c")], None, 2), ([], 0, 2)],
)
def test_a_prompt_steers_only_an_open_turn_that_it_was_waiting_for(blocks, typed, turns):
    log = PiLog()
    log.user()
    log.reply(usage(10), *blocks)
    log.message("user", "more", timestamp=None if typed is None else log.time + typed)
    assert len(log.snapshot().turns) == turns


def test_a_second_prompt_can_steer_a_turn_before_its_first_reply():
    log = PiLog()
    log.user()
    log.user("and more")
    assert len(log.snapshot().turns) == 1


def test_a_record_as_old_as_its_fork_is_its_own():
    log = PiLog(parentSession="/logs/2027-01-01T10-00-00-000Z_elder.jsonl")
    born = log.time - 100
    del log.records[1:]
    log.last = None
    for time in (born - 5000, born):
        log.time = time - 100
        log.reply(usage(10))
    assert [one.inherited for one in log.snapshot().attempts] == [True, False]
