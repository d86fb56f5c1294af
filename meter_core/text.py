"""The text of a part, which is fetched from the log when it is asked for."""

import orjson

from .errors import LogError
from .logs.json import loose
from .logs.lines import lines_from, start_of
from .options import NEWEST_DSH_FORMAT, Options
from .pricing.estimate import OVERHEAD, to_json
from .readers import reader_for, recognise
from .readers.base import BAD_RECORD
from .values import Part


def read_text(part: Part) -> str:
    place, source = part.place, part.place.span.source
    if source is None:
        raise LogError("this session was not read from a file")
    try:
        # A reader needs its log's opening record before it can read another.
        at, first, agent = next(
            (at, line, agent)
            for at, line in lines_from(start_of(source))
            if (agent := recognise(loose(line)))
        )
        reader = reader_for(agent, Options(assume_format=NEWEST_DSH_FORMAT))
        reader.read(first, 0)
        if at != place.line:
            reader.gathered = None
            reader.read(next(line for at, line in lines_from(place.span) if at == place.line), place.seq)
        found = reader.gathered
        if found is None or not all(
            _is_same(part, one) for one in found.parts if one.position == part.position
        ):
            raise LookupError
        return _as_text(found.bodies[part.position])
    except (StopIteration, *BAD_RECORD):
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
