"""The tree of records, as far as it tells of rewinds.

Parallel tool results and late error records also point back, and leave the context as it is.
So only a record that hangs under another prompt, command or summary than the current one
is a rewind.
"""

from bisect import bisect_left
from collections.abc import Iterable

from .records import Compaction

START = -1


# A record's seq, that of the prompt that it is under, and that of its own node. After a compaction that kept
# it, the first moves on but the last does not. There is one for each record, and tuples are quick to store.
Link = tuple[int, int, int]


class Chain:
    def __init__(self) -> None:
        self.links: dict[str, Link] = {}
        self._uuids: list[str] = []  # In the order of their nodes.
        self._prompt = START
        self._kept: Iterable[str] = ()

    def rewind(self, parent: str | None) -> int | None:
        """The seq to go back to, if a record with this parent leaves the current branch."""
        unknown = (START, self._prompt, START)
        seq, prompt, _ = (START, START, START) if parent is None else self.links.get(parent, unknown)
        if prompt == self._prompt:
            return None
        self._prompt = prompt
        return seq

    def add(self, uuid: str | None, seq: int, is_prompt: bool = False) -> None:
        if is_prompt:
            self._prompt = seq
        if uuid is not None and uuid not in self.links:
            self._uuids.append(uuid)
            self.links[uuid] = (seq, self._prompt, seq)

    def compact(self, about: Compaction) -> frozenset[int]:
        """The seqs of the nodes that a compaction keeps."""
        links, segment = self.links, about.preserved_segment
        self._kept = ()
        if about.preserved_messages:
            self._kept = [uuid for uuid in about.preserved_messages.uuids if uuid in links]
        elif segment and segment.head_uuid in links and segment.tail_uuid in links:
            first, last = (
                bisect_left(self._uuids, self._node(end), key=self._node)
                for end in (segment.head_uuid, segment.tail_uuid)
            )
            self._kept = self._uuids[first : last + 1]
        return frozenset(map(self._node, self._kept))

    def summarised(self, summary: str | None, seq: int) -> None:
        """The kept records now follow the summary, so pointing at one does not undo the compaction."""
        self.add(summary, seq, is_prompt=True)
        for uuid in self._kept:
            self.links[uuid] = (seq, self._prompt, self._node(uuid))
        self._kept = ()

    def _node(self, uuid: str) -> int:
        return self.links[uuid][2]
