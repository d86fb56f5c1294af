"""Log text stays text. Everything bound for a terminal passes through `clean`."""

import re
from functools import lru_cache

from meter_core import masked

# These are compiled when first used, which most commands never come to.
_CONTROLS = "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
# Terminals disagree on how wide these make the characters around them.
_JOINERS = "[\u00ad\u200b-\u200d\u2060\ufe0e\ufe0f\ufeff]"
_BREAKS = "[\t\n\v\f\r\x85\u2028\u2029]+"
_RAW_IN_JSON = "[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]"
_PLAIN = bytes(range(0x7F))


@lru_cache(maxsize=2048)
def clean(text: str) -> str:
    """Inert, and with what looks like a credential masked."""
    return masked(inert(text))


def inert(text: str) -> str:
    """One line with nothing in it that a terminal would obey."""
    if text.isascii() and text.isprintable():
        return text
    return re.sub(_CONTROLS, "\ufffd", re.sub(_JOINERS, "", re.sub(_BREAKS, " ", text)))


def inert_json(document: bytes) -> bytes:
    """The same JSON, with the controls that JSON lets through escaped."""
    others = document.translate(None, _PLAIN).decode()  # Far quicker to search than the whole.
    if not (others and re.search(_RAW_IN_JSON, others)):
        return document
    return re.sub(_RAW_IN_JSON, lambda found: f"\\u{ord(found[0]):04x}", document.decode()).encode()


def crash_report(error: BaseException) -> str:
    """Where it failed, without the message or any value, since those can hold log text."""
    from traceback import extract_tb

    frames = [
        f"  {frame.filename}:{frame.lineno} in {frame.name}" for frame in extract_tb(error.__traceback__)
    ]
    return "\n".join([f"ctxtop: internal error ({type(error).__name__}), at", *frames[-8:]])
