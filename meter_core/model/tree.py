"""Sessions form trees: each delegated one hangs under its parent."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def walk(top: T, children: Mapping[T, Sequence[T]], seen: set[T]) -> Iterator[tuple[T, int]]:
    """Each with its depth, before its own children. Logs can point in a circle, so none comes twice."""
    waiting = [(top, 0)]
    while waiting:
        one, depth = waiting.pop()
        if one not in seen:
            seen.add(one)
            yield one, depth
            waiting += [(child, depth + 1) for child in reversed(children.get(one, ()))]
