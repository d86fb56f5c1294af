"""dsh's request header, and the compaction threshold that follows from it."""

from collections.abc import Mapping
from math import floor
from typing import Any

import msgspec

from ...model.identity import Place
from ...model.items import Header
from ...sources.lines import start_of
from ...tokens.parts import Parts
from . import records

HEADROOM = 65_536


def read_header(header: records.Header, parts: Parts) -> Header:
    config, defaults = header.config, header.adapter_defaults or records.AdapterDefaults()
    settings = (
        ("reasoningEffort", config.reasoning_effort),
        ("temperature", config.temperature),
        ("maxTokens", config.max_tokens),
        ("stop", config.stop),
    )
    read = parts.with_tools(
        Header(config.provider, config.model, settings, (defaults.reasoning_effort, defaults.max_tokens)),
        header.tools or (),
    )
    return parts.with_system(read, header.system or "")


def given_header(header: Mapping[str, Any]) -> Header:
    return read_header(msgspec.convert(header, records.Header), Parts(Place(start_of(None), 0, 0)))


def default_threshold(version: int, window: int | None, max_tokens: int | None) -> int | None:
    if window is None:
        return None
    if version < 4:
        return floor(0.8 * window)
    budget = window - (max_tokens or 0)
    if budget - HEADROOM <= floor(0.16 * budget):
        return None  # Only an overflow compacts so small a window.
    return floor(min(0.8 * window, budget - HEADROOM))
