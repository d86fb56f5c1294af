"""Hands each event to what applies it.

Applying never fails. `checks` says beforehand whether a record breaks a rule; one that does and is
applied anyway gets its likeliest meaning, so that one lost record does not take the next with it.
"""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from .. import events as ev
from ..pricing.attachments import Routes
from ..values import Identity
from .on_requests import OnRequests
from .on_window import OnWindow
from .state import State


class Fold:
    def __init__(self, agent: str, exact: bool, routes: Routes) -> None:
        self.identity = Identity(agent)
        self.state = State(exact, routes)
        self.requests = requests = OnRequests(self.state)
        window = OnWindow(self.state)
        self._clock = self.state.clock
        self._handlers: dict[type, Callable[[Any], object]] = {
            ev.Identified: self._identified,
            ev.Titled: self._titled,
            ev.Copied: requests.copied,
            ev.Delegated: requests.delegated,
            ev.TurnStarted: requests.turn_started,
            ev.TurnEnded: requests.turn_ended,
            ev.StepStarted: requests.step_started,
            ev.StepEnded: requests.step_ended,
            ev.Retried: requests.retried,
            ev.Resumed: requests.resumed,
            ev.Responding: requests.responding,
            ev.Sampled: requests.sampled,
            ev.Settled: requests.settled,
            ev.BackedOff: requests.backed_off,
            ev.HeaderSet: window.header_set,
            ev.LimitsSet: window.limits_set,
            ev.Message: window.message,
            ev.Offloaded: window.offloaded,
            ev.Rewound: window.rewound,
            ev.SummaryStarted: window.summary_started,
            ev.SummarySettled: window.summary_settled,
            ev.Reclassified: window.reclassified,
            ev.Shadowed: window.shadowed,
            ev.Lost: window.lost,
            ev.Cleared: window.cleared,
        }

    def apply(self, entry: ev.Entry) -> None:
        clock = self._clock
        if entry.count:
            clock.seq = seq = entry.seq + entry.count - 1
            clock.now = seq if seq > clock.now else clock.now + 1
        if entry.events:
            clock.time = entry.time
            for event in entry.events:
                self._handlers[type(event)](event)
            clock.last_time = entry.time or clock.last_time
            if entry.count:
                clock.last_seq = clock.now

    def _identified(self, event: ev.Identified) -> None:
        self.identity = replace(event.identity, title=event.identity.title or self.identity.title)

    def _titled(self, event: ev.Titled) -> None:
        self.identity = replace(self.identity, title=event.title)
