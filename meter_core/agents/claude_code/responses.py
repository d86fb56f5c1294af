"""The usage and errors in Claude Code's records, as events."""

from ...model import events as ev
from ...model.usage import Failure, Outcome
from .records import Message, Record


def settled_by(message: Message, reply: int, key: object) -> ev.Settled:
    outcome: Outcome = "max-tokens" if message.stop_reason == "max_tokens" else "ok"
    settled = ev.Settled(outcome, reply_tokens=reply, model=message.model, key=key)
    if message.usage is not None:
        unfinished = message.stop_reason is None
        settled.usage = message.usage.read(unfinished)
        rounds = [one for one in message.usage.iterations or () if one.type == "message"]
        settled.context = rounds[-1].read(unfinished) if rounds else None
    return settled


def inline_child(record: Record) -> list[ev.Event]:
    message = record.message
    if message is None or message.usage is None:
        return []
    return [ev.Delegated(message.id or str(record.uuid), message.usage.read())]


def failure_in(error: object) -> Failure:
    """Versions nest an error's type and message at different depths."""
    code = status = message = None
    while isinstance(error, dict):
        connection = error.get("connection")
        code = (connection.get("code") if isinstance(connection, dict) else error.get("type")) or code
        status = status or error.get("status")
        message = error.get("formatted") or error.get("message") or message
        error = error.get("error")
    known = status if type(status) is int and 0 < status < 1000 else None
    return Failure(str(code) if code else None, known, str(message) if message else None)
