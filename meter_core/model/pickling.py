"""State as bytes and back. Loading builds only ctxtop's own state classes, none of which acts on anything."""

import io
import pickle
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

import cramjam
from msgspec import Struct

_STATE_PACKAGES = tuple(f"meter_core.{name}." for name in ("model", "tokens", "fold", "agents"))
_OTHERS = {
    ("meter_core.insights.carrying", "Item"),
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
type Piece = bytes | memoryview


def given(*what: object) -> Any:
    """Stands in the bytes for what the loading side supplies."""
    raise NotImplementedError


def pickled(value: object, reducers: Mapping[type, Callable[[Any], Any]] = {}) -> bytes:
    pickler = pickle.Pickler(buffer := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
    structs = {kind: kind.__reduce__ for kind in Struct.__subclasses__()}  # Spares a search for each.
    pickler.dispatch_table = {**structs, **reducers}
    pickler.dump(value)
    return buffer.getvalue()


def packed(value: object) -> bytes:
    return bytes(cramjam.zstd.compress(pickled(value), level=1))


def unpacked(data: Piece) -> Any:
    return Loader(bytes(cramjam.zstd.decompress(data))).load()


class Loader(pickle.Unpickler):
    def __init__(self, data: Piece, supply: Callable[..., object] = given) -> None:
        super().__init__(io.BytesIO(data))
        self._supply = supply

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == (__name__, "given"):
            return self._supply
        if module.startswith(_STATE_PACKAGES) or (module, name) in _OTHERS:
            found = vars(import_module(module)).get(name)
            if isinstance(found, type) and (found.__module__ == module or (module, name) in _OTHERS):
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is no part of a fold")
