"""Finds the whole records in a line where a newline was lost: after a record, or after a torn one."""

import json
import re
from contextlib import suppress
from itertools import islice

_OPENING = r'\{\s*"(?:type|timestamp|parentUuid)"'
MOST_TRIES = 64


def records_in(line: bytes) -> tuple[bool, list[bytes]]:
    """Whether the line is nothing but records, and those that it has. A line that is one record has none."""
    text, decoder = line.decode("utf-8", "surrogateescape").strip(), json.JSONDecoder()
    found, at = [], 0
    with suppress(ValueError, RecursionError):
        while text.startswith("{", at):
            end = decoder.raw_decode(text, at)[1]
            found.append(text[at:end])
            at = end + len(text[end : end + 8]) - len(text[end : end + 8].lstrip())
    whole = at == len(text)
    if whole and len(found) < 2:
        return False, []
    for opening in islice(re.compile(_OPENING).finditer(text, at + 1), MOST_TRIES):
        with suppress(ValueError, RecursionError):
            if decoder.raw_decode(text, opening.start())[1] == len(text):
                found.append(text[opening.start() :])
                break
    return whole, [record.encode("utf-8", "surrogateescape") for record in found]
