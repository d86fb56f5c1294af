"""Writing JSON."""

import os
import sys
from typing import Any

import orjson

from meter_core import Source

from ...text.safe import inert_json

SCHEMA = 1
Json = dict[str, Any]


def write_json(document: object, indent: bool = False) -> None:
    option = orjson.OPT_APPEND_NEWLINE | (orjson.OPT_INDENT_2 if indent else 0)
    sys.stdout.buffer.write(inert_json(orjson.dumps(document, option=option)))


def path_text(source: Source) -> str:
    """A path can hold bytes that are not text."""
    return os.fsencode(str(source)).decode(errors="replace")
