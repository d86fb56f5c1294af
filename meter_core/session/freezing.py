"""A feeder, with its reader and its fold, as bytes and back.

Loading can only build ctxtop's own state classes, none of which acts on anything when it is built. The full
chunks of history are stored apart, and are not loaded until they are used.
"""

import io
import pickle
import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib import import_module
from itertools import chain
from types import MappingProxyType
from typing import Any

from msgspec import Struct

from ..model.rows import Chunk, Later
from ..model.rules import Rules
from .feeder import Feeder
from .pipeline import Hooks, Pipeline
from .tally import rules_for

_STATE_PACKAGES = tuple(f"meter_core.{name}." for name in ("model", "tokens", "fold", "agents"))
_OTHERS = {
    ("meter_core.session.feeder", "Feeder"),
    ("meter_core.session.feeder", "_Input"),
    ("meter_core.session.pipeline", "Pipeline"),
    ("meter_core.session.tally", "Tally"),
    ("meter_core.sources.records", "Batch"),
    ("meter_core.sources.tail", "Tail"),
    ("meter_core.sources.tail", "Proof"),
    ("meter_core.sources.lines", "Lines"),
    ("meter_core.sources.frames", "Frames"),
    ("builtins", "range"),
    ("collections", "deque"),
    ("msgspec", "Raw"),
}
_SIZE = struct.Struct("<Q")
Piece = bytes | memoryview
_Reducers = Mapping[type, Callable[[Any], Any]]


class _Stored:
    """A chunk's bytes, which are kept so that storing it again costs nothing."""

    def __init__(self, data: memoryview) -> None:
        self.data = data

    def __call__(self) -> tuple[Any, ...]:
        return tuple(_Loader(self.data, {}).load())


def given(name: str, index: int = 0) -> Any:
    """Stands in the bytes for what the loading side supplies."""
    raise NotImplementedError


def freeze(feeder: Feeder) -> Iterator[Piece]:
    """The feeder is free to go on at once. Chunks cannot change, so they wait until they are asked for."""
    chunks: list[Sequence[Any]] = []

    def apart(chunk: Sequence[Any]) -> tuple[Any, ...]:
        chunks.append(chunk)
        return given, ("chunk", len(chunks) - 1)

    structs = {kind: kind.__reduce__ for kind in Struct.__subclasses__()}  # Spares a search for each.
    reducers: _Reducers = {
        **structs,
        Chunk: apart,
        Later: apart,
        Rules: lambda _: (given, ("rules",)),
        Hooks: lambda _: (given, ("hooks",)),
        MappingProxyType: lambda _: (given, ("options",)),
    }

    def as_bytes(chunk: Sequence[Any]) -> Piece:
        stored = chunk.load if isinstance(chunk, Later) else None
        return stored.data if isinstance(stored, _Stored) else _pickled(tuple(chunk), structs)

    frozen = chain([_pickled(feeder, reducers)], map(as_bytes, chunks))
    return (piece for data in frozen for piece in (_SIZE.pack(len(data)), data))


def _pickled(value: object, reducers: _Reducers) -> bytes:
    pickler = pickle.Pickler(buffer := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
    pickler.dispatch_table = reducers
    pickler.dump(value)
    return buffer.getvalue()


def thaw(data: memoryview, agent: str, like: Pipeline) -> Feeder:
    """It gets the options and hooks of `like`."""
    pieces = []
    while data:
        end = _SIZE.size + _SIZE.unpack_from(data)[0]
        pieces.append(data[_SIZE.size : end])
        data = data[end:]
    supplied = {"rules": rules_for(agent, like.options), "hooks": like.hooks, "options": like.options}
    feeder = _Loader(pieces[0], supplied, [Later(_Stored(piece)) for piece in pieces[1:]]).load()
    if not isinstance(feeder, Feeder):
        raise pickle.UnpicklingError
    return feeder


class _Loader(pickle.Unpickler):
    def __init__(self, data: memoryview, supplied: dict[str, object], chunks: Sequence[object] = ()) -> None:
        super().__init__(io.BytesIO(data))
        self._given = lambda name, index=0: chunks[index] if name == "chunk" else supplied[name]

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == (__name__, "given"):
            return self._given
        if module.startswith(_STATE_PACKAGES) or (module, name) in _OTHERS:
            found = vars(import_module(module)).get(name)
            if isinstance(found, type) and (found.__module__ == module or (module, name) in _OTHERS):
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is no part of a fold")
