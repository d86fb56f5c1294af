"""Repeats: the same call with the same arguments, or the same text twice."""

from collections import defaultdict
from collections.abc import Iterator

from ..model.items import Part

LEAST_TEXT = 50  # Tokens. Shorter texts recur by nature: "ok", "The file has been updated".
REPEATABLE = ("result", "user", "injected")
type Key = tuple[str, int]


class Repeats:
    def __init__(self) -> None:
        self._parts: dict[Key, dict[tuple[int, int], Part]] = defaultdict(dict)
        self._repeated: set[Key] = set()

    def add(self, parts: list[Part]) -> None:
        for key, part in _keyed(parts):
            same = self._parts[key]
            same[part.place.seq, part.position] = part
            if len(same) > 1:
                self._repeated.add(key)

    def remove(self, parts: list[Part]) -> None:
        for key, part in _keyed(parts):
            del self._parts[key][part.place.seq, part.position]
            if len(self._parts[key]) < 2:
                self._repeated.discard(key)

    def groups(self) -> list[list[Part]]:
        """Each part is in one at most. Largest first."""
        groups, seen = [], set[tuple[int, int]]()
        for key in sorted(self._repeated):  # Calls come before texts.
            same = self._parts[key]
            if len(parts := [part for at, part in sorted(same.items()) if at not in seen]) > 1:
                groups.append(parts)
                seen.update(same)
        return sorted(groups, key=lambda parts: (-sum([part.tokens for part in parts]), parts[0].label))


def can_repeat(part: Part) -> bool:
    return part.kind in REPEATABLE and part.estimated_tokens - part.visual >= LEAST_TEXT


def _keyed(parts: list[Part]) -> Iterator[tuple[Key, Part]]:
    for part in parts:
        if part.kind == "result" and part.origin and part.origin.call:
            yield ("call", part.origin.call), part
        if can_repeat(part):
            yield ("text", part.digest), part
