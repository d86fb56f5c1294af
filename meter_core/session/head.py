"""What a log's first records say of it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from ..agents.agent import not_a_log, recognise, records_of
from ..agents.reader import BAD_RECORD, Reader
from ..errors import LogError
from ..model.events import Identified
from ..model.identity import Identity, Source
from ..options import NEWEST_DSH_FORMAT
from ..sources.files import reading
from ..sources.frames import is_compressed
from ..sources.joined import records_in
from ..sources.json import loose
from ..sources.records import Records
from .pipeline import OPENING_LINES

HEAD_LINES = 200  # Some agents name the working folder only in their first message.


def opened(records: Records) -> tuple[Reader | None, Iterator[bytes]]:
    """A reader for the log, for one who wants no figures from it; and its records from the first it knows."""
    lines = chain.from_iterable(map(_split, records.head()))
    for line in islice(lines, OPENING_LINES + 1):
        if agent := recognise(line):
            return agent.reader({"assume_format": NEWEST_DSH_FORMAT}), chain([line], lines)
    return None, lines


def identify(source: Source) -> Identity | None:
    """Whose log this is, from its first records. None if they are not written yet."""
    records = records_of(source)
    reader, lines = opened(records)
    if reader is None:
        if next(records.head(), None) or not _may_become_a_log(source):
            raise LogError(f"{source} is {not_a_log()}")
        return None
    for index, line in enumerate(islice(lines, HEAD_LINES)):
        with suppress(LogError, *BAD_RECORD):
            for event in reader.read(line, index).events:
                if isinstance(event, Identified):
                    return event.identity
    return Identity(reader.agent)


def _split(line: bytes) -> list[bytes]:
    return [line] if loose(line) else records_in(line)[1] or [line]


def _may_become_a_log(source: Source) -> bool:
    with reading(source) as read:
        start = read(0, 64)
    return len(start) < 4 or is_compressed(start) or b"{" in start or start.isspace()
