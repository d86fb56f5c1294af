"""Searches all the text that a session ever held, in one pass over its log. Only excerpts are kept."""

import os
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate
from math import ceil
from typing import Unpack

from ..fold.snapshot import Snapshot
from ..insights.fates import Excerpt, Fates, Found, Hit
from ..model.identity import Source
from ..model.secrets import masked
from ..options import OptionNames
from ..tokens.parts import Parts
from ..tokens.readable import readable
from .session import Session, read_once

EXCERPTS = 5
BEFORE, AFTER = 30, 120
MASKED_AROUND = 400  # A secret is known by its start, which can be well before an excerpt's.


class Query:
    """Ignores case, and takes any white space for any other."""

    def __init__(self, text: str) -> None:
        words = text.split()
        if not words:
            raise ValueError("the text to search for is empty")
        self.text = text
        self._longest = max(words, key=len).casefold()
        self._folded = re.compile(r"\s+".join(re.escape(word.casefold()) for word in words))

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        folded = text.casefold()
        if self._longest not in folded:
            return
        if len(folded) == len(text):
            yield from (found.span() for found in self._folded.finditer(folded))
            return
        # Some letters fold to two, so places in the folded text have to be traced back.
        ends = list(accumulate(len(character.casefold()) for character in text))
        for found in self._folded.finditer(folded):
            yield bisect_right(ends, found.start()), bisect_left(ends, found.end()) + 1

    def excerpt(self, text: str, start: int, end: int) -> Excerpt:
        first = max(0, start - MASKED_AROUND)
        around = masked(text[first : end + MASKED_AROUND])
        lead = len(masked(text[first:start]))
        start, end = min(self.spans(around), key=lambda span: abs(span[0] - lead), default=(lead, lead))
        before, match, after = (
            re.sub(r"\s+", " ", piece) for piece in (around[:start], around[start:end], around[end:])
        )
        return Excerpt(
            "…" + before[-BEFORE:] if len(before) > BEFORE else before.lstrip(),
            match,
            after[:AFTER] + "…" if len(after) > AFTER else after.rstrip(),
        )


class Search:
    """Like a `Session`, it reads only what is new at each `refresh`. Use it from one thread."""

    def __init__(
        self, text: str, log: str | os.PathLike[str] | Source, **options: Unpack[OptionNames]
    ) -> None:
        self._finder = _Finder(Query(text))
        self.session = Session(log, **options)
        self.session.hooks.on_texts = self._finder.look
        self.session.hooks.on_start = self._finder.start_over

    @property
    def found(self) -> int:
        return len(self._finder.found)

    def refresh(self) -> list[Hit]:
        return self.hits(self.session.refresh())

    def hits(self, snapshot: Snapshot) -> list[Hit]:
        """What has been found so far, with its fate in a snapshot of the same session."""
        self._finder.fates.show(snapshot.nodes)
        return self._finder.fates.hits(self._finder.found)


class _Finder:
    def __init__(self, query: Query) -> None:
        self._query = query
        self.start_over()

    def start_over(self) -> None:
        self.found: list[Found] = []
        self.fates = Fates()
        self._in_headers: set[int] = set()  # The same tools are logged again and again.

    def look(self, parts: Parts) -> None:
        for part, logged in zip(parts.made, parts.texts, strict=True):
            if part.kind in ("schema", "system") and part not in parts.parts:
                if part.digest in self._in_headers:
                    continue
                self._in_headers.add(part.digest)
            text = readable(part, logged)
            if spans := list(self._query.spans(text)):
                picked = spans[:: ceil(len(spans) / EXCERPTS)]
                self.found.append(
                    Found(part, len(spans), tuple(self._query.excerpt(text, *span) for span in picked))
                )


def search(text: str, log: str | os.PathLike[str] | Source, **options: Unpack[OptionNames]) -> list[Hit]:
    found = Search(text, log, **options)
    return found.hits(read_once(found.session))
