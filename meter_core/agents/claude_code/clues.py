"""What a transcript gives away of its window: the client's version, the model, and the output of commands."""

import re

from ...model.events import LimitsSet
from .windows import LOGS_REQUESTS, RESERVE, Version, limits_of, named

_SIZE = r"(\d{1,4}(?:\.\d)?)([kmM])"
_CONTEXT = re.compile(rf"\*\*Model:\*\* (\S+)\s+\*\*Tokens:\*\* \S+ / {_SIZE}")
_BUFFER = re.compile(rf"\| Autocompact buffer \| {_SIZE}")
_AUTO_COMPACT = re.compile(
    rf"<local-command-stdout>\s*Auto-compact window[^\n]{{0,80}}?(?:{_SIZE} tokens|auto\b(?! \())"
)
_SWITCH = re.compile(r"<local-command-stdout>Set model to .{0,80}?(claude-[\w.-]+(?:\[1m\])?)")
_UNDATED: Version = (2, 1, 75)  # For a log that names no version: the first that allows two windows.


class WindowClues:
    def __init__(self) -> None:
        self.logs_requests = False
        self._client = _UNDATED
        self._model = ""
        self._wide = False
        self._auto_window: int | None = None
        self._reserve = RESERVE

    def written_by(self, version: str) -> None:
        self._client = tuple(map(int, re.findall(r"\d{1,6}", version)[:3])) or _UNDATED

    def chose(self, model: str, wide: bool = False) -> None:
        """The model as it was asked for, which says whether 1M was."""
        base = model.removesuffix("[1m]")
        wide = wide or base != model
        if (named(base), wide) != (named(self._model), self._wide):
            self._model, self._wide, self._auto_window = base, wide, None

    def answered(self, model: str) -> None:
        """The model as a response names it, which does not."""
        if named(model) != named(self._model):
            self._model, self._wide, self._auto_window = model, False, None

    def read_output(self, text: str) -> bool:
        """Looks for a clue in a command's output."""
        if found := _CONTEXT.search(text, 0, 400):
            self.chose(found[1], self._wide and named(found[1]) == named(self._model))
            self._auto_window = _tokens(found[2], found[3]) or None
            if buffer := _BUFFER.search(text, 0, 4000):
                self._reserve = _tokens(buffer[1], buffer[2])
        elif found := _AUTO_COMPACT.match(text):
            self._auto_window = (_tokens(found[1], found[2]) or None) if found[1] else None
        elif found := _SWITCH.match(text):
            self.chose(found[1])
        return found is not None

    def limits(self) -> LimitsSet:
        client = max(self._client, LOGS_REQUESTS) if self.logs_requests else self._client
        return limits_of(client, self._model, self._wide, self._auto_window, self._reserve)


def _tokens(number: str, unit: str) -> int:
    return round(float(number) * (1000 if unit == "k" else 10**6))
