"""What has been made of a log so far: the fold's state, and the damage that was found on the way."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ..agents.agent import agent_named
from ..errors import LogError, MalformedError
from ..fold.fold import apply
from ..fold.order import fault
from ..fold.snapshot import Snapshot, take_snapshot
from ..fold.state import State
from ..fold.trace import Trace
from ..model.events import Entry
from ..model.identity import Problem, Span
from ..model.items import Header
from ..model.rows import RowsBuilder
from ..model.rules import Rules
from ..options import OptionNames
from ..sources import limits


class StopReading(LogError):
    """The record is past the point that was asked for, or the damage is past the limit."""


class Recognised(Struct, tag=True):
    agent: str


class Entries(Struct, tag=True):
    """In order. Those with no events may be left out, except the log's first and the last."""

    span: Span
    entries: Sequence[Entry]


class Damaged(Struct, tag=True):
    problem: Problem


type News = Recognised | Entries | Damaged


class Tally:
    def __init__(self, options: OptionNames, traced: bool = False) -> None:
        self.trace = Trace() if traced else None
        self._options = options
        self._state = State("unknown", Rules(logs_whole_header=True))
        self._problems = RowsBuilder[Problem]()
        self._problem_count = 0
        self.recognised = False

    def take(self, news: News) -> None:
        if isinstance(news, Entries):
            self._fold(news)
        elif isinstance(news, Damaged):
            self._report(news.problem)
        else:
            self._state, self.recognised = State(news.agent, rules_for(news.agent, self._options)), True

    @property
    def reach(self) -> int:
        """No record so far has had a higher seq."""
        return self._state.clock.now

    def snapshot(self) -> Snapshot:
        return take_snapshot(
            self._state, self._options, self._problems.view(), self._problem_count, _given_header
        )

    def pack(self) -> None:
        self._state.pack()

    def _fold(self, news: Entries) -> None:
        state, checks, trace = self._state, self._state.rules.checks_order, self.trace
        for entry in news.entries:
            if checks and entry.events and (cause := fault(state, entry)):
                self._report(Problem(cause, news.span.source, entry.line))
            apply(state, entry)
            if trace and trace.wants(entry):
                trace.note(entry, self.snapshot())

    def _report(self, problem: Problem) -> None:
        if self._options.get("strict"):
            raise MalformedError(str(problem))
        self._problem_count += 1
        if self._problem_count <= limits.PROBLEMS_KEPT:
            self._problems.append(problem)
        elif self._problem_count >= limits.PROBLEMS:
            self._problem_count += 1
            self._problems.append(
                Problem("stopped reading: too much is damaged", problem.source, problem.line)
            )
            raise StopReading


def rules_for(agent: str, options: OptionNames) -> Rules:
    rules = agent_named(agent).rules
    if routes := options.get("routes"):
        rules = replace(rules, image_routes=MappingProxyType({**rules.image_routes, **routes}))
    if models := options.get("models"):
        rules = replace(rules, models=MappingProxyType(dict(models)))
    return rules


def _given_header(header: Mapping[str, Any]) -> Header:
    """The library takes a header in dsh's shape, whatever the session's agent."""
    from ..agents.dsh.header import given_header

    return given_header(header)
