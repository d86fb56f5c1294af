"""How a provider counts, against the fixed estimate: at first by the model's family, then as seen."""

import re
from collections.abc import Sequence

from msgspec import Struct

from ..model.items import Part

LEAST_LESSON = 200  # Below this many tokens, a count says more of framing than of text.
HEAVIEST_LESSON = 3000
FIRST_WEIGHT = 300  # What the family's figures count for, in tokens.
FRAMING_REACH = 30
_MESSAGES = frozenset(("user", "injected", "result", "summary"))
MEMORY = 30_000  # Lessons fade once about this many tokens have followed them.


class Tokenizer(Struct, frozen=True):
    pattern: str
    text: float  # Tokens for each one estimated.
    wide: float  # More, for each byte that UTF-8 needs beyond one for a character.
    call: int = 10  # What a tool call has beyond its text.


# From sessions that real providers billed. The first that matches a model's name applies.
_FAMILIES = (
    Tokenizer(r"claude-(\w+-(4[-.][7-9]|[5-9]))", text=1.5, wide=0.35, call=70),
    Tokenizer(r"claude", text=1.35, wide=0.35, call=60),
    Tokenizer(r"gpt|codex", text=1.0, wide=0.28),
    Tokenizer(r"deepseek", text=1.0, wide=0.15),
    Tokenizer(r"", text=1.0, wide=0.3),
)


def tokenizer_of(model: str | None) -> Tokenizer:
    return next(family for family in _FAMILIES if re.search(family.pattern, (model or "").lower()))


class Ratios:
    def __init__(self, start: Tokenizer) -> None:
        self.start = start
        self.text, self.wide = start.text, start.wide
        self._text_weight = self._wide_weight = float(FIRST_WEIGHT)
        self.framing = 10.0  # What a message has beyond its text.

    def tokens(self, part: Part) -> int:
        kind, visual = part.kind, part.visual
        around = self.start.call if kind == "call" else self.framing if kind in _MESSAGES else 0
        return round((part.tokens - visual) * self.text + part.wide * self.wide + around) + visual

    def learn(self, parts: Sequence[Part], count: float) -> None:
        """The provider counted these parts as that many tokens."""
        text = wide = 0
        for part in parts:
            if part.hidden or part.visual:
                return
            text += part.tokens
            wide += part.wide
            count -= self.start.call if part.kind == "call" else self.framing if part.kind in _MESSAGES else 0
        if text < LEAST_LESSON:
            if len(parts) == 1:
                more = count - text * self.text - wide * self.wide
                self.framing = max(0, self.framing + min(max(more, -FRAMING_REACH), FRAMING_REACH) / 4)
            return
        weight = text if text < HEAVIEST_LESSON else HEAVIEST_LESSON
        if wide > text // 2:
            self.wide, self._wide_weight = _moved(
                self.wide, self._wide_weight, (count - text * self.text) / wide, weight
            )
        else:
            self.text, self._text_weight = _moved(
                self.text, self._text_weight, (count - wide * self.wide) / text, weight
            )


def _moved(ratio: float, weight: float, seen: float, by: int) -> tuple[float, float]:
    # Text that the log lacks can make one count wild, so the more is known, the less one lesson can do.
    reach = 1.15 + HEAVIEST_LESSON / weight
    seen = min(max(seen, ratio / reach), ratio * reach)
    return (ratio * weight + seen * by) / (weight + by), min(MEMORY, weight + by)
