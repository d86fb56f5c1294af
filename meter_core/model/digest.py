"""A short stand-in for a text. Unlike `hash`, it is the same in every process."""

from xxhash import xxh3_64_intdigest


def digest(text: str) -> int:
    return xxh3_64_intdigest(text.encode("utf-8", "surrogatepass"))
