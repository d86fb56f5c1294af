"""Log text stays text. Everything bound for a terminal passes through `clean`."""

import re
from functools import lru_cache

from meter_core import masked

_CONTROLS = "\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
# Terminals disagree on how wide these make the characters around them.
_JOINERS = "\u00ad\u200b-\u200d\u2060\ufe0e\ufe0f\ufeff"

_SUSPECT = re.compile(f"[{_CONTROLS}{_JOINERS}]")
_BREAKS = re.compile("[\t\n\v\f\r\x85\u2028\u2029]+")
_JOINER = re.compile(f"[{_JOINERS}]")
_RAW_IN_JSON = re.compile("[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")
_PLAIN = bytes(range(0x7F))


@lru_cache(maxsize=2048)
def clean(text: str) -> str:
    """Inert, and with what looks like a credential masked."""
    return masked(inert(text))


def inert(text: str) -> str:
    """One line with nothing in it that a terminal would obey."""
    if _SUSPECT.search(text) is None:
        return text
    return _SUSPECT.sub("\ufffd", _JOINER.sub("", _BREAKS.sub(" ", text)))


def inert_json(document: bytes) -> bytes:
    """The same JSON, with the controls that JSON lets through escaped."""
    if not _RAW_IN_JSON.search(document.translate(None, _PLAIN).decode()):  # Quicker than a search of it all.
        return document
    return _RAW_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", document.decode()).encode()


def crash_report(error: BaseException) -> str:
    """Where it failed, without the message or any value, since those can hold log text."""
    from traceback import extract_tb

    frames = [
        f"  {frame.filename}:{frame.lineno} in {frame.name}" for frame in extract_tb(error.__traceback__)
    ]
    return "\n".join([f"ctxtop: internal error ({type(error).__name__}), at", *frames[-8:]])
