"""The text of a part, which is fetched from the log when it is asked for."""

import orjson

from ..agents.agent import records_of
from ..agents.reader import BAD_RECORD
from ..errors import LogError
from ..model.items import Part
from ..tokens.estimate import OVERHEAD, to_json
from .head import opened


def read_text(part: Part) -> str:
    place, source = part.place, part.place.span.source
    if source is None:
        raise LogError("this session was not read from a file")
    records = records_of(source)
    try:
        reader, lines = opened(records)
        if reader is None:
            raise LookupError
        opening, line = next(lines), records.fetch(place)
        reader.read(opening, 0)  # A reader needs its log's opening record before it can read another.
        if line != opening:
            reader.gathered = None
            reader.read(line, place.seq)
        found = reader.gathered
        if found is None or not all(
            _is_same(part, one) for one in found.parts if one.position == part.position
        ):
            raise LookupError
        return _as_text(found.bodies[part.position])
    except BAD_RECORD:
        raise LogError("the log has changed, and no longer holds this text") from None


def _is_same(part: Part, found: Part) -> bool:
    """Read alone, a record lacks the names of calls, and may get the overhead of a message's first block."""
    named = part.kind in ("user", "reply", "reasoning")
    return abs(part.tokens - found.tokens) <= OVERHEAD and (not named or part.label == found.label)


def _as_text(body: object) -> str:
    if isinstance(body, str):
        return body
    if isinstance(body, list):
        return "\n".join(_as_text(block.get("text", block)) for block in body)
    return orjson.dumps(orjson.loads(to_json(body)), option=orjson.OPT_INDENT_2).decode()
