"""The text of a part, which is fetched from the log when it is asked for."""

from contextlib import suppress

from ..agents.agent import records_of
from ..agents.reader import BAD_RECORD
from ..errors import LogError
from ..model.digest import digest
from ..model.items import Part
from ..sources.joined import records_in
from ..sources.records import Records
from ..tokens.readable import readable
from .head import opened


def read_text(part: Part) -> str:
    place, source = part.place, part.place.span.source
    if source is None:
        raise LogError("this session was not read from a file")
    records = records_of(source)
    with suppress(*BAD_RECORD):
        line = records.fetch(place)
        for record in (line, *records_in(line)[1]):
            texts = _texts(records, record, place.seq)
            # By its digest, since a record that is read alone can number its parts otherwise.
            for text in (*texts[part.position : part.position + 1], *texts):
                if digest(text.encode()) == part.digest:
                    return readable(part, text)
    raise LogError("the log has changed, and no longer holds this text")


def _texts(records: Records, record: bytes, seq: int) -> list[str]:
    reader, lines = opened(records)
    if reader is None:
        return []
    with suppress(*BAD_RECORD):
        if (opening := next(lines)) != record:
            reader.read(opening, 0)  # A reader needs its log's opening record before it can read another.
        reader.read(record, seq)
    return reader.gathered.texts if reader.gathered else []
