"""All that the fold knows: the small state machines that events act on. It holds values only, no code."""

from ..model.identity import Identity
from ..model.items import Header
from ..model.rules import Rules
from ..model.usage import Quota
from .attempts import Attempts
from .clock import Clock
from .gauge import Gauge
from .moments import Moments
from .projections import Projections
from .window import Window


class State:
    def __init__(self, agent: str, rules: Rules) -> None:
        self.rules = rules
        self.identity = Identity(agent)
        self.clock = Clock()
        self.window = Window(rules)
        self.attempts = Attempts(rules)
        self.moments = Moments(self.clock, self.attempts)
        self.projections = Projections()
        self.quotas: tuple[Quota, ...] = ()
        self.backoff_until: float | None = None
        self.step_start: tuple[int, int, Header | None] = (-1, 0, None)  # The seq, tokens and their prices.
        self.revisable: dict[object, tuple[int, int]] = {}  # A row's index, and the surface it was sent.
        self.summary_is_manual = False
        self.summary_is_due = False  # The window was cleared, and the next message is the summary.

    def gauge(self, seq: int) -> Gauge:
        return self.window.gauge(seq, self.projections.prompt)

    def pack(self) -> None:
        self.attempts.rows.pack()
        self.window.pack()
