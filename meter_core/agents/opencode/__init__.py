"""OpenCode 1 and 2.

database ─version1, version2→ records ─stream→ lines ─reader→ events
"""

from ...model.rules import Rules
from ...options import OptionNames
from ..agent import Agent
from ..reader import Reader
from .home import OpenCodeHome


def _reader(options: OptionNames) -> Reader:
    from .reader import OpenCodeReader

    return OpenCodeReader(options)


AGENT = Agent(
    name="opencode",
    title="OpenCode",
    rules=Rules(),
    home=OpenCodeHome(),
    opens_with=lambda record: record["type"] == "opencode",
    reader=_reader,
)
