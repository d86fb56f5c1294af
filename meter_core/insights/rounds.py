"""What a round of pruning or a summary bought, and what it cost."""

from msgspec import Struct

from ..fold.history import Moment
from ..fold.snapshot import Snapshot


class Round(Struct, frozen=True):
    freed: int
    billed_again: int | None  # None until a reply has reported its cache reads.
    steps_gained: int  # Until the next round.
    ongoing: bool  # No round has followed, so more steps may yet be gained.


def round_of(moment: Moment, snapshot: Snapshot) -> Round:
    end = snapshot.steps if moment.next_round is None else moment.next_round
    return Round(
        moment.before - moment.after, moment.billed_again, end - moment.step, moment.next_round is None
    )


def compactions_in(snapshot: Snapshot) -> list[Moment]:
    """The session's own. A prune and the summary that follows it before the same step are one."""
    rounds = [one for one in snapshot.moments if one.trigger and not one.inherited]
    return [one for one in rounds if one.kind == "summary" or one.next_round != one.step]
