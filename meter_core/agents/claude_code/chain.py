"""The tree of records, as far as it tells of rewinds.

Parallel tool results and late error records also point back, and leave the context as it is.
So only a record that hangs under another prompt, command or summary than the current one
is a rewind.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from operator import itemgetter

from .records import Compaction

START = -1


class Chain:
    def __init__(self) -> None:
        self.seqs: dict[str, int] = {}  # Of each record, by its uuid.
        self._uuids: list[str] = []  # In the order of their seqs.
        self._prompt = START
        self._prompts = [(START, START)]  # From which seq on records are under which prompt.
        self._kept: Iterable[str] = ()
        self._moved: dict[str, int] = {}  # What a compaction kept, and the seq of its summary.

    def rewind(self, parent: str | None) -> int | None:
        """The seq to go back to, if a record with this parent leaves the current branch."""
        seq = START if parent is None else self._moved.get(parent) or self.seqs.get(parent)
        if seq is None:
            return None
        since, prompt = self._prompts[-1]
        if seq < since:
            prompt = self._prompts[bisect_right(self._prompts, seq, key=itemgetter(0)) - 1][1]
        if prompt == self._prompt:
            return None
        self._prompt = prompt
        return seq

    def add(self, uuid: str | None, seq: int, is_prompt: bool = False) -> None:
        if is_prompt:
            self._prompt = seq
        if self._prompt != self._prompts[-1][1]:
            self._prompts.append((seq, self._prompt))
        if uuid is not None and uuid not in self.seqs:
            self._uuids.append(uuid)
            self.seqs[uuid] = seq

    def compact(self, about: Compaction) -> frozenset[int]:
        """The seqs of the nodes that a compaction keeps."""
        seqs, segment = self.seqs, about.preserved_segment
        self._kept = ()
        if about.preserved_messages:
            self._kept = [uuid for uuid in about.preserved_messages.uuids if uuid in seqs]
        elif segment and segment.head_uuid in seqs and segment.tail_uuid in seqs:
            first, last = (
                bisect_left(self._uuids, seqs[end], key=seqs.__getitem__)
                for end in (segment.head_uuid, segment.tail_uuid)
            )
            self._kept = self._uuids[first : last + 1]
        return frozenset([seqs[uuid] for uuid in self._kept])

    def summarised(self, summary: str | None, seq: int) -> None:
        """The kept records now follow the summary, so pointing at one does not undo the compaction."""
        self.add(summary, seq, is_prompt=True)
        self._moved |= dict.fromkeys(self._kept, seq)
        self._kept = ()
