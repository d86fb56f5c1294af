"""The usage and errors in Claude Code's records, as events."""

import msgspec

from ...model import events as ev
from ...model.usage import Failure, Outcome, Usage
from ..caching import FIVE_MINUTES_MS, HOUR_MS, lifetime
from .records import Message, Record


def settled_by(message: Message, key: str | int) -> ev.Settled:
    outcome: Outcome = "max-tokens" if message.stop_reason == "max_tokens" else "ok"
    settled = ev.Settled(outcome, model=message.model, key=key)
    if (usage := message.usage) is not None:
        unfinished = message.stop_reason is None
        settled.usage = usage.read(unfinished)
        if usage.iterations:
            rounds = [one for one in usage.iterations if one.type == "message"]
            settled.context = rounds[-1].read(unfinished) if rounds else None
        # Each round that the server ran counts the prompt again, and only their sum is logged.
        tools = usage.server_tool_use
        fetched = tools and (tools.web_search_requests or tools.web_fetch_requests)
        settled.reading = settled.context is not None or not fetched
    if isinstance(message.diagnostics, dict) and isinstance(
        why := message.diagnostics.get("cache_miss_reason"), dict
    ):
        settled.stated_miss = str(why.get("type") or "")
    return settled


def cache_life(record: Record, usage: Usage | None, last: int | None) -> int | None:
    if record.prompt_cache_requested in ("5m", "1h"):
        return HOUR_MS if record.prompt_cache_requested == "1h" else FIVE_MINUTES_MS
    return lifetime("claude", usage, last)


def advice_in(message: Message, key: str | int) -> list[ev.Event]:
    """An advisor's calls are in no sum but the client's."""
    rounds = enumerate(message.usage.iterations or ()) if message.usage else ()
    return [
        ev.SideCall((key, at), "advisor", usage, one.model)
        for at, one in rounds
        if one.type == "advisor_message" and (usage := one.read())
    ]


def client_total(record: Record) -> list[ev.Event]:
    tokens = sum(sum(msgspec.structs.astuple(one)) for one in (record.model_usage or {}).values())
    usd = None if record.has_unknown_model_cost else record.total_cost_usd
    return [ev.ClientCounted(tokens, usd)] if tokens else []


def inline_child(record: Record) -> list[ev.Event]:
    message = record.message
    if message is None or message.usage is None or (usage := message.usage.read()) is None:
        return []
    return [ev.SideCall(message.id or record.uuid, "subagent", usage, message.model, delegated=True)]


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
