"""Imports the libraries without what they import but ctxtop never has them use: an eighth of a short run."""

import sys
from collections.abc import Iterable, Mapping
from functools import partial
from importlib import import_module
from types import ModuleType


class _StandIn(ModuleType):
    """Imports the real module when something in it is asked for, or one of its `names` is called."""

    def __init__(self, name: str, names: Iterable[str]) -> None:
        super().__init__(name)
        vars(self).update({one: partial(self._call, one) for one in names}, __path__=())

    def __getattr__(self, name: str) -> object:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
        return getattr(import_module(self.__name__), name)

    def _call(self, function: str, *given: object, **named: object) -> object:
        return self.__getattr__(function)(*given, **named)  # type: ignore[operator]


def import_libraries() -> None:
    put_off = {"inspect": (), "ipaddress": (), "textwrap": (), "tempfile": ("TemporaryFile", "gettempdir")}
    _import(("pathlib", "msgspec", "orjson", "platformdirs"), put_off, optional="typing_extensions")


def import_textual() -> None:
    """One name that is only for annotations would bring in a dozen widgets."""
    _import(("textual.app",), {"textual.types": ("IgnoreReturnCallbackType",)}, optional="ssl")


def _import(libraries: Iterable[str], put_off: Mapping[str, Iterable[str]], optional: str) -> None:
    """They do without the `optional` module. Whatever is imported afterwards gets the real ones."""
    stand_ins = {optional: None, **{name: _StandIn(name, names) for name, names in put_off.items()}}
    for name, one in stand_ins.items():
        sys.modules.setdefault(name, one)  # type: ignore[arg-type]
    try:
        for name in libraries:
            import_module(name)
    finally:
        for name, one in stand_ins.items():
            if name in sys.modules and sys.modules[name] is one:
                del sys.modules[name]
