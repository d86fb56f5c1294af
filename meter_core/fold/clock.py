"""Where in the log the fold is."""

from msgspec import Struct


class Clock(Struct):
    seq: int = -1
    now: int = -1  # The seq, except that it still ascends where damage made seqs go back.
    time: int | None = None
    last_seq: int = -1  # Of the last record before this one that changed anything.
    last_time: int | None = None
