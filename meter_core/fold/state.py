"""The small state machines that events act on."""

from ..pricing.attachments import Routes
from .attempts import Attempts
from .clock import Clock
from .history import Gauge
from .moments import Moments
from .projections import Projections
from .window import Window


class State:
    def __init__(self, exact: bool, routes: Routes) -> None:
        self.exact = exact
        self.clock = Clock()
        self.window = Window(exact, routes)
        self.attempts = Attempts()
        self.moments = Moments(self.clock, self.attempts)
        self.projections = Projections()

    def gauge(self, seq: int) -> Gauge:
        return self.window.gauge(seq, self.projections.prompt)
