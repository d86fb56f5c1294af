"""The tree of records. The context is the path from the last record to its root."""

from msgspec import UNSET, Struct

from ...model.items import Header
from .records import Bare


class Link(Struct, gc=False):
    seq: int
    parent: int  # Its seq. A number, since a chain of objects is too deep to pickle.
    header: Header  # As it stood after this record.
    role: str  # Of a message; empty for other records.
    call: str | None = None  # The one that a tool's result answers.


START = -1
_OUTLIVES_SUMMARIES = ("user", "assistant", "toolResult", "bashExecution", "custom", "branch_summary")


class Tree:
    def __init__(self) -> None:
        self._links = {START: Link(START, START, Header(), "")}
        self._seqs: dict[str | None, int] = {}
        self._edits: dict[int, list[int]] = {}  # From a target's seq, on any branch.
        self._tip = START

    def get(self, id: str | None) -> Link | None:
        return self._links[self._seqs[id]] if id in self._seqs else None

    def branch(self, record: Bare) -> Link | None:
        """Where a record goes back to, if it leaves the current branch. A parent that was lost is the tip."""
        parent = record.parent_id
        seq = self._tip if parent is UNSET else START if parent is None else self._seqs.get(parent, self._tip)
        if seq == self._tip:
            return None
        self._tip = seq
        return self._links[seq]

    def add(self, id: str | None, seq: int, header: Header, role: str, call: str | None) -> None:
        self._links[seq] = Link(seq, self._tip, header, role, call)
        self._tip = seq
        if id is not None:
            self._seqs[id] = seq

    def edit(self, target: Link, seq: int) -> list[int]:
        """The seqs of all the nodes that have stood for the target so far."""
        earlier = self._forms(target.seq)
        self._edits.setdefault(target.seq, []).append(seq)
        return earlier

    def kept(self, first: int) -> frozenset[int]:
        """The nodes that a compaction keeps: those of the path from that seq on."""
        seqs, link = [], self._links[self._tip]
        while link.seq >= first:
            if link.role in _OUTLIVES_SUMMARIES:
                seqs += self._forms(link.seq)
            link = self._links[link.parent]
        return frozenset(seqs)

    def _forms(self, seq: int) -> list[int]:
        return [seq, *self._edits.get(seq, ())]
