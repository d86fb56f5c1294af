"""Subagents and old forks start with a replay of their parent's records. This finds where it ends."""

from ..reader import epoch_ms
from . import records as r

TURN_STARTS = ("task_started", "turn_started")


def is_own(record: r.Record, meta: r.MetaPayload | None) -> bool:
    if meta is None:
        return True
    if meta.subagent_history_start_ordinal is not None and record.ordinal is not None:
        return record.ordinal >= meta.subagent_history_start_ordinal
    if isinstance(record, r.TurnContext):  # In case the turn's start was lost.
        return _is_later(record.payload.turn_id, meta.id) or False
    if not isinstance(record, r.EventMessage) or record.payload.type not in TURN_STARTS:
        return False
    turn = record.payload
    if (later := _is_later(turn.turn_id, meta.id)) is not None:
        return later
    born = epoch_ms(meta.timestamp)
    return born is None or turn.started_at is None or turn.started_at >= born // 1000


def _is_later(turn: str | None, thread: str) -> bool | None:
    """UUIDs of version 7 sort by time. Others say nothing."""
    return turn > thread if turn and turn[14:15] == thread[14:15] == "7" else None
