"""Imports the libraries without what they import but ctxtop never has them use: an eighth of a short run."""

import sys
from collections.abc import Iterable, Mapping
from importlib import import_module
from types import ModuleType
from typing import Any

_UPDATER = "genai_prices.update_prices"


class _StandIn(ModuleType):
    """Imports the real module when something in it is asked for, or one of these `names` is called."""

    def __init__(self, module: str, names: Iterable[str]) -> None:
        super().__init__(module)
        vars(self).update({name: self._put_off(name) for name in names}, __path__=())

    def __getattr__(self, name: str) -> Any:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
        return getattr(import_module(self.__name__), name)

    def _put_off(self, name: str) -> type:
        """A class, so that it can also stand in an annotation or be a base."""
        return type(name, (), {"__new__": lambda _, *given, **named: self.__getattr__(name)(*given, **named)})


def import_libraries() -> None:
    put_off = {
        **dict.fromkeys(("inspect", "textwrap", "bz2", "lzma"), ()),
        "tempfile": ("TemporaryFile", "gettempdir"),
        "urllib.parse": ("quote_from_bytes",),
    }
    _import(("pathlib", "shutil", "msgspec", "orjson", "platformdirs"), put_off, optional="typing_extensions")
    # The catalogue is imported much later, if at all. Its updater would bring in an HTTP client.
    updater = ("UpdatePrices", "wait_prices_updated_async", "wait_prices_updated_sync")
    sys.modules.setdefault(_UPDATER, _StandIn(_UPDATER, updater))


def import_textual() -> None:
    palette = "CommandListItem CommandPalette DiscoveryHit Hit Hits Provider SimpleProvider"
    put_off = {
        "textual.command": palette.split(),  # It is turned off, and would bring in a dozen widgets.
        "textual.validation": ["ValidationResult", "Validator"],
        "rich.table": ["Table"],
        "difflib": ["get_close_matches"],
        **dict.fromkeys(("mimetypes", "_colorize"), ()),
    }
    _import(("textual.app", "textual.widgets._input"), put_off, optional="ssl")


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
