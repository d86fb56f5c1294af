"""Codex CLI rollouts."""

from collections.abc import Mapping
from typing import Any

from ...model.rules import Rules
from ...options import OptionNames
from ..agent import Agent
from ..reader import Reader
from .home import CodexHome

_TYPES = ("session_meta", "turn_context", "response_item", "event_msg", "token_usage_record", "compacted")


def _opens_with(record: Mapping[str, Any]) -> bool:
    return record["type"] in _TYPES and "payload" in record


def _reader(options: OptionNames) -> Reader:
    from .reader import CodexReader

    return CodexReader(options)


AGENT = Agent(
    name="codex",
    title="Codex",
    rules=Rules(cache_noise=2560),
    home=CodexHome(),
    opens_with=_opens_with,
    reader=_reader,
)
