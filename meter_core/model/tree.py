"""Sessions form trees: each delegated one hangs under its parent."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence

type Link = tuple[str | None, str | None]  # A session's name, and that of the one that it works for.


def walk[T: Hashable](top: T, children: Mapping[T, Sequence[T]], seen: set[T]) -> Iterator[tuple[T, int]]:
    """Each with its depth, before its own children. Logs can point in a circle, so none comes twice."""
    waiting = [(top, 0)]
    while waiting:
        one, depth = waiting.pop()
        if one not in seen:
            seen.add(one)
            yield one, depth
            waiting += [(child, depth + 1) for child in reversed(children.get(one, ()))]


def in_families(links: Sequence[Link]) -> Iterator[tuple[int, int]]:
    """Each one's index and depth, with children under their parents. A family stands where its first does."""
    wanted = {parent for _, parent in links if parent}
    index = {name: at for at, (name, _) in enumerate(links) if name in wanted}
    parents = {at: index[parent] for at, (_, parent) in enumerate(links) if parent in index}
    children = defaultdict[int, list[int]](list)
    for at, above in parents.items():
        children[above].append(at)
    placed: set[int] = set()
    for at in range(len(links)):
        if at not in parents and at not in children:  # Thousands of these would only fill `placed`.
            yield at, 0
            continue
        line = {at}
        while at in parents and parents[at] not in line:
            line.add(at := parents[at])
        yield from walk(at, children, placed)
