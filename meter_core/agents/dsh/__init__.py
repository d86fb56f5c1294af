"""DeepSeek Harness, log formats 0 to 4."""

from collections.abc import Mapping
from typing import Any

from ...model.rules import Rules
from ...options import OptionNames
from ..agent import Agent
from ..reader import Reader
from .attachments import IMAGE_ROUTES, file_price
from .home import DshHome

_RULES = Rules(
    own_meter=True,
    logs_whole_header=True,
    numbers_records=True,
    checks_order=True,
    states_window=True,
    mark_slack_percent=0,
    failed_summary_shows_mark=True,
    image_routes=IMAGE_ROUTES,
    file_price=file_price,
)


def _opens_with(record: Mapping[str, Any]) -> bool:
    if record["type"] == "session":
        return "version" in record and "id" in record and "timestamp" not in record  # Pi's header has one.
    return "/" in record["type"] and "seq" in record and "data" in record  # The log has lost its start.


def _reader(options: OptionNames) -> Reader:
    from .reader import DshReader

    return DshReader(options)


AGENT = Agent(
    name="dsh",
    title="dsh",
    rules=_RULES,
    home=DshHome(),
    opens_with=_opens_with,
    reader=_reader,
)
