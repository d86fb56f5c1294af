"""Raises alerts in the running app, and keeps the last for the screen to show."""

from collections.abc import Callable

from meter_core import Source

from ..live.figures import Figures
from ..live.setup import Setup
from ..settings import Alerts
from ..text.lines import Line, dotted
from .conditions import Conditions
from .delivery import Command, notification

SHOWN_MS = 30_000


class Alerter:
    def __init__(self, setup: Setup, ring: Callable[[str], object]) -> None:
        """`ring` sounds the bell and sends an escape sequence."""
        self.wanted = setup.alerts != Alerts(command=setup.alerts.command)
        self._setup = setup
        self._ring = ring
        self._conditions = Conditions(setup.alerts, setup.now())
        self._command = Command(setup.alerts.command)
        self._last: tuple[int, Line] = (0, [])

    @property
    def line(self) -> Line:
        until, line = self._last
        return line if self._setup.now() < until else []

    def look(self, source: Source, figures: Figures) -> None:
        now = self._setup.now()
        for alert in self._conditions.raised(source, figures, now):
            self._ring(notification(alert))
            failure = self._command.run(alert)
            self._last = (
                now + SHOWN_MS,
                dotted([(f"▲ {alert.text}", "bold warn")], [(failure, "bad")] if failure else None),
            )
