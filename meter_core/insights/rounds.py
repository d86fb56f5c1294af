"""What a round of pruning or a summary bought, and what it cost."""

from msgspec import Struct

from ..fold.history import Moment
from ..fold.snapshot import Snapshot

ROUNDS = ("prune", "summary")
_LOOK_AHEAD = 32  # Failed attempts and summary calls can come before the next reply.


class Round(Struct, frozen=True):
    freed: int
    billed_again: int | None  # None until a reply has reported its cache reads.
    steps_gained: int  # Until the next round.
    ongoing: bool  # No round has followed, so more steps may yet be gained.


def round_of(moment: Moment, snapshot: Snapshot) -> Round:
    following = snapshot.attempts[moment.attempt : moment.attempt + _LOOK_AHEAD]
    reply = next((row for row in following if row.kind == "reply" and row.usage), None)
    again = None
    if reply and reply.usage and reply.usage.cache_read_tokens is not None:
        miss = reply.cache_miss
        again = miss.tokens if miss and miss.cause == moment.kind else 0
    end = snapshot.steps if moment.next_round is None else moment.next_round
    return Round(moment.before - moment.after, again, end - moment.step, moment.next_round is None)
