"""Claude Code's responses state no window, so it is pieced together from clues."""

import re
from functools import lru_cache

from ...model.events import LimitsSet

NARROW, WIDE = 200_000, 1_000_000
RESERVE = 33_000  # The client compacts this far below its auto-compact window.

# What the client was seen to use when not asked for 1M. The model's own window can be larger.
_PLAIN_WINDOWS = {"claude-opus-5-6": WIDE, "claude-sonnet-4-6": NARROW, "claude-haiku-4-5": NARROW}
_AUTO_COMPACT_WINDOWS = {"claude-opus-5-6": 400_000}

_CONTEXT = re.compile(r"\*\*Model:\*\* (\S+)\s+\*\*Tokens:\*\* \S+ / (\d{1,4})([km])")
_SWITCH = re.compile(r"<local-command-stdout>Set model to .{0,80}?(claude-[\w.-]+(?:\[1m\])?)")


class WindowClues:
    def __init__(self) -> None:
        self.logs_requests = False  # As current versions do.
        self._model = ""
        self._wide: bool | None = None
        self._shown: int | None = None  # The window in the output of /context.

    def chose(self, model: str, wide: bool = False) -> None:
        """The model as it was asked for, which says whether 1M was."""
        base = model.removesuffix("[1m]")
        wide = wide or base != model
        if (base, wide) != (self._model, self._wide):
            self._model, self._wide, self._shown = base, wide, None

    def answered(self, model: str) -> None:
        """The model as a response names it, which does not."""
        if not (self._model and model.startswith(self._model)):
            self._model, self._wide, self._shown = model, None, None

    def read_output(self, text: str) -> bool:
        """Looks for a clue in a command's output."""
        if found := _CONTEXT.search(text, 0, 400):
            self.chose(found[1])
            self._shown = int(found[2]) * (1000 if found[3] == "k" else WIDE) or None
        elif found := _SWITCH.match(text):
            self.chose(found[1])
        return found is not None

    def limits(self) -> LimitsSet:
        return _limits(self._model, self._wide, self._shown, self.logs_requests)


@lru_cache(maxsize=16)
def _limits(model: str, wide: bool | None, shown: int | None, current: bool) -> LimitsSet:
    family = re.sub(r"-\d{8}$", "", model)
    auto_window = _AUTO_COMPACT_WINDOWS.get(family)
    window = WIDE if wide else _PLAIN_WINDOWS.get(family)
    if wide is None and family == "claude-sonnet-4-6":
        window = None  # It comes in both sizes, and nothing says which this is.
    if shown and (auto_window or shown not in (NARROW, WIDE)):
        auto_window = shown
    elif shown:
        window = shown
    if not current:
        auto_window = auto_window or window
    windows = (window, WIDE) if window == NARROW else (window,) if window else ()
    return LimitsSet(windows, auto_window - RESERVE if auto_window and auto_window > RESERVE else None)
