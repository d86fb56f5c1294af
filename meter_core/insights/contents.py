"""What is filling the window: its parts in groups, which add up to the gauge."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from operator import attrgetter

from ..fold.gauge import Gauge
from ..fold.history import Attempt
from ..fold.nodes import Nodes
from ..model.items import Part, PartKind
from ..model.rows import Rows
from ..tokens.estimate import apportion
from .repeats import Repeats

_NAMES: dict[PartKind, str] = {
    "system": "system prompt",
    "schema": "tool schemas",
    "user": "your messages",
    "injected": "added by the client",
    "reply": "replies",
    "reasoning": "reasoning",
    "call": "tool calls",
    "result": "results",
    "attachment": "attachments",
    "summary": "summaries",
}
_INJECTED = {"memory": "memory files", "skill": "skills", "hook": "hooks", "file": "attached files"}
_SUPERSEDED = "superseded system prompts"
UNEXPLAINED = "counted, but not in the log"
OVER_THE_COUNT = "the agent's meter, over the count"
_sent_after = attrgetter("gauge.seq")


def largest_first(part: Part) -> tuple[int, int, int]:
    return -part.tokens, part.place.seq, part.position


class Group:
    def __init__(self, name: str, kind: PartKind | None, tokens: int = 0) -> None:
        self.name = name
        self.kind = kind  # None for what is counted but is not in the log.
        self.tokens = tokens
        self.estimated = tokens  # The tokens whose basis is only an estimate.
        self.parts: list[Part] = []  # Largest first.


class Contents:
    """Kept up to date by `show`, which sizes and sorts only the parts that have changed."""

    def __init__(self, fixed: bool = False) -> None:
        """With `fixed`, sizes are the fixed estimate, and add up to the breakdown."""
        self.tokens = 0
        self._fixed = fixed
        self._groups: dict[str, Group] = {}
        self._others: list[Group] = []
        self._repeats = Repeats()
        self._nodes: Nodes | None = None

    @property
    def groups(self) -> list[Group]:
        """Largest first, and then what makes up the difference to the gauge."""
        groups = sorted((*self._groups.values(), *self._others[:1]), key=lambda one: (-one.tokens, one.name))
        return [group for group in (*groups, *self._others[1:]) if group.tokens]

    def show(self, nodes: Nodes, gauge: Gauge) -> Contents:
        squeezed = gauge.tokens < gauge.sized.total and not self._fixed
        changes = None if squeezed or self._nodes is None else nodes.changes_since(self._nodes)
        if changes is None or any(part.kind == "system" for part in chain(*changes)):
            self._rebuild(_squeezed(nodes.parts(), gauge) if squeezed else nodes.parts(), gauge)
        else:
            for part in self._as_shown(changes[0]):
                parts = self._count(group_name(part), [part], -1).parts
                del parts[bisect_left(parts, largest_first(part), key=largest_first)]
            for part in self._as_shown(changes[1]):
                insort(self._count(group_name(part), [part], 1).parts, part, key=largest_first)
        self._nodes = None if squeezed else nodes
        self._others = [Group(unlogged_name(gauge), None, gauge.breakdown.unlogged_tokens or 0)]
        self.tokens = gauge.breakdown.total if self._fixed else gauge.tokens
        if not self._fixed:
            over = max(0, gauge.tokens - gauge.sized.total)
            rest = (
                self.tokens - over - sum([group.tokens for group in (*self._groups.values(), *self._others)])
            )
            self._others += [Group(UNEXPLAINED, None, rest), Group(OVER_THE_COUNT, None, over)]
        return self

    def repeats(self) -> list[tuple[str, int, int]]:
        """What is in the window more than once: label, count and tokens, largest first."""
        return [
            (parts[0].label, len(parts), sum([part.tokens for part in parts]))
            for parts in self._repeats.groups()
        ]

    def _as_shown(self, parts: list[Part]) -> list[Part]:
        return [part.sized(part.estimated_tokens, "estimated") for part in parts] if self._fixed else parts

    def _rebuild(self, parts: list[Part], gauge: Gauge) -> None:
        self._groups, self._repeats = {}, Repeats()
        parts = self._as_shown(parts)
        # Each tool's share of the list's estimate moves a little with the list.
        if self._fixed and gauge.header:
            parts = [*gauge.header.parts, *parts[len({part.digest for part in gauge.header.parts}) :]]
        superseded, named = _superseded(parts, gauge), defaultdict(list)
        for at, part in enumerate(parts):
            named[_SUPERSEDED if at in superseded else group_name(part)].append(part)
        for name, some in named.items():
            self._count(name, some, 1).parts = sorted(some, key=largest_first)

    def _count(self, name: str, parts: list[Part], times: int) -> Group:
        kind = "injected" if name == _SUPERSEDED else parts[0].kind
        group = self._groups.get(name) or self._groups.setdefault(name, Group(name, kind))
        group.tokens += times * sum([part.tokens for part in parts])
        group.estimated += times * sum([part.tokens for part in parts if part.basis == "estimated"])
        (self._repeats.add if times > 0 else self._repeats.remove)(parts)
        return group


def group_name(part: Part) -> str:
    origin = part.origin
    if part.kind == "result":
        return f"results: {part.name}"
    if origin and origin.kind == "mcp" and part.kind in ("schema", "injected"):
        return f"MCP {origin.name} tools" if part.kind == "schema" else f"MCP {origin.name}"
    if origin and part.kind == "injected":
        return _INJECTED.get(origin.kind, _NAMES["injected"])
    return _NAMES[part.kind]


def _superseded(parts: list[Part], gauge: Gauge) -> list[int]:
    """Of the system messages, only the last is the system prompt."""
    prompts = [at for at, part in enumerate(parts) if part.kind == "system"]
    return prompts[bool(gauge.header and gauge.header.system) : -1]


def _squeezed(parts: list[Part], gauge: Gauge) -> list[Part]:
    """An agent's own meter can be below the provider's count. Then every part gives way alike."""
    shown, superseded = gauge.composition, _superseded(parts, gauge)
    totals = {"system": shown.system_tokens or 0, "schema": shown.tools_tokens or 0, "": shown.message_tokens}
    kinds = [
        part.kind if part.kind in totals and at not in superseded else "" for at, part in enumerate(parts)
    ]
    shares = {}
    for kind, total in totals.items():
        weights = [part.tokens for part, one in zip(parts, kinds, strict=True) if one == kind]
        shares[kind] = iter(apportion(total, [*weights, 0 if kind else gauge.sized.unexplained]))
    return [part.sized(next(shares[kind]), "estimated") for part, kind in zip(parts, kinds, strict=True)]


class Carried:
    """How many requests have carried a part, up to the one that was sent after `seq`."""

    def __init__(self, attempts: Sequence[Attempt], seq: int) -> None:
        self._attempts = attempts if isinstance(attempts, Rows) else Rows((), tuple(attempts))
        self._so_far = self._attempts.bisect(seq + 1, _sent_after)

    def __call__(self, part: Part) -> int:
        return max(0, self._so_far - self._attempts.bisect(part.place.seq, _sent_after))


def unlogged_name(gauge: Gauge) -> str:
    parts = gauge.breakdown
    lacking = [
        name
        for name, part in (("system", parts.system_tokens), ("tools", parts.tools_tokens))
        if part is None
    ]
    return " + ".join(lacking) + ", not logged"
