"""Copied history that only another transcript gives away: an old fork's, and that of a child such as /btw.

Copies keep the ids of their responses. Two files that open with the same record are a parent and its fork.
"""

import os
import re
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from io import FileIO
from pathlib import Path

import msgspec
from msgspec import Struct

from ...errors import LogError
from ...model.identity import Source
from ...sources.json import decode
from ...sources.tail import Tail
from ...sources.throttle import Recent
from ..home import entries

_FIRST_UUID = re.compile(rb'"uuid"\s*:\s*"([^"]{1,64})"')
_HEAD_BYTES = (1 << 13, 1 << 20)


class _Reply(Struct):
    id: str | None = None


class _Line(Struct, rename="camel"):
    type: str = ""
    session_id: str | None = None
    uuid: str | None = None
    timestamp: str | None = None
    message: _Reply | None = None


class _Shared(Struct):
    """How one file stands to another."""

    copies: int = 0  # Its records up to the last response that both have.
    notes: int = 0  # Among those, the records outside the conversation. A fork does not copy them.
    went_on: str = ""  # When it got a response of its own.
    began: str = ""  # A fork can open with a record of its own, which is later than the copies.
    session: str | None = None  # A fork has an id of its own, and a copy that somebody made has not.

    @property
    def lateness(self) -> tuple[str, int, str]:
        """The signs that it is the fork, surest first."""
        return self.began, -self.notes, self.went_on


_LINE = msgspec.json.Decoder(_Line)


def replayed(child: Source, parent: str) -> int:
    """A subagent starts afresh, and has a plain id. A child whose id names its purpose starts as a copy."""
    if not re.search(r"[-_]", Path(child.path).stem.removeprefix("agent-")):
        return 0
    return _compare((child.path, parent))[0].copies


def forked(source: Source) -> int:
    folder, name = os.path.split(source.path)
    if source.member is not None or (first := _first_uuid(source.path)) is None:
        return 0
    copies = 0
    for twin in _by_first_uuid(folder).get(first, ()):
        if twin != name:
            mine, theirs = _compare((source.path, os.path.join(folder, twin)))  # noqa: PTH118 (polled)
            if (mine.lateness, name) > (theirs.lateness, twin) and mine.session != theirs.session:
                copies = max(copies, mine.copies)
    return copies


def _first_uuid(path: str) -> bytes | None:
    with suppress(OSError):
        found = os.stat(path)  # noqa: PTH116 (there are thousands)
        return _read_first_uuid(path, found.st_size, found.st_ctime_ns)
    return None


@lru_cache(maxsize=1024)
def _read_first_uuid(path: str, *_stamp: int) -> bytes | None:
    with FileIO(path) as file:
        for size in _HEAD_BYTES:
            file.seek(0)
            if found := _FIRST_UUID.search(file.read(size)):
                return found[1]
    return None


@Recent
def _by_first_uuid(folder: str) -> dict[bytes | None, list[str]]:
    names = defaultdict(list)
    for entry in entries(folder):
        if entry.name.endswith(".jsonl") and entry.is_file(follow_symlinks=False):
            names[_first_uuid(entry.path)].append(entry.name)
    return names


@Recent
def _compare(paths: tuple[str, str]) -> tuple[_Shared, _Shared]:
    one, other = map(_lines, paths)
    return _shared(one, other), _shared(other, one)


def _lines(path: str) -> list[_Line]:
    lines = []
    with suppress(LogError):
        for line in filter(bytes.strip, Tail(Source(path)).all()):
            try:
                lines.append(decode(line, _LINE))
            except ValueError:
                lines.append(_Line())
    return lines


def _shared(lines: list[_Line], others: list[_Line]) -> _Shared:
    ids = {line.message.id for line in others if line.message}
    session = next((line.session_id for line in reversed(lines) if line.session_id), None)
    began = next((line.timestamp for line in lines if line.timestamp), "")
    shared, notes = _Shared(began=began, session=session), 0
    for count, line in enumerate(lines, 1):
        notes += line.uuid is None
        if line.message and line.message.id:
            if line.message.id not in ids:
                shared.went_on = line.timestamp or "~"
                break
            shared.copies, shared.notes = count, notes
    return shared
