"""Notices when messages that were read for good have changed after all, as in a rewind or a prune.

The sum of their marks is kept for each block of them. Every look checks the newest blocks, and the
others are checked a few at a time once writes have paused, so its work is the same at any length.
A checkpoint is held to more: the digest of every byte.
"""

from collections.abc import Callable
from itertools import pairwise, starmap

from msgspec import Struct

from ...sources.records import RewrittenError
from .tables import START, Key, Row, Tables

BLOCK = 32
NEWEST = 2
AT_A_TIME = 16


class _Block(Struct):
    after: Key
    last: Key
    marks: int = 0
    count: int = 0


class Settled:
    def __init__(self) -> None:
        self._blocks: list[_Block] = []
        self._digests = 0
        self._next = 0  # Counts back from the newest, and goes round.
        self.unchecked = 0  # Blocks that have not been checked since the last write.

    @property
    def last(self) -> Key:
        return self._blocks[-1].last if self._blocks else START

    @property
    def count(self) -> int:
        return BLOCK * (len(self._blocks) - 1) + self._blocks[-1].count if self._blocks else 0

    def add(self, row: Row, digest: int) -> None:
        self._digests += digest
        if not self._blocks or self._blocks[-1].count == BLOCK:
            self._blocks.append(_Block(self.last, self.last))
        block = self._blocks[-1]
        block.last, block.marks, block.count = row.key, block.marks + row.mark, block.count + 1

    def holds(self, digests: Callable[[Key, Key], int]) -> bool:
        """It asks for a few blocks at a time, so that no transaction is long."""
        ends = [*(block.after for block in self._blocks[::AT_A_TIME]), self.last]
        return sum(starmap(digests, pairwise(ends))) == self._digests

    def doubt(self) -> None:
        self.unchecked = max(0, len(self._blocks) - NEWEST)

    def check_newest(self, tables: Tables) -> None:
        _check(self._blocks[-NEWEST:], tables)

    def check_older(self, tables: Tables) -> None:
        """A prune reaches back only so far, so the next newest are always among those checked."""
        older = self._blocks[:-NEWEST][::-1]
        start = self._next if self._next < len(older) else 0
        _check([*older[: min(start, AT_A_TIME)], *older[start : start + AT_A_TIME]], tables)
        self._next, self.unchecked = (
            start + AT_A_TIME,
            max(0, self.unchecked - len(older[start : start + AT_A_TIME])),
        )


def _check(blocks: list[_Block], tables: Tables) -> None:
    if any(tables.marks(block.after, block.last) != block.marks for block in blocks):
        raise RewrittenError
