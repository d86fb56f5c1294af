"""The order that events come in, for every agent.

    turn:  TurnStarted  step…  TurnEnded
    step:  StepStarted  attempt  (Retried or Resumed  attempt)…  StepEnded
    attempt:  [Responding]  [Sampled…]  Settled  [BackedOff]

| Event          | Expects                                  | Otherwise it                          |
|----------------|------------------------------------------|---------------------------------------|
| TurnStarted    | no open turn                             | ends that one as interrupted          |
| TurnEnded      | no open step                             | ends the step first                   |
| StepStarted    | its turn to be open                      | opens the turn                        |
|                | no open step *                           | cuts off the open attempt             |
| StepEnded      | its step to be open *                    | ends whichever is                     |
|                | no open attempt                          | cuts that off                         |
| Retried        | no open attempt                          | cuts that off                         |
| Reopened       | its turn to be the last                  | starts that turn                      |
| Resumed        | the step's last attempt to have failed   | does nothing                          |
| Settled        | an open attempt                          | opens one                             |
|                | the step that it names to be open *      | opens that step                       |
|                | a key that is new                        | revises the attempt that had it       |
| BackedOff      | no open attempt                          | settles that as failed                |
| SummarySettled | a SummaryStarted                         | adds a row only if the call succeeded |
| Shadowed       | its Message in the very next record      | is forgotten                          |
| Pruned         | one of its nodes to be in the window     | does nothing                          |
| Message        | the range that it replaces to be there * | goes where that range would have been |
|                | the range of a Shadowed just before *    | replaces its own range                |

So one lost record does not take the next with it. In a log that names its own steps and ranges, a breach
marked * is also damage. `fault` finds it before anything changes, so it fails the same way every time.
"""

from collections.abc import Callable
from typing import Any

from ..model import events as ev
from .state import State


def fault(state: State, entry: ev.Entry) -> str | None:
    for event in entry.events:
        if (check := _CHECKS.get(type(event))) and (found := check(state, event, entry.seq)):
            return found
    return None


def _step_started(state: State, event: ev.StepStarted, seq: int) -> str | None:
    step = state.attempts.step
    return step and f"step {_name(event.step)} starts before step {_name(step)} has ended"


def _step_ended(state: State, event: ev.StepEnded, seq: int) -> str | None:
    return None if event.step == state.attempts.step else f"step {_name(event.step)} ends but is not open"


def _settled(state: State, event: ev.Settled, seq: int) -> str | None:
    if event.step is None or event.step == state.attempts.step:
        return None
    return f"a reply belongs to step {_name(event.step)}, which is not open"


def _message(state: State, event: ev.Message, seq: int) -> str | None:
    if event.replaces is None:
        return None
    start, end = event.replaces
    if not state.window.surface.holds(start, end):
        return f"the range {start}–{end} to replace is reversed or not in the window"
    shadow = state.projections.shadow_for(seq)
    if shadow and shadow.replaces != event.replaces:
        return f"the range {start}–{end} to replace is not the one just compacted"
    return None


def _name(step: ev.Step) -> str:
    return f"{step[0]}.{step[1]}"


_CHECKS: dict[type, Callable[[State, Any, int], str | None]] = {
    ev.StepStarted: _step_started,
    ev.StepEnded: _step_ended,
    ev.Settled: _settled,
    ev.Message: _message,
}
