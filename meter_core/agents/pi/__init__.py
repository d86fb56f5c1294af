"""Pi's sessions, formats 1 to 3."""

from collections.abc import Mapping
from typing import Any

from ...model.rules import Rules
from ...options import OptionNames
from ..agent import Agent
from ..reader import Reader
from .home import PiHome


def _opens_with(record: Mapping[str, Any]) -> bool:
    # Any record of the tree will do, if the log has lost its header.
    return "id" in record and "timestamp" in record and (record["type"] == "session" or "parentId" in record)


def _reader(options: OptionNames) -> Reader:
    from .reader import PiReader

    return PiReader(options)


AGENT = Agent(name="pi", title="Pi", rules=Rules(), home=PiHome(), opens_with=_opens_with, reader=_reader)
