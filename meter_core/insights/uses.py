"""How often each tool, server and skill was used. A child is offered its parent's, so its calls count too."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from ..fold.snapshot import Snapshot
from ..model.items import Part
from .carrying import ITEMS_TO_A_STEP
from .sources import SourceKey

_SKILL_FILE = re.compile(r"([\w:.-]+)[/\\]SKILL\.md")


class Uses:
    def __init__(self) -> None:
        self.whole = True  # False if a child's calls are not to be had.
        self._counts = Counter[SourceKey]()
        self._seen: dict[str | None, int] = {}  # How far each session has been counted.

    def __getitem__(self, key: SourceKey) -> int:
        return self._counts[key]

    def count(self, snapshot: Snapshot, children: Iterable[Snapshot]) -> Iterator[None]:
        """Adds what is new since the last call, in short steps."""
        yield from self._count(snapshot, -2)
        for child in children:
            # What it had before its first request is a copy of its parent's.
            if first := next((row for row in child.attempts if not row.inherited), None):
                yield from self._count(child, first.gauge.seq)
        self.whole = not snapshot.billed.delegations and self._seen.keys() >= set(snapshot.billed.spawned)

    def _count(self, member: Snapshot, start: int) -> Iterator[None]:
        messages, id = member.nodes.pasts[1], member.session.id
        for number, slot in enumerate(messages.came_after(self._seen.get(id, start)), 1):
            if not number % ITEMS_TO_A_STEP:
                yield
            if slot.came == slot.order:  # It is new, and not brought back.
                self._counts.update(use for part in slot.node.parts for use in _uses_of(part))
        self._seen[id] = messages.now


def _uses_of(part: Part) -> list[SourceKey]:
    """The tool, server or skill that a part shows to be in use."""
    origin = part.origin
    if part.kind == "user" and part.label.startswith("/"):
        return [("skill", part.label[1:].partition(" ")[0])]
    if part.kind != "call" or origin is None:
        return []
    uses = [("tool", part.name.rpartition(".")[2])]
    if origin.kind in ("mcp", "skill"):
        uses.append((origin.kind, origin.name))
    elif found := _SKILL_FILE.search(origin.name):
        uses.append(("skill", found[1]))
    return uses
