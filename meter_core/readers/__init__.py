"""One reader for each agent. Format quirks end here."""

from collections.abc import Mapping
from typing import Any

from ..options import Options
from .base import Reader

AGENTS = ("dsh", "claude-code", "codex")
OPENING_LINES = 16  # One of a log's first lines must say whose it is.
NOT_A_LOG = "not a session log of dsh, Claude Code or Codex (UTF-8 JSON, one record to a line)"
_CLAUDE_OPENINGS = {"summary": "leafUuid", "file-history-snapshot": "messageId"}


def recognise(record: Mapping[str, Any]) -> str | None:
    """The agent whose logs can start with this record."""
    kind = record.get("type")
    if not isinstance(kind, str):
        return None
    if kind == "session" and "version" in record and "id" in record:
        return "dsh"
    if kind == "session_meta" and "payload" in record:
        return "codex"
    if "sessionId" in record or "parentUuid" in record or _CLAUDE_OPENINGS.get(kind, "") in record:
        return "claude-code"
    return None


def reader_for(agent: str, options: Options) -> Reader:
    # Building a reader's decoder takes milliseconds, so only the one that is needed is imported.
    if agent == "dsh":
        from .dsh.reader import DshReader

        return DshReader(options)
    if agent == "codex":
        from .codex.reader import CodexReader

        return CodexReader(options)
    from .claude_code.reader import ClaudeCodeReader

    return ClaudeCodeReader(options)
