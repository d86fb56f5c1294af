"""The watch screen's tabs, and what the user has chosen in each."""

from typing import Any

from msgspec.structs import replace

from meter_core import Contents

from ..text.lines import Line, apart, first_fitting, width_of
from ..text.table import Table
from ..views.attempts import attempts_table
from ..views.contents import ORDERS, ContentsView, contents_table
from ..views.events import events_table
from ..views.family import family_table
from ..views.scene import Scene
from ..views.turns import turns_table
from ..widgets.table_view import Cursor

NAMES = ("Attempts", "Contents", "Turns", "Events", "Family")
FILTERED = ("Contents", "Events")


class Tabs:
    def __init__(self) -> None:
        self.name = NAMES[0]
        self.cursors = {name: Cursor(follows=name in ("Attempts", "Turns", "Events")) for name in NAMES}
        self.filters = dict.fromkeys(NAMES, "")
        self._contents = {False: Contents(), True: Contents(fixed=True)}
        self._view = ContentsView()

    @property
    def cursor(self) -> Cursor:
        return self.cursors[self.name]

    def table(self, scene: Scene, width: int, height: int) -> Table[Any]:
        if self.name == "Contents":
            return contents_table(
                scene,
                self._contents[scene.fixed],
                replace(self._view, filter=self.filters[self.name], preview=height // 12),
            )
        if self.name == "Events":
            return events_table(scene, self.filters[self.name])
        if self.name == "Turns":
            return turns_table(scene)
        return family_table(scene) if self.name == "Family" else attempts_table(scene, narrow=width < 60)

    def step(self, by: int) -> None:
        self.name = NAMES[(NAMES.index(self.name) + by) % len(NAMES)]

    def toggle_group(self, name: str) -> None:
        self._view = replace(self._view, opened=self._view.opened ^ {name})

    def next_order(self) -> None:
        orders = list(ORDERS)
        self._view = replace(self._view, order=orders[(orders.index(self._view.order) + 1) % len(orders)])

    def line(self, width: int) -> Line:
        """One piece for each tab, in order, so that a click can be traced to its tab."""
        roomy = [(f" {name} ", "badge on_accent" if name == self.name else "dim") for name in NAMES]
        tight = [(f"{name} ", "bold accent" if name == self.name else "dim") for name in NAMES]
        tabs, wanted = first_fitting(width, roomy, tight), self.filters[self.name]
        if wanted and width_of(tabs) + 8 < width:
            return apart(tabs, [(f"/{wanted}"[: width - width_of(tabs) - 2], "accent")], width)
        return tabs
