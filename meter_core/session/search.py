"""Searches all the text that a session ever held, in one pass over its log. Only excerpts are kept."""

import os
from operator import attrgetter
from typing import Unpack

from ..insights.fates import Fates, Found, Hit
from ..insights.query import Query
from ..model.identity import Source
from ..options import OptionNames
from ..tokens.parts import Parts
from ..tokens.readable import readable
from .session import Session, read_once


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
    def found(self) -> list[Found]:
        return self._finder.found

    def refresh(self) -> list[Hit]:
        self.session.refresh()
        return self.hits()

    def hits(self) -> list[Hit]:
        """In what has been read."""
        return self._finder.fates.show(self.session.snapshot().nodes).hits(self.found)


class _Finder:
    def __init__(self, query: Query) -> None:
        self._query = query
        self.start_over()

    def start_over(self) -> None:
        self.found: list[Found] = []
        self.fates = Fates()
        self._in_headers: set[int] = set()  # The same tools are logged again and again.

    def look(self, parts: Parts) -> None:
        new = {
            part.digest: part for part in reversed(parts.header_parts) if part.digest not in self._in_headers
        }
        self._in_headers.update(new)
        for part in sorted([*new.values(), *parts.parts], key=attrgetter("position")):
            matches, excerpts = self._query.excerpts(readable(part, parts.texts[part.position]))
            if matches:
                self.found.append(Found(part, matches, excerpts))


def search(text: str, log: str | os.PathLike[str] | Source, **options: Unpack[OptionNames]) -> list[Hit]:
    found = Search(text, log, **options)
    read_once(found.session)
    return found.hits()
