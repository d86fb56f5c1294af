"""The size of each part, from the provider's counts.

Every reply is a measurement. Between two requests with nothing removed, the prompt grows by the last
reply, whose size is its output count, and by what was added to it, which shares the rest by its estimates.
Until then a part is estimated at the ratio that the session has shown. The sizes, what is not logged and
what is unexplained always add up to `total`, which after a reply is the provider's own count.
"""

from collections.abc import Iterable
from copy import copy
from typing import NamedTuple, get_args

from msgspec import Struct

from ..model.items import OUTPUT, Basis, Node, Part, PartKind
from ..model.rules import Rules
from ..model.usage import Usage
from ..tokens.estimate import apportion
from ..tokens.ratios import Ratios, tokenizer_of

SPREAD = 8  # A shortfall is taken from the newest parts that hold this many times as much.
RESHARE = 1.01  # A reply of hundreds of blocks is shared out again only when it has grown so much.
LONG_REPLY = 100  # Blocks.
LEEWAY = 1000  # What a client may wrap an addition in without logging it.


class Size(Struct, gc=False, eq=False):
    """A part's size since some seq, and what it was before."""

    part: Part
    tokens: int
    basis: Basis
    since: int
    earlier: Size | None = None

    def at(self, seq: int) -> Size:
        size = self
        while size.since > seq and size.earlier is not None:
            size = size.earlier
        return size


class Dropped(NamedTuple):
    seq: int  # Of the first part.
    tokens: int


class Sizes:
    """`now` is the fold's clock."""

    def __init__(self, rules: Rules) -> None:
        self.total = 0
        self.of_kind: dict[PartKind, int] = dict.fromkeys(get_args(PartKind.__value__), 0)
        self.unlogged: int | None = None  # A system prompt and tools that the log lacks.
        self.unexplained = 0  # Growth that nothing in the log can account for.
        self.revisions = 0  # How often sizes that had been settled were changed.
        self.settled_until = -1  # Parts that came by this seq are settled.
        self.ratios = Ratios(tokenizer_of(None))
        self._by_fixed_estimate = rules.own_meter  # So that what is not yet sent adds up to that meter.
        self._header_logged = rules.logs_whole_header
        self._live: dict[Size, None] = {}  # Sets, in the order that their members came.
        self._unsent: dict[Size, None] = {}
        self._uncounted: dict[Size, None] = {}  # Sent, but in no count yet.
        self._reasoning: dict[Size, None] = {}
        self._reply: dict[Size, int] = {}  # With the estimate of each.
        self._output: Usage | None = None
        self._shared_among = 0  # How many parts the reply had when its output was last shared out,
        self._shared_out = 0  # and what that output was.
        self._unlogged_before: int | None = None
        self._cut = True  # Something was removed since the last count, or there has been none.
        self._recount = False  # The model changed since then.

    def enter(self, node: Node, now: int) -> tuple[Size, ...]:
        """A size for each part of a new node."""
        sizes, replied = [], False
        for part in node.parts:
            estimate = self.ratios.tokens(part)
            size = Size(part, part.tokens if self._by_fixed_estimate else estimate, "estimated", now)
            sizes.append(size)
            self._hold(size)
            if part.kind in OUTPUT:
                self._reply[size], replied = estimate, True
        if node.attachments and self._by_fixed_estimate:
            for size, attachment in zip(reversed(sizes), reversed(node.attachments), strict=False):
                self._resize(size, max(0, size.tokens + attachment.surcharge), "estimated", now)
        if replied and self._output is not None and not self._output.provisional:
            if len(self._reply) > self._shared_among * RESHARE:
                self._share_output(self._output, now)
            else:
                for size in filter(self._reply.__contains__, sizes):
                    self._resize(size, 0, "shared", now)
        return tuple(sizes)

    def bring_back(self, sizes: Iterable[Size]) -> tuple[Size, ...]:
        """Parts that come back after a rewind keep what was measured of them."""
        copies = tuple(map(copy, sizes))
        for size in copies:
            self._hold(size)
        return copies

    def remove(self, sizes: list[Size], exactly: bool) -> None:
        """`exactly` says that their sizes are counts of their own, so the next growth still measures."""
        self._close_reply()
        for size in sizes:
            del self._live[size]
            self.total -= size.tokens
            self.of_kind[size.part.kind] -= size.tokens
        gone = set(sizes)
        for group in (self._unsent, self._uncounted, self._reasoning):
            for size in gone.intersection(group) if len(group) < len(gone) else gone:
                group.pop(size, None)
        self._cut |= bool(sizes) and not exactly

    def set_unexplained(self, tokens: int) -> None:
        self.total += tokens - self.unexplained
        self.unexplained = tokens

    def set_header(self, model: str | None, logged: bool, new_model: bool) -> None:
        if (start := tokenizer_of(model)) != self.ratios.start:
            self.ratios = Ratios(start)
        self._recount |= new_model and self.settled_until >= 0
        if logged != self._header_logged:
            self.total -= self.unlogged or 0
            self._header_logged, self.unlogged, self._cut = logged, None, True
            # The split between the header and the first messages was a guess, which can now be bettered.
            self._unsent |= dict.fromkeys(size for size in self._live if size.basis == "estimated")

    def send(self) -> None:
        """A request goes out with all that is there now."""
        self._close_reply()
        self._uncounted |= self._unsent
        self._unsent = {}

    def count_output(self, usage: Usage, now: int) -> None:
        last, self._output = self._output, usage
        if last and self._shared_among >= LONG_REPLY and self._is_barely_more(usage, last):
            newest = next(reversed(self._reply))
            self._resize(newest, newest.tokens + usage.output_tokens - last.output_tokens, "shared", now)
        elif usage != last:
            self._share_output(usage, now)

    def count_prompt(self, prompt: int, sent_after: int, now: int) -> Dropped | None:
        """The provider's count of the last request that was sent. It can show that reasoning was left out."""
        new: dict[Size, int] = {}
        self._unlogged_before = self.unlogged
        growth, expected = prompt - self.total, 0
        for size in self._uncounted:
            part = size.part
            new[size] = estimate = size.tokens if part.visual == part.tokens else self.ratios.tokens(part)
            growth, expected = growth + size.tokens, expected + estimate
            self.revisions += part.place.seq <= self.settled_until
        for size in self._unsent:
            growth += size.tokens
        dropped = self._drop_reasoning(expected - growth, now) if growth < expected // 2 else None
        growth += dropped.tokens if dropped else 0
        if self._explains(new, expected, growth):
            self._share(new, growth, now, not self._cut)
            if not self._cut or self.settled_until < 0:
                self.ratios.learn([size.part for size in new], growth)
        else:
            for size, tokens in new.items():
                self._resize(size, tokens, "estimated", now)
            self._absorb(growth - expected, now)
        self._uncounted, self.settled_until = {}, sent_after
        self._cut = self._recount = False
        return dropped

    def take_back_count(self, sent_after: int, now: int) -> None:
        """The last count was of another request than this window's."""
        for size in self._live:
            if size.since > sent_after:
                then = size.at(sent_after)
                self._resize(size, then.tokens, then.basis, now)
        self.total += (self._unlogged_before or 0) - (self.unlogged or 0)
        self.unlogged = self._unlogged_before
        self.revisions += 1

    def _hold(self, size: Size) -> None:
        kind = size.part.kind
        self._live[size] = None
        self.total += size.tokens
        self.of_kind[kind] += size.tokens
        if size.basis == "estimated":
            self._unsent[size] = None
        if kind == "reasoning":
            self._reasoning[size] = None

    def _explains(self, new: dict[Size, int], expected: int, growth: int) -> bool:
        """Whether the growth can be that of these parts alone."""
        if not new or growth < 0 or self._recount or (self.unlogged is None and not self._header_logged):
            return False
        least, most = expected // 8 - 50, 4 * expected + LEEWAY  # No text has more tokens than bytes.
        if self._cut and self.settled_until >= 0:  # Any error in the size of what went is in the growth too.
            least, most = expected // 2, expected * 3 // 2 + 50
        return least <= growth and (growth <= most or any(size.part.hidden for size in new))

    def _share(self, weights: dict[Size, int], total: int, now: int, measured: bool) -> None:
        if len(weights) == 1:
            for size in weights:
                self._resize(size, total, "measured" if measured else "shared", now)
            return
        # What hides its size, and has no pixels to go by, gets all that the others do not need.
        hidden = [size for size in weights if size.part.hidden and not size.part.visual]
        if hidden and (spare := total - sum(weights.values())) > 0:
            more = zip(hidden, apportion(spare, [weights[size] for size in hidden]), strict=True)
            weights = weights | {size: weights[size] + tokens for size, tokens in more}
        for size, tokens in zip(weights, apportion(total, weights.values()), strict=True):
            self._resize(size, tokens, "shared", now)

    def _is_barely_more(self, usage: Usage, last: Usage) -> bool:
        plain = not (usage.provisional or last.provisional or usage.reasoning_tokens or last.reasoning_tokens)
        return plain and last.output_tokens < usage.output_tokens <= self._shared_out * RESHARE

    def _share_output(self, usage: Usage, now: int) -> None:
        reply, output = self._reply, usage.output_tokens
        self._shared_among, self._shared_out = len(reply), output
        if usage.provisional or not reply:
            return
        # Reasoning has a count of its own. If the log has no such part, it is not sent again.
        if usage.reasoning_tokens:
            reasoning = min(usage.reasoning_tokens, output)
            thought = {size: weight for size, weight in reply.items() if size.part.kind == "reasoning"}
            reply = {size: weight for size, weight in reply.items() if size not in thought}
            output -= reasoning
            self._share(thought, reasoning, now, measured=True)
        self._share(reply, output, now, measured=True)

    def _close_reply(self) -> None:
        """A placeholder count settles nothing, so the next prompt's growth has to."""
        if self._output is not None and not self._output.provisional:
            for size in self._reply:
                self._unsent.pop(size, None)
        self._reply, self._output = {}, None

    def _drop_reasoning(self, shortfall: int, now: int) -> Dropped | None:
        """Some providers leave earlier reasoning out of a prompt."""
        earlier = [
            size for size in self._reasoning if size not in self._uncounted and size not in self._unsent
        ]
        tokens = sum([size.tokens for size in earlier])
        if tokens < 50 or abs(shortfall - tokens) > shortfall // 3:
            return None
        for size in earlier:
            self._resize(size, 0, "estimated", now)
            del self._reasoning[size]
        self.revisions += 1
        return Dropped(earlier[0].part.place.seq, tokens)

    def _absorb(self, gap: int, now: int) -> None:
        """Makes the total that of the count, where the new parts cannot."""
        if self.unlogged is None and not self._header_logged:
            self.unlogged = max(0, gap)
            self.total += self.unlogged
            gap -= self.unlogged
        elif gap > 0 and not self._recount:
            self.set_unexplained(self.unexplained + gap)
            return
        elif gap < 0:
            taken = min(self.unexplained, -gap)
            self.set_unexplained(self.unexplained - taken)
            gap += taken
        if gap:
            self._spread(gap, now)

    def _spread(self, gap: int, now: int) -> None:
        """Another model counts all anew. Otherwise nothing says what shrank, so the newest parts do."""
        sizes, held = [], 0
        for size in reversed(self._live):
            if held >= -SPREAD * gap and not self._recount:
                break
            if size.tokens and size not in self._unsent:
                sizes.append(size)
                held += size.tokens
        unlogged = (self.unlogged or 0) if self._recount or held < -2 * gap else 0
        if not held + unlogged:
            self.set_unexplained(self.unexplained + gap)
            return
        *shares, left = apportion(held + unlogged + gap, [*(size.tokens for size in sizes), unlogged])
        for size, tokens in zip(sizes, shares, strict=True):
            if tokens != size.tokens:
                self._resize(size, tokens, "shared" if self._recount else "estimated", now)
        if unlogged:
            self.total += left - unlogged
            self.unlogged = left
        self.revisions += 1

    def _resize(self, size: Size, tokens: int, basis: Basis, now: int) -> None:
        if size.since != now:
            size.earlier, size.since = Size(size.part, size.tokens, size.basis, size.since, size.earlier), now
        change, size.tokens, size.basis = tokens - size.tokens, tokens, basis
        self.total += change
        self.of_kind[size.part.kind] += change
