"""Attempts and turns.

An attempt opens with its step or a retry, or by settling when nothing announced it. It becomes a
row when it settles. One that is still open when its step ends was cancelled or cut off by a crash,
which the end of the turn tells apart.
"""

from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from ..model.events import Settled, SideCall, Step, SummarySettled
from ..model.items import Node, Part
from ..model.rows import Rows, RowsBuilder
from ..model.rules import Rules
from ..model.settings import model_named
from ..model.usage import Failure, Outcome, Usage
from .bill import Bill, Billed
from .cache import Cache
from .gauge import Gauge
from .history import Attempt, AttemptRows, TurnSpan

ADDED_SHOWN = 256  # Of the nodes added since the last answer, a row with no usage passes on no more.


class Request(Struct):
    """An attempt that is open."""

    number: int
    started: int | None
    gauge: Gauge | None = None  # Set at its first output.
    surface_tokens: int = 0
    added: tuple[Node, ...] = ()
    usage: Usage | None = None


def as_billed(usage: Usage | None, outcome: Outcome) -> Usage | None:
    """No answer comes from an empty prompt."""
    if usage is None or usage.prompt or outcome not in ("ok", "max-tokens"):
        return usage
    return replace(usage, understated=True).unless_zero()


class Attempts:
    def __init__(self, rules: Rules) -> None:
        self.rows = AttemptRows()
        self.turns = RowsBuilder[TurnSpan]()
        self.bill = Bill()
        self.copying = False
        self.step: Step | None = None
        self.request: Request | None = None
        self.summary: Request | None = None
        self.added: dict[int, Node] = {}  # Since the last request, by seq.
        self.cache = Cache(rules)
        self.answered: int | None = None  # The index of the last reply that measured the window.
        self.last_reply: int | None = None  # The index of the last attempt at one.
        self.turn: int | None = None  # The open one.
        self._rules = rules
        self._answered_before: int | None = None
        self._asked: Part | None = None  # What the user has said since the last turn ended.
        self._count = 0  # Of attempts at the open step.
        self._copied = (0, 0)  # How many rows and turns are known to be inherited.

    @property
    def previous(self) -> Attempt | None:
        return None if self.answered is None else self.rows[self.answered]

    def start_turn(self, turn: int, time: int | None) -> None:
        if self.turns.count and self.turns[-1].turn == turn:
            self.turns[-1] = replace(self.turns[-1], end=None, ended=None, reason=None)
        else:
            self.end_turn("interrupted", None)
            self.turns.append(TurnSpan(turn, self.rows.count, time, self.copying, self._asked))
        self._asked = None
        self.turn = turn

    def note_prompt(self, part: Part) -> None:
        if self.turn is None:
            self._asked = part
        elif (turn := self.turns[-1]).first == self.rows.count or turn.asked is None:
            self.turns[-1] = replace(turn, asked=part)

    def end_turn(self, reason: str, time: int | None) -> None:
        if self.turn is None:
            return
        turn = self.turns[-1]
        self.turns[-1] = replace(turn, end=self.rows.count, ended=time, reason=reason)
        self.turn = None
        if reason == "aborted" and self.rows.count > turn.first and self.rows[-1].outcome == "interrupted":
            self.rows[-1] = replace(self.rows[-1], outcome="aborted", ended=time)

    def start_step(self, step: Step, time: int | None) -> None:
        if self.turn != step[0]:
            self.start_turn(step[0], time)  # Its own start was lost.
        self.step = step
        self._count = 1
        self.request = Request(1, time)

    def open(self, time: int | None) -> Request:
        self._count += 1
        self.request = Request(self._count, time)
        return self.request

    def withdraw_retry(self) -> None:
        """A retry was taken to follow a prune, but a summary comes first."""
        if self.request and self.request.number > 1 and self.request.gauge is None:
            self.request = None
            self._count -= 1

    def close(self, request: Request, event: Settled, time: int | None) -> Attempt:
        """Its row, which is the next to be added."""
        gauge = request.gauge
        assert gauge is not None
        header, usage = gauge.header, as_billed(event.usage or request.usage, event.outcome)
        context = event.context or usage
        turn, step = self.step or (self.turn, None)
        row = Attempt(
            turn,
            step,
            request.number,
            "reply",
            event.outcome,
            self.copying,
            gauge,
            added=request.added,
            provider=event.provider or (header.provider if header else None),
            model=event.model or (header.model if header else None),
            started=request.started,
            ended=time,
            first_token=event.first_token,
            usage=usage,
            prompt=context.prompt or None if context else None,
            cache_ms=event.cache_ms,
            failure=event.failure,
            began=event.began,
        )
        self.request, self.last_reply = None, self.rows.count
        if self.step is None and self.turn is None and self.turns.count:  # Logged after its turn had ended.
            self.turns[-1] = replace(self.turns[-1], end=self.rows.count + 1)
            row = replace(row, turn=self.turns[-1].turn)
        if event.outcome == "error" or (usage is None and event.outcome != "ok"):
            # The next attempt is the one that shows their size.
            self.added = {node.seq: node for node in request.added[-ADDED_SHOWN:]} | self.added
        return self._priced(row)

    def side_call(self, event: SideCall, gauge: Gauge, time: int | None) -> Attempt:
        row = self._unsettled(Request(1, time), gauge, summary=True)
        row = replace(
            row,
            kind="side",
            outcome="ok",
            purpose=event.purpose,
            model=event.model or row.model,
            usage=event.usage,
            prompt=event.usage.prompt,
            cache_ms=event.cache_ms,
        )
        return self._priced(row)

    def note_answer(self, index: int) -> None:
        self._answered_before, self.answered = self.answered, index
        self.cache.changes.clear()

    def settle_summary(self, event: SummarySettled, gauge: Gauge, time: int | None) -> Attempt:
        row = self._unsettled(self.summary or Request(1, None), gauge, summary=True)
        usage = as_billed(event.usage, event.outcome)
        row = replace(
            row,
            outcome=event.outcome,
            provider=event.provider or row.provider,
            model=event.model or row.model,
            ended=event.ended or time,
            usage=usage,
            prompt=usage.prompt if usage else None,
            failure=event.failure,
        )
        self.summary, row = None, self._priced(row)
        self.add(row)
        return row

    def revise(self, index: int, row: Attempt) -> None:
        old = self.rows[index]
        if (old.usage, old.inherited, old.kind, old.outcome) != (
            row.usage,
            row.inherited,
            row.kind,
            row.outcome,
        ):
            self.bill.add(old, -1)
            self.bill.add(row)
        self.rows[index] = row
        if row.kind != "reply" and index % self.rows.count == self.answered:
            self.answered = self._answered_before

    def back_off(self, delay_ms: float | None, failure: Failure | None) -> None:
        if self.rows.count:
            row = self.rows[-1]
            self.revise(-1, replace(row, backoff_ms=delay_ms, failure=row.failure or failure))

    def mark_copied(self, more: bool) -> None:
        for index in range(self._copied[0], self.rows.count):
            self.revise(index, replace(self.rows[index], inherited=True))
        for index in range(self._copied[1], self.turns.count):
            self.turns[index] = replace(self.turns[index], inherited=True)
        self._copied = (self.rows.count, self.turns.count)
        self.copying = more
        self.bill.forget_children()

    def last_failure(self) -> Failure | None:
        """Why the open step's last request for a reply failed, if it did."""
        for index in range(self.rows.count - 1, -1, -1):
            row = self.rows[index]
            if self.step is None or (row.turn, row.step) != self.step:
                break
            if row.kind == "reply":
                return (row.failure or Failure()) if row.outcome == "error" else None
        return None

    def lately_added(self) -> tuple[Node, ...]:
        return tuple(islice(reversed(self.added.values()), ADDED_SHOWN))[::-1]

    def view(self, gauge: Gauge) -> Rows[Attempt]:
        """The rows, and after them whatever is in flight."""
        flying = ((self.request, False), (self.summary, True))
        return self.rows.view(*(self._unsettled(one, gauge, summary) for one, summary in flying if one))

    def _unsettled(self, request: Request, now: Gauge, summary: bool) -> Attempt:
        gauge = request.gauge or now
        turn, step = self.step or (self.turn, None)
        row = Attempt(
            turn,
            step,
            request.number,
            kind="summary" if summary else "reply",
            outcome="running",
            inherited=self.copying,
            gauge=gauge,
            added=request.added if request.gauge or summary else self.lately_added(),
            provider=gauge.header.provider if gauge.header else None,
            model=gauge.header.model if gauge.header else None,
            started=request.started,
            usage=request.usage,
            prompt=request.usage.prompt if request.usage else None,
        )

        return self._priced(row)

    def _priced(self, row: Attempt) -> Attempt:
        models = self._rules.models
        return replace(row, prices=model_named(row.model, models).prices) if models else row

    def billed(self) -> Billed:
        return self.bill.view(self.request.usage if self.request else None, self.copying)

    def add(self, row: Attempt) -> None:
        self.rows.append(row)
        self.bill.add(row)
