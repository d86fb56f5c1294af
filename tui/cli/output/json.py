"""Writing JSON."""

import os
import sys
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import orjson

from meter_core import Snapshot, Source, masked

from ...text.safe import inert_json
from ..stdin import named

SCHEMA = 1
Json = dict[str, Any]


def write_json(document: object, indent: bool = False) -> None:
    option = orjson.OPT_APPEND_NEWLINE | (orjson.OPT_INDENT_2 if indent else 0)
    sys.stdout.buffer.write(inert_json(orjson.dumps(document, option=option)))


def write_json_list(rows: Iterable[Json], indent: bool = False) -> None:
    """A row at a time, since there can be very many."""
    if indent:
        write_json(list(rows), indent)
        return
    sys.stdout.buffer.write(b"[")
    for at, row in enumerate(rows):
        sys.stdout.buffer.write((b"," if at else b"") + inert_json(orjson.dumps(row)))
    sys.stdout.buffer.write(b"]\n")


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
