"""Values as people type them on a command line."""

import re
from argparse import ArgumentTypeError

_NUMBER = r"(\d{1,15}(?:\.\d{1,9})?)"


def tokens(text: str) -> int:
    found = re.fullmatch(_NUMBER + "([km]?)", re.sub(r"[,_](?=\d{3})", "", text).lower())
    value = round(float(found[1]) * {"": 1, "k": 10**3, "m": 10**6}[found[2]], 6) if found else 0
    if value < 1 or value % 1:
        raise ArgumentTypeError(f"{text!r} is not a positive number of tokens, such as 200000, 200k or 1M")
    return int(value)


def percentage(text: str) -> float:
    if not (found := re.fullmatch(_NUMBER + "%?", text)):
        raise ArgumentTypeError(f"{text!r} is not a percentage, such as 80")
    return float(found[1])


def mark(text: str) -> int | float:
    """Tokens, or a share of the window."""
    if not text.endswith("%"):
        return tokens(text)
    if not 0 < (share := percentage(text) / 100) <= 1:
        raise ArgumentTypeError(f"{text!r} is not above 0% and up to 100%")
    return share


def count(text: str) -> int:
    if not re.fullmatch(r"\d{1,18}", text):
        raise ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def amount(text: str) -> str:
    if not (found := re.fullmatch(r"\$?" + _NUMBER, text)):
        raise ArgumentTypeError(f"{text!r} is not an amount of dollars, such as 2.50")
    return found[1]


def alert(text: str) -> dict[str, object]:
    """One condition, under its name in the settings."""
    name, _, value = text.partition("=")
    if text in ("compacted", "finished", "failed"):
        return {text: True}
    if name == "within":
        return {name: tokens(value)}
    if name == "silent" and (found := re.fullmatch(r"([1-9]\d{0,6})([smh]?)", value)):
        return {name: int(found[1]) * {"m": 60, "h": 3600}.get(found[2], 1)}
    if text[:1].isdigit():
        return {"occupancy": percentage(text)}
    raise ArgumentTypeError(
        f"{text!r} is none of: a percentage, within=20k, compacted, finished, failed, silent=2m"
    )


def words(text: str) -> str:
    if not text.strip():
        raise ArgumentTypeError("it is empty")
    return text
