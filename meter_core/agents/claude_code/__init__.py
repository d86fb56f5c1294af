"""Claude Code transcripts."""

from collections.abc import Mapping
from typing import Any

from ...model.rules import Rules
from ...options import OptionNames
from ..agent import Agent
from ..reader import Reader
from .home import ClaudeCodeHome

# A transcript has no header. These types are Claude Code's if they have this key.
_OPENINGS = {
    **dict.fromkeys(("user", "assistant", "system", "attachment", "progress"), "parentUuid"),
    **dict.fromkeys(("queue-operation", "permission-mode", "mode", "ai-title", "custom-title"), "sessionId"),
    "api-request": "shapeHash",
    "api-request-shape": "shapeHash",
    "summary": "leafUuid",
    "file-history-snapshot": "messageId",
}


def _opens_with(record: Mapping[str, Any]) -> bool:
    key = _OPENINGS.get(record["type"])
    return key in record or (key == "parentUuid" and "uuid" in record and "sessionId" in record)


def _reader(options: OptionNames) -> Reader:
    from .reader import ClaudeCodeReader

    return ClaudeCodeReader(options)


AGENT = Agent(
    name="claude-code",
    title="Claude Code",
    rules=Rules(),
    home=ClaudeCodeHome(),
    opens_with=_opens_with,
    reader=_reader,
)
