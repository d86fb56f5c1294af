"""Imports the libraries without what they import but ctxtop never has them use: an eighth of a short run."""

import sys
from importlib import import_module
from types import ModuleType

_LIBRARIES = ("pathlib", "msgspec", "orjson")
_PUT_OFF = ("inspect", "ipaddress", "textwrap")


class _StandIn(ModuleType):
    """Imports the real module when something in it is asked for."""

    def __getattr__(self, name: str) -> object:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
        return getattr(import_module(self.__name__), name)


def import_libraries() -> None:
    """Whatever is imported afterwards gets the real modules."""
    stand_ins: dict[str, ModuleType | None] = {name: _StandIn(name) for name in _PUT_OFF}
    stand_ins["typing_extensions"] = None  # msgspec does not need it, but takes it if it is there.
    for name, one in stand_ins.items():
        sys.modules.setdefault(name, one)  # type: ignore[arg-type]
    try:
        for name in _LIBRARIES:
            import_module(name)
    finally:
        for name, one in stand_ins.items():
            if name in sys.modules and sys.modules[name] is one:
                del sys.modules[name]
