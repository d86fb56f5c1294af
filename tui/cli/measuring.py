"""Measures a whole home, on every core if there is enough to read.

No row can be printed until all are known, since the last may be a child of the first. So they wait in
compressed shares, and memory is about level however many there are.
"""

import os
import pickle
import signal
import sys
from bisect import bisect_right
from collections.abc import Callable, Iterator
from compression.zstd import compress, decompress
from functools import lru_cache, partial
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from meter_core import Listing, OptionNames
from meter_core.model.tree import Link, in_families

from ..live.session_list import Listed, SessionList

MOST_CORES = 8
SHARES_FOR_A_CORE, MOST_IN_A_SHARE = 16, 32
PER_LOG, WORTH_SHARING = 20_000, 4_000_000  # Bytes.


class Share(Struct):
    """Some sessions in a row. They are packed as `Listing`s, and come back as `Listed`."""

    first: int
    work: int
    packed: bytes
    links: list[Link] = []

    def unpacked(self) -> Any:
        return pickle.loads(decompress(self.packed))


def shared_out(listings: list[Listing]) -> list[Share]:
    works = [one.size + PER_LOG for one in listings]
    most = sum(works) // (SHARES_FOR_A_CORE * _cores())
    shares, first, work = [], 0, 0
    for end, more in enumerate(works, 1):
        work += more
        if work >= most or end in (first + MOST_IN_A_SHARE, len(listings)):
            shares.append(Share(first, work, _packed(listings[first:end])))
            first, work = end, 0
    return shares


def measured(shares: list[Share], options: OptionNames) -> Iterator[Listed]:
    """In their order, but with children under their parents."""
    done = sorted(_on_every_core(partial(_measure, options=options), shares), key=lambda one: one.first)
    firsts = [share.first for share in done]
    members_of = lru_cache(maxsize=8)(lambda at: done[at].unpacked())
    for index, depth in in_families([link for share in done for link in share.links]):
        at = bisect_right(firsts, index) - 1
        yield replace(members_of(at)[index - firsts[at]], depth=depth)


def _on_every_core(measure: Callable[[Share], Share], shares: list[Share]) -> list[Share]:
    if _cores() < 2 or len(shares) < 2 or sum(share.work for share in shares) < WORTH_SHARING:
        return list(map(measure, shares))
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    # A forked worker has its imports already.
    context = get_context("fork" if sys.platform == "linux" else None)
    try:
        with ProcessPoolExecutor(_cores(), context, signal.signal, (signal.SIGINT, signal.SIG_DFL)) as pool:
            # On Ctrl-C, `map` would cancel what is left, and the pool would then print a traceback.
            try:
                work = [pool.submit(measure, one) for one in sorted(shares, key=lambda one: -one.work)]
                return [one.result() for one in work]
            except BaseException:
                pool.terminate_workers()
                raise
    except OSError, NotImplementedError:  # Some sandboxes allow no processes or no semaphores.
        return list(map(measure, shares))


def _measure(share: Share, options: OptionNames) -> Share:
    members = list(map(SessionList(None, options).measured, map(Listed, share.unpacked())))
    return replace(share, packed=_packed(members), links=[one.link for one in members])


def _packed(sessions: object) -> bytes:
    return compress(pickle.dumps(sessions), 1)


def _cores() -> int:
    return min(MOST_CORES, os.process_cpu_count() or 1)
