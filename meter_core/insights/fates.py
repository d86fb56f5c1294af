"""What became of the parts in which a text was found."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Container, Hashable, Sequence
from operator import attrgetter
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ..fold.nodes import Exit, Nodes, Slot
from ..model.items import Part
from .query import Excerpt

type LeftBy = Literal["summary", "prune", "rewind"]
_LEFT_BY: dict[Exit | None, LeftBy] = {
    "summary": "summary",
    "prune": "prune",
    "reasoning": "prune",
    "rewind": "rewind",
}


class Found(Struct, frozen=True):
    """A part whose text matches, as the log has it."""

    part: Part
    matches: int
    excerpts: tuple[Excerpt, ...]  # Of a few matches, spread through it.


class Hit(Struct, frozen=True):
    part: Part
    excerpt: Excerpt
    matches: int
    came: int  # The seq after which it was in the window.
    went: int | None  # The seq that took it out.
    exit: Exit | None
    in_summary: bool | None = None  # Whether the summary that dropped it has the text, if known.

    @property
    def in_window(self) -> bool:
        return self.went is None

    @property
    def left_by(self) -> LeftBy | None:
        return _LEFT_BY.get(self.exit)


class Fates:
    """Knows each part's stays in the window. Shown a later snapshot, it adds only what is new."""

    def __init__(self) -> None:
        self._stays: dict[Hashable, list[Slot]] = defaultdict(list)
        self._summaries: list[tuple[int, Part]] = []
        self._now = -2

    def show(self, nodes: Nodes) -> Fates:
        head, messages = nodes.pasts
        for slot in head.came_after(self._now):
            self._stays["head", slot.node.parts[0].digest].append(slot)
        for slot in messages.came_after(self._now):
            self._stays[slot.node.seq].append(slot)
            self._summaries += [(slot.came, part) for part in slot.node.parts if part.kind == "summary"]
        self._now = messages.now
        return self

    def hits(self, found: Sequence[Found]) -> list[Hit]:
        """In the order that they came. A text that lives on in a later form of its part is one hit."""
        matching = {one.part.digest for one in found}
        hits: list[Hit | None] = []
        leaving: dict[Hashable, tuple[int, Found]] = {}  # By when each left, and what can take its place.
        for one in found:
            if not (stays := self._stays_of(one.part)):
                continue  # It was logged, but never sent.
            hit, first, last = self._hit(one, stays, matching), stays[0], stays[-1]
            for key in ((first.came, one.part.kind, first.order), (first.came, one.part.digest)):
                at, earlier = leaving.pop(key, (0, None))
                if earlier and (old := hits[at]):
                    lost = min(earlier.excerpts, key=lambda excerpt: max(map(excerpt.likeness, one.excerpts)))
                    cut = earlier.matches - one.matches
                    hits[at] = replace(old, excerpt=lost, matches=cut) if cut > 0 else None
                    hit = replace(hit, came=old.came)
            if hit.went is not None:
                leaving[hit.went, one.part.digest] = (len(hits), one)
                if hit.exit in ("prune", "replaced"):
                    leaving[hit.went, one.part.kind, last.order] = (len(hits), one)
            hits.append(hit)
        return sorted(filter(None, hits), key=attrgetter("came"))

    def _stays_of(self, part: Part) -> list[Slot]:
        in_head = self._stays.get(("head", part.digest)) if part.kind in ("system", "schema") else None
        stays = self._stays.get(part.place.seq, ())
        return (
            [slot for slot in stays if any(one.digest == part.digest for one in slot.node.parts)]
            or in_head
            or []
        )

    def _hit(self, one: Found, stays: list[Slot], matching: Container[int]) -> Hit:
        last = stays[-1]
        size = next(size for size in last.sizes if size.part.digest == one.part.digest).at(self._now)
        hit = Hit(
            one.part.sized(size.tokens, size.basis), one.excerpts[0], one.matches, stays[0].came, None, None
        )
        if last.went > self._now:
            return hit
        at = bisect_left(self._summaries, last.went, key=lambda summary: summary[0])
        summary = self._summaries[at][1] if last.left_by == "summary" and at < len(self._summaries) else None
        mentioned = summary.digest in matching if summary and not summary.hidden else None
        return replace(hit, went=last.went, exit=last.left_by, in_summary=mentioned)
