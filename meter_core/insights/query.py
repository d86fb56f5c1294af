"""A text to search for, and the excerpts in which it is found."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate, takewhile
from operator import eq

from msgspec import Struct

from ..model.secrets import masked

BEFORE, AFTER = 30, 100
LEAD = 130  # A secret is known by its start, which can be well before an excerpt's.
_SPACE = re.compile(r"\s+")


def _folded(text: str) -> str:
    return text.casefold().replace("\u2019", "'")


class Query:
    """Ignores case and the curl of an apostrophe, and takes any white space for any other."""

    def __init__(self, text: str) -> None:
        words = text.split()
        if not words:
            raise ValueError("the text to search for is empty")
        self.text = text
        self._longest = _folded(max(words, key=len))
        self._pattern = re.compile(r"\s+".join(re.escape(_folded(word)) for word in words))

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        folded = _folded(text)
        if self._longest not in folded:
            return
        if len(folded) == len(text):
            yield from map(re.Match.span, self._pattern.finditer(folded))
            return
        # Some letters fold to two, so places in the folded text have to be traced back.
        ends = list(accumulate(len(character.casefold()) for character in text))
        for found in self._pattern.finditer(folded):
            yield bisect_right(ends, found.start()), bisect_left(ends, found.end()) + 1

    def excerpts(self, text: str) -> tuple[int, tuple[Excerpt, ...]]:
        """The number of matches; and the first, middle and last, so that one is in what a prune cuts."""
        if not (spans := list(self.spans(text))):
            return 0, ()
        at = bisect_left(spans, (len(text) // 2, 0))
        middle = min(spans[max(0, at - 1) : at + 1], key=lambda span: abs(span[0] - len(text) // 2))
        return len(spans), tuple(
            Excerpt(start, text[max(0, start - LEAD) : end + AFTER + 1], end - start)
            for start, end in dict.fromkeys((spans[0], middle, spans[-1]))
        )


class Excerpt(Struct, frozen=True, gc=False):
    start: int  # Of the match, in its part's text.
    _around: str
    _length: int

    @property
    def pieces(self) -> tuple[str, str, str]:
        """What comes before the match, the match, and what follows; on one line, and with secrets masked."""
        text, start = self._around, self._at
        end, goes_on = start + self._length, len(text) > start + self._length + AFTER
        if (safe := masked(text)) != text:
            lead, spans = len(masked(text[:start])), Query(text[start:end]).spans(safe)
            text, (start, end) = safe, min(spans, key=lambda span: abs(span[0] - lead), default=(lead, lead))
        before, match, after = (
            _SPACE.sub(" ", piece) for piece in (text[:start], text[start:end], text[end:])
        )
        before = "…" + before[-BEFORE:] if len(before) > BEFORE or self.start > LEAD else before.lstrip()
        return before, match, after + "…" if goes_on else after.rstrip()

    def likeness(self, other: Excerpt) -> int:
        """For how many characters on either side of the match the two agree."""
        mine, theirs = ((one._around[: one._at][::-1], one._around[one._at :]) for one in (self, other))
        agreements = (map(eq, *two, strict=False) for two in zip(mine, theirs, strict=True))
        return sum(sum(takewhile(bool, side)) for side in agreements)

    @property
    def _at(self) -> int:
        return min(self.start, LEAD)

    def __str__(self) -> str:
        return "".join(self.pieces)
