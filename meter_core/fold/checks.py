"""What a record must keep to. It is checked before anything changes, so it fails the same way every time."""

from ..events import Entry, Message, Settled, Step, StepEnded, StepStarted
from .state import State


def fault(state: State, entry: Entry) -> str | None:
    if not state.exact:
        return None  # The steps of other logs are numbered by their reader, and they replace no ranges.
    step = state.attempts.step
    for event in entry.events:
        if type(event) is Message:
            if event.replaces is not None and (found := _range_fault(state, event.replaces, entry.seq)):
                return found
        elif type(event) is StepStarted:
            if step is not None:
                return f"step {_name(event.step)} starts before step {_name(step)} has ended"
        elif type(event) is StepEnded:
            if event.step != step:
                return f"step {_name(event.step)} ends but is not open"
        elif type(event) is Settled and event.step is not None and event.step != step:
            return f"a reply belongs to step {_name(event.step)}, which is not open"
    return None


def _range_fault(state: State, replaces: tuple[int, int], seq: int) -> str | None:
    start, end = replaces
    if not state.window.surface.holds(start, end):
        return f"the range {start}–{end} to replace is reversed or not in the window"
    shadow = state.projections.shadow_for(seq)
    if shadow and shadow.replaces != replaces:
        return f"the range {start}–{end} to replace is not the one just compacted"
    return None


def _name(step: Step) -> str:
    return f"{step[0]}.{step[1]}"
