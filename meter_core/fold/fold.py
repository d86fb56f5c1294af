"""Hands each event to what applies it. That never fails: `order.py` says what an event out of turn means."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from ..model import events as ev
from . import on_requests, on_window
from .state import State


def apply(state: State, entry: ev.Entry) -> None:
    clock = state.clock
    if entry.count:
        clock.seq = seq = entry.seq + entry.count - 1
        if seq > clock.now:
            clock.now = seq
        elif entry.events:
            clock.now += 1
    if entry.events:
        clock.time = entry.time
        for event in entry.events:
            _HANDLERS[type(event)](state, event)
        clock.last_time = entry.time or clock.last_time
        if entry.count:
            clock.last_seq = clock.now


def _identified(state: State, event: ev.Identified) -> None:
    state.identity = replace(event.identity, title=event.identity.title or state.identity.title)


def _titled(state: State, event: ev.Titled) -> None:
    state.identity = replace(state.identity, title=event.title)


def _start_missing(state: State, _: ev.StartMissing) -> None:
    state.attempts.bill.start_missing = True


def _client_counted(state: State, event: ev.ClientCounted) -> None:
    previous = state.attempts.previous
    usd = None if previous and previous.prices else event.usd  # The user knows better than the client.
    state.attempts.bill.count_client(event.tokens, usd, state.clock.time or state.clock.last_time)


def _quotas_set(state: State, event: ev.QuotasSet) -> None:
    state.quotas = event.quotas


_HANDLERS: dict[type, Callable[[State, Any], object]] = {
    ev.Identified: _identified,
    ev.Titled: _titled,
    ev.Copied: on_requests.copied,
    ev.SideCall: on_requests.side_call,
    ev.Spawned: on_requests.spawned,
    ev.ClientCounted: _client_counted,
    ev.StartMissing: _start_missing,
    ev.QuotasSet: _quotas_set,
    ev.TurnStarted: on_requests.turn_started,
    ev.TurnEnded: on_requests.turn_ended,
    ev.StepStarted: on_requests.step_started,
    ev.StepEnded: on_requests.step_ended,
    ev.Retried: on_requests.retried,
    ev.Reopened: on_requests.reopened,
    ev.Resumed: on_requests.resumed,
    ev.Responding: on_requests.responding,
    ev.Sampled: on_requests.sampled,
    ev.Settled: on_requests.settled,
    ev.BackedOff: on_requests.backed_off,
    ev.HeaderSet: on_window.header_set,
    ev.LimitsSet: on_window.limits_set,
    ev.Message: on_window.message,
    ev.Offloaded: on_window.offloaded,
    ev.Rewound: on_window.rewound,
    ev.ReasoningDropped: on_window.reasoning_dropped,
    ev.Retriggered: on_window.retriggered,
    ev.SummaryStarted: on_window.summary_started,
    ev.SummarySettled: on_window.summary_settled,
    ev.Reclassified: on_window.reclassified,
    ev.Shadowed: on_window.shadowed,
    ev.Pruned: on_window.pruned,
    ev.Lost: on_window.lost,
    ev.Cleared: on_window.cleared,
}
