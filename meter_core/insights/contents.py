"""What is filling the window: its parts in groups, which add up to the breakdown."""

from bisect import bisect_left, bisect_right, insort
from collections import Counter
from collections.abc import Iterable, Sequence
from operator import attrgetter

from ..fold.history import Attempt, Gauge
from ..fold.nodes import Nodes
from ..model.items import Part, PartKind, same_header

_NAMES: dict[PartKind, str] = {
    "system": "system prompt",
    "schema": "tool schemas",
    "user": "user text",
    "injected": "injected",
    "reply": "replies",
    "reasoning": "reasoning",
    "call": "tool calls",
    "result": "results",
    "attachment": "attachments",
    "summary": "summaries",
}
_sent_after = attrgetter("gauge.seq")


def largest_first(part: Part) -> tuple[int, int]:
    return -part.tokens, part.place.seq


class Group:
    def __init__(self, name: str, kind: PartKind | None) -> None:
        self.name = name
        self.kind = kind  # None for what the provider counted but the log lacks.
        self.tokens = 0
        self.parts: list[Part] = []  # Largest first.


class Contents:
    """Kept up to date by `show`, whose work is only the new nodes unless the surface was cut."""

    def __init__(self) -> None:
        self.tokens = 0
        self._groups: dict[str, Group] = {}
        self._results: Counter[str] = Counter()
        self._result_tokens: Counter[str] = Counter()
        self._repeated: set[str] = set()
        self._nodes: Nodes | None = None
        self._gauge: Gauge | None = None

    @property
    def groups(self) -> list[Group]:
        """Largest first."""
        return sorted((group for group in self._groups.values() if group.tokens), key=lambda g: -g.tokens)

    def show(self, nodes: Nodes, gauge: Gauge) -> "Contents":
        old = self._gauge
        added = nodes.added_since(self._nodes) if self._nodes is not None else None
        if (
            added is None
            or old is None
            or not same_header(old.header, gauge.header)
            or any(n.is_system for n in added)
        ):
            self._rebuild(nodes, gauge)
        else:
            for part in (part for node in added for part in node.parts):
                insort(self._count(part).parts, part, key=largest_first)
        self._nodes, self._gauge, self.tokens = nodes, gauge, gauge.breakdown.total
        self._groups[""] = unlogged = Group(unlogged_name(gauge), None)
        unlogged.tokens = gauge.breakdown.unlogged_tokens or 0
        return self

    def copies(self, part: Part) -> int:
        """How many results of the same call are in the window."""
        return self._results[part.label] if part.kind == "result" else 1

    def repeats(self) -> list[tuple[str, int, int]]:
        """The calls with several results in the window: label, count and tokens, largest first."""
        found = [(label, self._results[label], self._result_tokens[label]) for label in self._repeated]
        return sorted(found, key=lambda one: (-one[2], one[0]))

    def _rebuild(self, nodes: Nodes, gauge: Gauge) -> None:
        self._groups, self._results, self._result_tokens, self._repeated = {}, Counter(), Counter(), set()
        header = gauge.header
        parts: Iterable[Part] = [*filter(None, [header.system]), *(header.tools or ())] if header else ()
        for part in (*parts, *[part for node in nodes for part in node.parts]):
            self._count(part).parts.append(part)
        prompts = self._groups.get(_NAMES["system"])
        if prompts and len(prompts.parts) > 1:  # Only the last is the system prompt; the rest are messages.
            old = self._groups["superseded"] = Group("superseded system prompts", "injected")
            old.parts, prompts.parts = prompts.parts[:-1], prompts.parts[-1:]
            old.tokens, prompts.tokens = prompts.tokens - prompts.parts[0].tokens, prompts.parts[0].tokens
        for group in self._groups.values():
            group.parts.sort(key=largest_first)

    def _count(self, part: Part) -> Group:
        name = _NAMES[part.kind]
        if part.kind == "result" or part.kind == "injected":
            name = f"{name}: {part.name}"
        if part.kind == "result" and part.label != part.name:
            self._results[part.label] += 1
            self._result_tokens[part.label] += part.tokens
            if self._results[part.label] > 1:
                self._repeated.add(part.label)
        group = self._groups.get(name) or self._groups.setdefault(name, Group(name, part.kind))
        group.tokens += part.tokens
        return group


def unlogged_name(gauge: Gauge) -> str:
    parts = gauge.breakdown
    lacking = [
        name
        for name, part in (("system", parts.system_tokens), ("tools", parts.tools_tokens))
        if part is None
    ]
    return " + ".join(lacking) + ", not logged"


class Carried:
    """How many requests have carried a part, up to the one that was sent after `seq`."""

    def __init__(self, attempts: Sequence[Attempt], seq: int) -> None:
        self._attempts = attempts
        self._so_far = bisect_right(attempts, seq, key=_sent_after)

    def __call__(self, part: Part) -> int:
        return max(0, self._so_far - bisect_left(self._attempts, part.place.seq, key=_sent_after))
