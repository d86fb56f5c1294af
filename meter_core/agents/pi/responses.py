"""The usage and errors in Pi's messages, as events."""

import re

import msgspec

from ...model import events as ev
from ...model.usage import Failure, Outcome
from ...sources.json import decode, loose
from .records import DELEGATION, Message

OVERFLOW = "context_overflow"
_OUTCOMES: dict[str | None, Outcome] = {"error": "error", "aborted": "aborted", "length": "max-tokens"}
_STATUS = re.compile(r"(?:[\w -]{0,40} \()?([1-5]\d\d)\b")
# Providers have no common code for it.
_TOO_LONG = re.compile(
    r"(prompt|input|request).{0,12}too.(long|large)|context.(length|size|window)|maximum prompt length"
    r"|input token count|token limit|exceeds the limit of",
    re.I,
)


def settled_by(message: Message) -> ev.Settled:
    """A reply that was broken off has real input counts, but is not sent again."""
    outcome = _OUTCOMES.get(message.stop_reason, "ok")
    whole = outcome in ("ok", "max-tokens")
    return ev.Settled(
        outcome,
        message.usage.read(provisional=not whole) if message.usage else None,
        failure=_failure(message.error_message or "") if outcome == "error" else None,
        reading=whole,
        began=bool(message.content),
    )


def was_too_long(retried: Failure) -> bool:
    """However it is worded: Pi tries a bad request again for no other reason."""
    return retried.code == OVERFLOW or retried.status == 400


def _failure(text: str) -> Failure:
    found = _STATUS.match(text)
    status = int(found[1]) if found else None
    error = loose(text[text.find("{") :]).get("error")
    about = error if isinstance(error, dict) else {}
    too_long = status == 413 or (status != 429 and _TOO_LONG.search(text, 0, 2000))
    code, message = OVERFLOW if too_long else about.get("type"), about.get("message") or text
    return Failure(str(code) if code else None, status, str(message)[:500] or None)


def spent_by_tool(result: Message, seq: int) -> list[ev.Event]:
    """A subagent keeps no log: its requests are in the result. Any other tool may give a sum."""
    try:
        runs = decode(bytes(result.details), DELEGATION).results if result.details else []
    except msgspec.ValidationError:
        runs = []
    calls: list[ev.Event] = [
        ev.SideCall((seq, at), "subagent", usage, reply.model, delegated=True)
        for at, reply in enumerate(message for run in runs for message in run.messages)
        if reply.usage and (usage := reply.usage.read())
    ]
    if not calls and result.usage and (usage := result.usage.read()):
        calls.append(ev.SideCall(seq, "tool", usage, ev.UNNAMED_MODEL))
    return calls
