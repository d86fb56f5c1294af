"""Tariffs that are kept on disk from one run to the next."""

import time
from datetime import datetime
from decimal import Decimal

import genai_prices
import pytest

from meter_core import Cost, cost_of
from meter_core.catalogue import listed
from meter_core.catalogue.models import keep_tariffs_in, list_price, tariff_of
from meter_core.sources.cache import Cache
from tests.support import codex
from tests.support.log import START


def forget():
    tariff_of.cache_clear()
    list_price.cache_clear()


@pytest.fixture(autouse=True)
def folder(tmp_path):
    keep_tariffs_in(str(tmp_path / "cache"))
    yield tmp_path / "cache"
    keep_tariffs_in(None)
    forget()


@pytest.fixture
def asked(monkeypatch):
    """The models that were looked up in the catalogue itself."""
    models, look_up = [], listed.listed_tariff
    monkeypatch.setattr(listed, "listed_tariff", lambda *key: models.append(key[0]) or look_up(*key))
    return models


def run(model, tier="default", sent=START):
    """What a new process makes of a prompt of 100,000 tokens."""
    forget()
    log = codex.CodexLog(time=sent)
    log.event("thread_settings_applied", thread_settings={"service_tier": tier})
    log.start_turn(model=model)
    log.answer(codex.usage(100_000, 0))
    return cost_of(log.snapshot().attempts)


def ms(stamp):
    return round(datetime.fromisoformat(stamp).timestamp() * 1000)


def test_each_model_and_tier_gets_its_own_price_back_without_the_catalogue(asked):
    prices = {
        ("gpt-5.2", "default"): Cost(Decimal("0.175")),
        ("gpt-5.2", "flex"): Cost(Decimal("0.0875")),
        ("gpt-4", "default"): Cost(3),
        ("gpt-4", "priority"): Cost(3, 1),  # That tier is not listed, so this is a lower bound.
        ("homemade", "default"): Cost(None, 1),
        ("deepseek-chat", "default", ms("2025-06-07T00:29Z")): Cost(Decimal("0.0135")),
        ("deepseek-chat", "default", ms("2025-06-07T00:30Z")): Cost(Decimal("0.027")),
        ("deepseek-chat", "priority", ms("2025-06-07T00:30Z")): Cost(Decimal("0.027"), 1),
    }
    assert {key: run(*key) for key in prices} == prices
    asked.clear()
    assert ({key: run(*key) for key in prices}, asked) == (prices, [])


def test_a_tariff_does_not_outlast_the_catalogue_that_it_came_from(asked, folder, tmp_path, monkeypatch):
    (package := tmp_path / "package.py").touch()
    monkeypatch.setattr(genai_prices.__spec__, "origin", str(package))
    assert (run("gpt-4"), run("gpt-4"), len(asked)) == (Cost(3), Cost(3), 1)
    installed = package.stat().st_ctime_ns
    while package.stat().st_ctime_ns == installed:  # The file system's clock is coarse.
        (tmp_path / "upgrade.py").touch()
        (tmp_path / "upgrade.py").replace(package)
    assert (run("gpt-4"), len(asked)) == (Cost(3), 2)
    package.unlink()
    Cache(folder).sweep()
    assert not any(folder.iterdir())


@pytest.mark.parametrize(("old", "new"), [(b"0.00003", b"0.00009"), (b"{", b"")])
def test_a_damaged_file_gives_no_wrong_price(folder, old, new):
    run("gpt-4")
    (file,) = folder.iterdir()
    kept = file.read_bytes()
    assert old in kept
    file.write_bytes(kept.replace(old, new))
    assert run("gpt-4") == Cost(3)


def test_with_no_folder_nothing_is_kept(asked, folder):
    keep_tariffs_in(None)
    assert (run("gpt-4"), run("gpt-4"), len(asked), folder.exists()) == (Cost(3), Cost(3), 2, False)


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the time zone cannot be set")
def test_a_price_changes_at_midnight_in_utc_wherever_the_user_is():
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TZ", "JST-9")
            time.tzset()
            costs = [run("o3", sent=ms(sent)) for sent in ("2025-06-09T23:59Z", "2025-06-10T00:00Z")]
    finally:
        time.tzset()
    assert costs == [Cost(1), Cost(Decimal("0.2"))]
