"""The window and the compaction mark.

The agent's threshold is not logged. It lies above every size at which a step began without
compacting, and at or below every size at which pressure started a compaction. The default policy
stands while it fits between the two; newer evidence overrules older. Where a log allows two
windows, the same evidence picks between them.
"""

from sys import maxsize
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ..model.events import Limit, LimitsSet, Reserve, Trigger
from ..model.rules import Rules
from ..model.settings import Model, model_named
from ..options import OptionNames

type WindowSource = Literal["option", "settings", "log", "assumed", "catalogue"]
type MarkSource = Literal["option", "settings", "default", "observed"]


class Limits(Struct, frozen=True, repr_omit_defaults=True):
    """None is unknown. An observed mark of None means that the default was passed with no compaction."""

    window: int | None = None
    window_source: WindowSource | None = None
    compact_at: int | None = None
    compact_at_source: MarkSource | None = None
    larger_window: int | None = None  # What the window may be instead, if it is assumed.
    larger_mark: int | None = None
    mark_assumed: bool = False  # It rests on an assumed window.
    reserve: Reserve | None = None

    @property
    def window_assumed(self) -> bool:
        return self.window_source in ("assumed", "catalogue")

    @property
    def ceiling(self) -> int | None:
        """The mark or the window, whichever is reached first."""
        return min(filter(None, (self.compact_at, self.window)), default=None)

    def resolved(self, options: OptionNames, listed: int | None, peak_prompt: int) -> Limits:
        """With the caller's options before the log's word, and the catalogue's after it."""
        limits = self
        if self.window is None and listed:
            limits = replace(limits, window=listed, window_source="catalogue")._by_reserve(peak_prompt)
        return limits.overruled(options.get("window"), options.get("compact_at"), "option", peak_prompt)

    def overruled(
        self, window: int | None, mark: float | None, by: Literal["option", "settings"], peak_prompt: int
    ) -> Limits:
        """A mark that is a float is a share of the window."""
        limits = self
        if window:
            limits = replace(limits, window=window, window_source=by, larger_window=None)
            if self.mark_assumed and window == self.larger_window:
                limits = replace(limits, compact_at=self.larger_mark)
            limits = replace(
                limits, mark_assumed=self.mark_assumed and window not in (self.window, self.larger_window)
            )
            limits = limits._by_reserve(peak_prompt) if window != self.window else limits
        share = isinstance(mark, float)
        if mark and (tokens := round(mark * (limits.window or 0) if share else mark)):
            return replace(
                limits, compact_at=tokens, compact_at_source=by, mark_assumed=share and limits.window_assumed
            )
        return limits

    def within_window(self) -> Limits:
        """Without a default mark that is that of a larger window."""
        if self.compact_at_source == "default" and self.compact_at != self.ceiling:
            return replace(self, compact_at=None, compact_at_source=None, mark_assumed=False)
        return self

    def _by_reserve(self, peak_prompt: int) -> Limits:
        """With the default mark of its window, unless the session has shown another."""
        observed = self.compact_at and self.compact_at_source == "observed"
        if self.reserve is None or self.window is None or observed:
            return self
        mark = self.reserve.mark(self.window)
        if mark and peak_prompt <= mark + (self.window - mark) // 2:  # One prompt can overshoot the mark.
            return replace(
                self, compact_at=mark, compact_at_source="default", mark_assumed=self.window_assumed
            )
        return replace(
            self, compact_at=None, compact_at_source="observed" if mark else None, mark_assumed=False
        )


class LimitsTracker:
    def __init__(self, rules: Rules) -> None:
        self.limits = Limits()  # With the user's settings.
        self._logged = Limits()
        self._model = Model()
        self.peak_prompt = 0
        self.compacting: Trigger | None = None  # Since the last request.
        self._rules = rules
        self._given = LimitsSet(())
        self._unsent = 0  # The agent may count this beyond the gauge, and so compact that much earlier.
        self._counts_unsent = True
        self._passed = 0
        self._fired: int | None = None
        self._before_step: tuple[int, int | None] = (0, None)

    def set(self, given: LimitsSet) -> None:
        if given != self._given:
            self._given, self._passed, self._fired = given, 0, None
            self._update()

    def start_over(self, model: str | None) -> None:
        """What was seen under one model says nothing of the next."""
        self.peak_prompt, self._passed, self._fired = 0, 0, None
        self._model = model_named(model, self._rules.models)
        self._update()

    def count_unsent(self, tokens: int) -> None:
        if self._counts_unsent and tokens != self._unsent:
            self._unsent, self._passed = tokens, 0
            self._update()

    def prompted(self, tokens: int) -> None:
        if tokens > self.peak_prompt:
            self.peak_prompt = tokens
            if self._logged.window and tokens > self._logged.window:
                self._update()

    def step_began(self, tokens: int) -> None:
        compacted, self.compacting = self.compacting, None
        if compacted:
            self.count_unsent(0)
        self._before_step = (self._passed, self._fired)
        if tokens > self._passed and not compacted:
            self._passed = tokens
            mark = self._logged.compact_at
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
        mark = self._logged.compact_at
        if self._unsent and mark and tokens >= mark - self._slack(mark):
            return  # It bears out the default, and says nothing of the time after it.
        if tokens <= self._passed - self._slack(tokens):
            self._passed = 0
        self._fired = max(1, min(tokens, self._fired or tokens))
        self._update()

    def _slack(self, tokens: int) -> int:
        return tokens * self._rules.mark_slack_percent // 100

    def _bears_out(self, fired: int, limit: Limit) -> bool:
        """Whether a compaction at this size was for that mark. One large result can overshoot it."""
        if not (mark := limit.compact_at):
            return False
        slack = self._slack(mark)
        return fired >= mark - slack and (fired <= (limit.window or 0) or self._passed < mark + slack)

    def _choose(self) -> tuple[Limit, Limit | None]:
        """The likeliest that the session has not ruled out, and a larger one that is still open."""
        choices, fired = self._given.choices, self._fired
        if not self._rules.states_window:
            fitting = tuple(one for one in choices if (one.window or maxsize) >= self.peak_prompt)
            if choices and not fitting:
                return Limit(None, choices[-1].compact_at), None
            choices = fitting
        for one in choices:
            if fired and self._bears_out(fired, one):
                return one, None
        if self._given.sure or len(choices) < 2:
            return (choices[0] if choices else Limit(None, None)), None
        first, second = choices[:2]
        if first.compact_at and self._passed >= first.compact_at + self._slack(first.compact_at):
            return second, None
        return first, second

    def _update(self) -> None:
        chosen, larger = self._choose()
        default, fired = chosen.compact_at, self._fired
        slack = self._slack(default or 0)
        if default and self._unsent:
            self._counts_unsent = self._passed < default - self._unsent + slack
            self._unsent = self._unsent if self._counts_unsent else 0
            default = max(1, default - self._unsent)
        assumed = bool(larger or (chosen.window and not self._given.sure and len(self._given.choices) == 1))
        source: WindowSource | None = "assumed" if assumed else "log" if chosen.window else None
        limits = Limits(chosen.window, source, reserve=self._given.reserve)
        if larger:
            limits = replace(limits, larger_window=larger.window, larger_mark=larger.compact_at)
        if default and self._passed < default + slack and (fired is None or fired >= default - slack):
            self._logged = replace(
                limits, compact_at=default, compact_at_source="default", mark_assumed=assumed
            )
        else:
            self._logged = replace(
                limits, compact_at=fired, compact_at_source="observed" if default or fired else None
            )
        self.limits = self._logged.overruled(
            self._model.window, self._model.compact_at, "settings", self.peak_prompt
        )
