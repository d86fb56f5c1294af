"""A short stand-in for some bytes. Unlike `hash`, it is the same in every process."""

from xxhash import xxh3_64_intdigest

digest = xxh3_64_intdigest
