"""A feeder, with its reader and its fold, as bytes and back. The chunks of history are stored packed."""

import struct
from collections.abc import Iterator
from itertools import chain
from types import MappingProxyType
from typing import Any

from ..model.pickling import Loader, Piece, given, pickled
from ..model.rows import Chunk
from ..model.rules import Rules
from .feeder import Feeder
from .pipeline import Hooks, Pipeline
from .tally import rules_for

_SIZE = struct.Struct("<Q")


def freeze(feeder: Feeder) -> Iterator[Piece]:
    """The feeder is free to go on at once. Chunks cannot change, so they wait until they are asked for."""
    chunks: list[Chunk[Any]] = []

    def apart(chunk: Chunk[Any]) -> tuple[Any, ...]:
        chunks.append(chunk)
        return given, (len(chunks), chunk.at_hand)

    reducers = {
        Chunk: apart,
        Rules: lambda _: (given, ("rules",)),
        Hooks: lambda _: (given, ("hooks",)),
        MappingProxyType: lambda _: (given, ("options",)),
    }
    frozen = chain([pickled(feeder, reducers)], map(Chunk.as_bytes, chunks))
    return (piece for data in frozen for piece in (_SIZE.pack(len(data)), data))


def thaw(data: memoryview, agent: str, like: Pipeline) -> Feeder:
    """It gets the options and hooks of `like`."""
    pieces = []
    while data:
        end = _SIZE.size + _SIZE.unpack_from(data)[0]
        pieces.append(data[_SIZE.size : end])
        data = data[end:]
    named = {"rules": rules_for(agent, like.options), "hooks": like.hooks, "options": like.options}

    def supply(what: str | int, at_hand: Any = None) -> object:
        return named[what] if isinstance(what, str) else Chunk(None, at_hand, pieces[what])

    feeder = Loader(pieces[0], supply).load()
    if not isinstance(feeder, Feeder):
        raise TypeError
    return feeder
