"""What is in the window, and how much that is: the surface, the header, the anchor and the limits."""

from bisect import bisect_right

from msgspec.structs import replace

from ..model.events import Offloaded
from ..model.items import Header, Node
from ..model.rules import Rules
from ..model.usage import Usage
from ..tokens.attachments import priced
from .anchor import Anchor, header_tokens, weigh
from .history import Gauge
from .limits import LimitsTracker
from .projections import ContextBreakdown
from .surface import Surface


class Window:
    def __init__(self, rules: Rules) -> None:
        self.surface = Surface()
        self.header: Header | None = None
        self.anchor: Anchor | None = None
        self.limits = LimitsTracker(rules)
        self.has_gaps = False
        self._rules = rules
        self._anchors: list[Anchor] = []  # For rewinds, which an agent's own meter does not know.
        self._least: Anchor | None = None  # Where the estimate was smallest, and so erred least.
        self._partly_logged = not rules.logs_whole_header

    @property
    def overhead(self) -> int:
        """What is sent with every request but is not in the log."""
        return self._least.unlogged if self._partly_logged and self._least else 0

    def tokens(self) -> int:
        _, baseline, delta = weigh(self.anchor, self.header, self.surface.tokens, self._rules, self.overhead)
        return max(0, baseline + delta)

    def gauge(self, seq: int, last_prompt: int | None) -> Gauge:
        surface, header, overhead = self.surface, self.header, self.overhead
        kind, baseline, delta = weigh(self.anchor, header, surface.tokens, self._rules, overhead)
        prompt_node = surface.system.heuristic_tokens if surface.system else 0
        system, tools = (header.system_tokens, header.tools_tokens) if header else (0, 0)
        messages = surface.heuristic_tokens - prompt_node
        if self._partly_logged:
            breakdown = ContextBreakdown(
                system if header and header.system else None,
                tools if header and header.tools is not None else None,
                messages,
                (self.anchor.unlogged if self.anchor else 0) or overhead or None,
            )
        else:
            breakdown = ContextBreakdown(system + prompt_node, tools, messages)
        return Gauge(
            seq,
            tokens=max(0, baseline + delta),
            measured=kind == "usage",
            estimate=system + tools + surface.tokens,
            breakdown=breakdown,
            last_prompt=last_prompt,
            header=header,
            logged_limits=self.limits.limits,
            peak_prompt=self.limits.peak_prompt,
        )

    def priced(self, node: Node) -> Node:
        return priced(node, self.header, self._rules)

    def set_header(self, header: Header, now: int) -> None:
        old, self.header = self.header, header
        self._partly_logged = not self._rules.logs_whole_header and (
            header.system is None or header.tools is None
        )
        if old is None or (old.provider, old.model) != (header.provider, header.model):
            self.surface.reprice(self.priced, now)
            self.limits.start_over()

    def tokens_at(self, seq: int, now: int) -> int:
        """An earlier surface, at today's prices."""
        return sum(self.priced(node).tokens for node in self.surface.view(now).at(seq))

    def set_anchor(self, now: int, usage: Usage | None, before: int, reply: int) -> None:
        """`before` is the surface that was sent, and `reply` the estimate of what came back."""
        if usage is None or (self._rules.own_meter and self.header is None):
            if self._rules.own_meter:
                self.anchor = Anchor(now, self.header, None, before + reply)
            return
        prompt = usage.prompt
        total = prompt + (max(reply, usage.output_tokens) if usage.provisional else usage.output_tokens)
        if self._rules.own_meter:
            # No tokenizer is this far below the estimate: a lost record has left too much on the surface.
            stands = self.has_gaps and total < 0.6 * (before + reply)
            self.anchor = Anchor(now, self.header, total, before + reply, 0, stands)
            return
        unlogged = max(0, prompt - before - header_tokens(self.header))
        self.anchor = Anchor(now, self.header, total, before + reply, unlogged)
        self._anchors.append(self.anchor)
        if self._least is None or self.anchor.anchored < self._least.anchored:
            self._least = self.anchor

    def offload(self, event: Offloaded, now: int) -> None:
        for seq, indexes in event.targets:
            if node := self.surface.get(seq):
                attachments = list(node.attachments)
                images = [at for at, one in enumerate(attachments) if one.kind == "image"]
                for index in set(indexes).intersection(range(len(images))):
                    attachments[images[index]] = replace(attachments[images[index]], offloaded=True)
                self.surface.replace(
                    seq, seq, self.priced(replace(node, attachments=tuple(attachments))), now
                )

    def clear(self, keep: frozenset[int], now: int) -> None:
        # The old count less an estimate of nearly all of it would leave the estimate's whole error.
        self.surface.keep_only(keep, now)
        self._reset_anchor(None, now)

    def rewind(self, seq: int, now: int) -> None:
        self.surface.restore(seq, now)
        at = bisect_right(self._anchors, seq, key=lambda anchor: anchor.seq)
        self._reset_anchor(self._anchors[at - 1] if at else None, now)

    def _reset_anchor(self, anchor: Anchor | None, now: int) -> None:
        self.anchor = replace(anchor, seq=now) if anchor else Anchor(now, None, None, 0)
        self._anchors.append(self.anchor)
