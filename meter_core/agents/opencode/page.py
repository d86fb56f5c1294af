"""What one transaction reads of a session: its next few messages, as records."""

from msgspec import Struct
from msgspec.json import encode

from . import records as r
from .sessions import Database, SessionRow
from .tables import Key, Row, Tables
from .version1 import Version1
from .version2 import Version2

PAGE = 64


class Message(Struct):
    row: Row
    digest: int
    records: list[r.Record]
    lines: list[bytes]
    ended: bool
    damage: str | None = None


class Page(Struct):
    messages: list[Message]  # The last is still open, or else is left to the next page.
    more: bool
    reverted: str | None
    notes: list[r.Record]


def tables_of(db: Database, session: SessionRow) -> Tables:
    return (Version2 if session.version == 2 else Version1)(db, session.id)


def opening(session: SessionRow) -> r.Opening:
    return r.Opening(
        session.created,
        session.version,
        session.id,
        session.cwd,
        session.parent,
        session.forked_from,
        session.title,
    )


def message_in(row: Row, tables: Tables) -> Message:
    digest = tables.digest(row)
    try:
        records, ended = tables.records(row)
        return Message(row, digest, records, list(map(encode, records)), ended)
    except (ValueError, RecursionError) as error:
        return Message(row, digest, [], [], True, f"message {row.id}: {str(error)[:200]}")


def page_after(key: Key, tables: Tables) -> Page:
    """A prompt that waits behind an unfinished reply is not yet in the window, so a page stops there."""
    messages = []
    for row in list(tables.after(key, PAGE)):
        messages.append(message_in(row, tables))
        if not messages[-1].ended:
            break
    more = len(messages) == PAGE and messages[-1].ended
    return Page(messages, more, tables.reverted(), tables.closing_notes())
