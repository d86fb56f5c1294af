"""OpenCode 1's journal, which alone keeps the usage of messages that a rewind has deleted.

It can be huge, and need not be whole. So it is read only backwards from each deletion, a page at a time.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from sys import maxsize

import msgspec
from msgspec import Struct

from ...sources.json import decode
from . import records as r
from .sessions import Database, read
from .version1 import Message

PAGE = 256


class _Event(Struct, rename={"message": "messageID"}):
    message: str | None = None
    info: Message | None = None


_EVENT = msgspec.json.Decoder(_Event)


def removed(path: str, session: str) -> Iterator[r.Removed]:
    wanted: dict[str, int] = {}  # The seq at which each was deleted.
    before = maxsize
    while page := read(path, partial(_page, session, "message.removed.1", before)):
        wanted |= {event.message: seq for seq, event in page if event.message and event.message not in wanted}
        before = page[-1][0]
    before = maxsize
    while wanted:
        before = min(before, max(wanted.values()))
        if not (page := read(path, partial(_page, session, "message.updated.1", before))):
            return
        for info in (event.info for _, event in page):
            if info and wanted.pop(info.id, None) is not None and info.tokens:
                yield r.Removed(info.time.created, info.id, info.model_id, info.tokens)
        before = page[-1][0]


def _page(session: str, kind: str, before: int, db: Database) -> list[tuple[int, _Event]]:
    query = f"""select cast(seq as integer), cast(ifnull(data, '') as blob) from event
        where aggregate_id = ? and type = ? and seq < ? order by seq desc limit {PAGE}"""
    rows = db.execute(query, (session, kind, before)) if "event" in db.tables else ()
    return [(seq, _decoded(data)) for seq, data in rows if seq < before]


def _decoded(data: bytes) -> _Event:
    with suppress(ValueError):
        return decode(data, _EVENT)
    return _Event()
