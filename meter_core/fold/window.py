"""What is in the window, and how much that is: the surface, the header, their sizes, and the limits."""

from operator import attrgetter

from msgspec.structs import replace

from ..model.events import Offloaded
from ..model.items import Header, Node
from ..model.rows import RowsBuilder
from ..model.rules import Rules
from ..tokens.attachments import priced
from .anchor import Anchor, Weight, by_own_meter, by_sizes
from .gauge import Gauge, Sized
from .limits import LimitsTracker
from .nodes import Nodes
from .projections import ContextBreakdown
from .sizes import Sizes
from .surface import Surface

HEAD_FIRST = 1 << 60  # Keeps the header's parts in order, before any message.


class Window:
    def __init__(self, rules: Rules) -> None:
        self.sizes = Sizes(rules)
        self.surface = Surface(self.sizes)
        self.header: Header | None = None
        self.anchor: Anchor | None = None
        self.limits = LimitsTracker(rules)
        self.has_gaps = False
        self._rules = rules
        self._head = Surface(self.sizes)  # The header's parts, a node each.
        self._in_head: dict[int, int] = {}  # From a part's digest to its node's seq, which is only a count.
        self._head_nodes = 0
        self._anchors = RowsBuilder[Anchor]()  # For rewinds, which an agent's own meter does not know.

    def nodes(self, now: int) -> Nodes:
        return Nodes(
            self.surface.view(now), self._head.view(now), now, self.sizes.settled_until, self.sizes.revisions
        )

    def pack(self) -> None:
        for history in (self.surface, self._head, self._anchors):
            history.pack()

    def weigh(self) -> Weight:
        if self._rules.own_meter:
            return by_own_meter(self.anchor, self.header, self.surface.tokens)
        return by_sizes(self.anchor, self.header, self.sizes.total)

    def tokens(self) -> int:
        if not self._rules.own_meter:
            return max(0, self.sizes.total)
        _, baseline, delta = self.weigh()
        return max(0, baseline + delta)

    def gauge(self, seq: int, last_prompt: int | None) -> Gauge:
        surface, header, sizes = self.surface, self.header, self.sizes
        kind, baseline, delta = self.weigh()
        system, tools = (header.system_tokens, header.tools_tokens) if header else (0, 0)
        estimate, messages, system_size = system + tools + surface.tokens, surface.heuristic_tokens, 0
        if header and header.system:
            system_size = self._head.sizes_of(self._in_head[header.system.digest])[0].tokens
        if (prompt := surface.system) is not None:
            system += prompt.node.heuristic_tokens
            messages -= prompt.node.heuristic_tokens
            system_size += prompt.sizes[0].tokens
        whole, of_kind = self._rules.logs_whole_header, sizes.of_kind
        replies = of_kind["reply"] + of_kind["reasoning"] + of_kind["call"]
        return Gauge(
            seq,
            tokens=max(0, baseline + delta),
            measured=kind == "usage",
            estimate=estimate,
            breakdown=ContextBreakdown(
                system if whole or system else None,
                tools if whole or (header and header.tools is not None) else None,
                messages,
                sizes.unlogged,
            ),
            sized=Sized(
                sizes.total, system_size, of_kind["schema"], sizes.unexplained, replies, of_kind["result"]
            ),
            last_prompt=last_prompt,
            header=header,
            logged_limits=self.limits.limits,
            peak_prompt=self.limits.peak_prompt,
        )

    def priced(self, node: Node) -> Node:
        return priced(node, self.header, self._rules)

    def set_header(self, header: Header, now: int) -> None:
        old, self.header = self.header, header
        logged = self._rules.logs_whole_header or (header.system is not None and header.tools is not None)
        self.sizes.set_header(
            header.model, logged, new_model=bool(old and old.model and old.model != header.model)
        )
        parts = {part.digest: part for part in header.parts}
        self._head.drop(
            [self._in_head.pop(key) for key in list(self._in_head) if key not in parts], "replaced", now
        )
        for key, part in parts.items():
            if key not in self._in_head:
                self._in_head[key] = self._head_nodes = self._head_nodes + 1
                self._head.append(
                    Node(self._head_nodes, part.tokens, part.tokens, (part,)),
                    now,
                    self._head_nodes - HEAD_FIRST,
                )
        if old is None or (old.provider, old.model) != (header.provider, header.model):
            self.surface.reprice(self.priced, now)
            self.limits.start_over(header.model)

    def tokens_at(self, seq: int, now: int) -> int:
        """An earlier surface, at today's prices."""
        return sum(self.priced(slot.node).tokens for slot in self.surface.view(now).slots(seq))

    def anchor_at_count(self, now: int, total: int) -> None:
        self._keep(Anchor(now, self.header, total, unexplained=self.sizes.unexplained))

    def anchor_own_meter(self, now: int, total: int | None, anchored: int) -> None:
        """`anchored` is the estimate of the surface that was sent, and of the reply."""
        total = total if self.header else None
        # No tokenizer is this far below the estimate: a lost record has left too much on the surface.
        stands = self.has_gaps and total is not None and total < 0.6 * anchored
        self.anchor = Anchor(now, self.header, total, anchored, stands)

    def offload(self, event: Offloaded, now: int) -> None:
        for seq, indexes in event.targets:
            if node := self.surface.get(seq):
                attachments = list(node.attachments)
                images = [at for at, one in enumerate(attachments) if one.kind == "image"]
                for index in set(indexes).intersection(range(len(images))):
                    attachments[images[index]] = replace(attachments[images[index]], offloaded=True)
                self.surface.reattach(self.priced(replace(node, attachments=tuple(attachments))), now)

    def clear(self, keep: frozenset[int], now: int) -> None:
        self.surface.keep_only(keep, "summary", now)
        self.sizes.set_unexplained(0)
        self._keep(Anchor(now, None, None))

    def rewind(self, seq: int, now: int) -> None:
        self.surface.restore(seq, now)
        anchors = self._anchors.view()
        at = anchors.bisect(seq + 1, attrgetter("seq"))
        anchor = replace(anchors[at - 1], seq=now) if at else Anchor(now, None, None)
        self.sizes.set_unexplained(anchor.unexplained)
        self._keep(anchor)

    def _keep(self, anchor: Anchor) -> None:
        self.anchor = anchor
        self._anchors.append(anchor)
