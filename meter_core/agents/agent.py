"""What an agent's folder provides, and finding the right one."""

from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from typing import Any

from msgspec import Struct

from ..model.identity import Source
from ..model.rules import Rules
from ..options import OptionNames
from ..sources.json import loose
from ..sources.records import Records
from ..sources.tail import Tail
from . import AGENTS, FOLDERS
from .home import Home
from .reader import Reader


class Agent(Struct, frozen=True, kw_only=True):
    name: str
    title: str  # As its makers spell it.
    rules: Rules
    home: Home
    opens_with: Callable[[Mapping[str, Any]], bool]  # Whether its logs can start with this record.
    # Building a reader's decoders takes milliseconds, so this imports the reader only when it is called.
    reader: Callable[[OptionNames], Reader]


@cache
def agent_named(name: str) -> Agent:
    if name not in FOLDERS:
        raise ValueError(f"agent must be one of {', '.join(AGENTS)}, not {name!r}")
    agent: Agent = import_module(f".{FOLDERS[name]}", __package__).AGENT
    return agent


def recognise(line: bytes) -> Agent | None:
    """The agent whose logs can start with this line."""
    record = loose(line)
    if not isinstance(record.get("type"), str):
        return None
    return next((agent for agent in map(agent_named, AGENTS) if agent.opens_with(record)), None)


def records_of(source: Source) -> Records:
    """A session that shares its file with others may be in a store that only its agent can read."""
    if source.member is not None:
        for agent in map(agent_named, AGENTS):
            if records := agent.home.records(source):
                return records
    return Tail(source)


def is_held(source: Source) -> bool:
    return any(agent_named(name).home.holds(source) for name in AGENTS)


def not_a_log() -> str:
    *others, last = (agent_named(name).title for name in AGENTS)
    return f"not a session log of {', '.join(others)} or {last} (UTF-8 JSON, one record to a line)"
