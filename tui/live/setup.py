"""What the app is asked to watch, and how."""

import time
from collections.abc import Callable
from datetime import tzinfo
from pathlib import Path

from msgspec import Struct, field

from meter_core import OptionNames, Source

from ..settings import Alerts


class Setup(Struct, frozen=True):
    source: Source | None
    cwd: Path | None = None  # Given, the app moves on to new sessions of this folder.
    agent: str | None = None
    options: OptionNames = field(default_factory=OptionNames)
    everything: bool = False  # Monitor every session.
    alerts: Alerts = Alerts()
    theme: str = "dark"
    clock: Callable[[], float] = time.time
    zone: tzinfo | None = None

    def now(self) -> int:
        return int(self.clock() * 1000)
