"""The window and the compaction mark.

The agent's threshold is not logged. It lies above every size at which a step began without
compacting, and at or below every size at which pressure started a compaction. The default policy
stands while it fits between the two; newer evidence overrules older.
"""

from typing import Literal

from msgspec import Struct

from ..model.events import Trigger
from ..model.rules import Rules
from ..options import OptionNames

WindowSource = Literal["option", "log", "catalogue"]
MarkSource = Literal["option", "default", "observed"]


class Limits(Struct, frozen=True):
    """None is unknown. An observed mark of None means that the default was passed with no compaction."""

    window: int | None = None
    window_source: WindowSource | None = None
    compact_at: int | None = None
    compact_at_source: MarkSource | None = None

    @property
    def ceiling(self) -> int | None:
        """The mark or the window, whichever is reached first."""
        return min(filter(None, (self.compact_at, self.window)), default=None)

    def resolved(self, options: OptionNames, listed: int | None) -> "Limits":
        """With the caller's options before the log's word, and the catalogue's after it."""
        window, window_source = self.window, self.window_source
        if given := options.get("window"):
            window, window_source = given, "option"
        elif window is None and listed:
            window, window_source = listed, "catalogue"
        mark = options.get("compact_at")
        if isinstance(mark, float):
            mark = round(mark * window) if window else None
        if mark:
            return Limits(window, window_source, mark, "option")
        return Limits(window, window_source, self.compact_at, self.compact_at_source)


class LimitsTracker:
    def __init__(self, rules: Rules) -> None:
        self.limits = Limits()
        self.peak_prompt = 0
        self.compacting: Trigger | None = None  # Since the last request.
        self._rules = rules
        self._windows: tuple[int, ...] = ()
        self._default: int | None = None
        self._passed = 0
        self._fired: int | None = None
        self._before_step: tuple[int, int | None] = (0, None)

    def set(self, windows: tuple[int, ...], default: int | None) -> None:
        if (windows, default) != (self._windows, self._default):
            self._windows, self._default, self._passed, self._fired = windows, default, 0, None
            self._update()

    def start_over(self) -> None:
        """What was seen under one model says nothing of the next."""
        self.peak_prompt, self._passed, self._fired = 0, 0, None
        self._update()

    def prompted(self, tokens: int) -> None:
        if tokens > self.peak_prompt:
            self.peak_prompt = tokens
            if self.limits.window and tokens > self.limits.window:
                self._update()

    def step_began(self, tokens: int) -> None:
        compacted, self.compacting = self.compacting, None
        self._before_step = (self._passed, self._fired)
        if tokens > self._passed and not compacted:
            self._passed = tokens
            mark = self.limits.compact_at
            if mark and tokens >= mark:
                if self._fired and tokens >= self._fired + self._slack(self._fired):
                    self._fired = None
                self._update()

    def take_back_step(self) -> None:
        """The last step turns out to have been a summary call."""
        self._passed, self._fired = self._before_step
        self._update()

    def compaction_began(self, trigger: Trigger, tokens: int) -> None:
        earlier, self.compacting = self.compacting, trigger
        if trigger != "pressure" or earlier == "pressure":
            return  # Only a round's first size tells of the threshold: the later ones are already cut.
        if tokens <= self._passed - self._slack(tokens):
            self._passed = 0
        self._fired = max(1, min(tokens, self._fired or tokens))
        self._update()

    def _slack(self, tokens: int) -> int:
        return tokens * self._rules.mark_slack_percent // 100

    def _update(self) -> None:
        window = next((w for w in self._windows if self._rules.states_window or w >= self.peak_prompt), None)
        source: WindowSource | None = "log" if window else None
        default, fired = self._default, self._fired
        slack = self._slack(default or 0)
        if default and self._passed < default + slack and (fired is None or fired >= default - slack):
            self.limits = Limits(window, source, default, "default")
        else:
            self.limits = Limits(window, source, fired, "observed" if default or fired else None)
