"""Writing JSON."""

import os
import sys
from collections.abc import Iterable
from decimal import Decimal
from operator import call
from typing import Any

import orjson

from meter_core import Snapshot, Source, masked

from ...text.safe import inert_json
from ..stdin import named

SCHEMA = 1
type Json = dict[str, Any]


def encoded(document: object, indent: bool = False) -> bytes:
    """A value can be a function that makes it, so that thousands of rows are never in memory at once."""
    option = orjson.OPT_APPEND_NEWLINE | (orjson.OPT_INDENT_2 if indent else 0)
    try:
        return inert_json(orjson.dumps(document, default=call, option=option))
    except orjson.JSONEncodeError as error:
        raise error.__cause__ or error from None  # orjson wraps whatever such a function raises, even Ctrl-C.


def write_json(document: object, indent: bool = False) -> None:
    sys.stdout.buffer.write(encoded(document, indent))


def write_json_array(items: Iterable[object], indent: bool = False) -> None:
    """The same bytes as for a list of them, an item at a time."""
    lead, end = b"[", b"\n]\n" if indent else b"]\n"
    for item in items:
        sys.stdout.buffer.write(lead + encoded([item], indent)[1:].removesuffix(end))
        lead = b","
    sys.stdout.buffer.write(end if lead == b"," else b"[]\n")


def path_text(source: Source) -> str:
    """A path can hold bytes that are not text."""
    return named(os.fsencode(str(source)).decode(errors="replace"))


def log_text(text: str | None) -> str | None:
    return text and masked(text)


def usd(amount: Decimal | float | None) -> float | None:
    return None if amount is None else round(float(amount), 10)


def session_json(snapshot: Snapshot, source: Source | None) -> Json:
    session = snapshot.session
    return {
        "agent": session.agent,
        "id": session.id,
        "title": log_text(session.title),
        "cwd": session.cwd,
        "provider": snapshot.provider,
        "model": snapshot.model,
        "parent": session.parent,
        "path": source and path_text(source),
        "state": snapshot.activity.state,
    }
