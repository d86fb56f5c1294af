"""A reply as the provider streamed it, which is what the anchor prices."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from ...model.usage import Outcome
from ...sources.json import decode
from .records import Reason, Streamed, Usage

_MEMBERS = msgspec.json.Decoder(list[str])
_OUTCOMES: dict[str, Outcome] = {"error": "error", "aborted": "aborted", "max-tokens": "max-tokens"}


class Stream(Struct, gc=False):
    blocks: list[dict[str, Any]]
    usage: Usage | None
    finish: Reason | None
    first_token: int | None


def outcome(finish: Reason | None, otherwise: Outcome) -> Outcome:
    return _OUTCOMES.get(finish.kind, otherwise) if finish else otherwise


def members(run: Streamed) -> list[str]:
    return decode(bytes(run.args if run.type == "tool-call-chunks" else run.texts), _MEMBERS)


def assemble(stream: list[Streamed]) -> Stream:
    """For each index, the first whole block, or else its deltas joined."""
    blocks: dict[int, dict[str, Any]] = {}
    begun: set[int] = set()
    usage = finish = first_token = None
    for item in stream:
        chunk = item.chunk
        if chunk is None:
            begun.add(item.index)
            first_token = first_token or item.time0
        elif chunk.block is not None:
            blocks.setdefault(chunk.index, chunk.block)
        elif chunk.type == "usage":
            usage = chunk.usage
        elif chunk.type == "finish":
            finish = chunk.reason
        else:
            begun.add(chunk.index)
            first_token = first_token or item.time
    if not begun <= blocks.keys():
        blocks |= _joined(stream, begun - blocks.keys())
    kept = list(blocks.values())
    if finish is not None and finish.kind == "max-tokens":
        kept = [block for block in kept if block["type"] != "tool-call"]
    return Stream(kept, usage, finish, first_token)


def _joined(stream: list[Streamed], indexes: set[int]) -> dict[int, dict[str, Any]]:
    kinds: dict[int, str] = {}
    names: dict[int, str] = {}
    texts: dict[int, list[str]] = {index: [] for index in indexes}
    for item in stream:
        delta = item.chunk or item
        if delta.index not in indexes or delta.type in ("usage", "finish"):
            continue
        kind = item.chunk.block_type if item.chunk and delta.type == "block-start" else delta.type
        kinds.setdefault(delta.index, "tool-call" if kind.startswith("tool-call") else "text")
        names[delta.index] = delta.name or names.get(delta.index, "")
        texts[delta.index] += [item.chunk.text, item.chunk.arguments_delta] if item.chunk else members(item)
    joined = {index: "".join(texts[index]) for index in kinds}
    return {i: {"type": kinds[i], "name": names[i], "text": t, "arguments": t} for i, t in joined.items()}


class ChunkLog:
    """In formats 0 and 1 chunks are events of their own. This holds those of the latest step."""

    def __init__(self) -> None:
        self._turn = self._step = 0
        self._rows: dict[int, Streamed] = {}
        self._ends: dict[int, int] = {}  # The last seq of each packed run, by its first.

    def __len__(self) -> int:
        return len(self._rows)

    def clear(self) -> None:
        self._rows, self._ends = {}, {}

    def add(self, seq: int, item: Streamed) -> None:
        if item.step != self._step or item.turn != self._turn:
            self._turn, self._step = item.turn, item.step
            self.clear()
        self._rows[seq] = item

    def add_run(self, seq: int, count: int, run: Streamed) -> None:
        self.add(seq, run)
        self._ends[seq] = seq + count - 1

    def named(self, seqs: Iterable[int | tuple[int, int]]) -> list[Streamed]:
        """The chunks at these seqs and inclusive ranges of seqs."""
        starts: list[int] = []
        ends: list[int] = []
        for first, last in sorted((seq, seq) if isinstance(seq, int) else seq for seq in seqs):
            if ends and first <= ends[-1] + 1:
                ends[-1] = max(ends[-1], last)
            else:
                starts.append(first)
                ends.append(last)

        def covered(first: int, last: int) -> bool:
            at = bisect_right(starts, first)
            return at > 0 and last <= ends[at - 1]

        def end_of(seq: int) -> int:
            return seq if self._rows[seq].chunk else self._ends[seq]

        if self._rows and covered(min(self._rows), end_of(max(self._rows))):
            return list(self._rows.values())
        named = []
        for seq, item in self._rows.items():
            if covered(seq, end_of(seq)):
                named.append(item)
            elif end_of(seq) > seq:
                picked = [text for at, text in enumerate(members(item), seq) if covered(at, at)]
                if picked:
                    raw = Raw(msgspec.json.encode(picked))
                    named.append(replace(item, texts=raw, args=raw))
        return named
