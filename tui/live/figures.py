"""The few figures that the list and the alerts keep of a session."""

from msgspec import Struct
from msgspec.structs import replace

from meter_core import Activity, Cost, Gauge, Identity, Limits, Snapshot, Totals


class Figures(Struct, frozen=True):
    session: Identity
    model: str | None
    activity: Activity
    gauge: Gauge
    limits: Limits
    billed: Totals
    billed_in_full: bool
    problems: int
    compacted: int | None  # When it last was.
    ended: int | None  # When its last turn did, and how.
    ending: str | None
    cost: Cost | None = None
    priced_in_full: bool = True


def figures_of(snapshot: Snapshot, catalogue: bool = True, cost: Cost | None = None) -> Figures:
    moments = snapshot.moments
    rounds = (moments[at] for at in range(len(moments) - 1, max(-1, len(moments) - 50), -1))
    turn = snapshot.last_ended
    return Figures(
        snapshot.session,
        snapshot.model,
        snapshot.activity,
        replace(snapshot.gauge, header=None),  # Its tools would be kept for each of thousands.
        snapshot.limits(catalogue=catalogue),
        snapshot.billed.own,
        snapshot.billed_in_full,
        snapshot.problem_count,
        compacted=next((moment.time for moment in rounds if moment.trigger), None),
        ended=turn.ended if turn else None,
        ending=turn.reason if turn else None,
        cost=cost,
        priced_in_full=snapshot.priced_in_full(cost.priced if cost else None),
    )
