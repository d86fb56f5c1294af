"""Decoding one line of a log."""

import re
from typing import Any

import msgspec
import orjson

_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
_ESCAPE = rb"\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|(\\u[dD][89a-fA-F]..)"


def decode[T](line: bytes, decoder: msgspec.json.Decoder[T]) -> T:
    """Raises ValueError: a `msgspec.ValidationError` if it is the shape that is wrong."""
    try:
        return decoder.decode(line)
    except msgspec.ValidationError:
        raise
    except RecursionError:
        raise ValueError("JSON is nested too deeply") from None
    except msgspec.DecodeError:
        if (mended := without_lone_surrogates(line)) == line:
            raise
        return decode(mended, decoder)


def loose(text: bytes | str) -> dict[str, Any]:
    """A JSON object of no fixed shape. Anything else gives an empty one."""
    try:
        value = orjson.loads(without_lone_surrogates(text) if isinstance(text, bytes) else text)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def without_lone_surrogates(line: bytes) -> bytes:
    """JavaScript writes half a surrogate pair, which strict parsers refuse.

    U+001A, the substitute character, measures the same: one unit as text, and six as JSON.
    """
    if not _SURROGATE.search(line):
        return line
    return re.sub(_ESCAPE, lambda match: rb"\u001a" if match[1] else match[0], line)
