"""The watch screen's tabs, and what the user has chosen in each."""

from collections.abc import Sequence
from typing import Any, ClassVar

from meter_core import Contents

from ..live.search import Results
from ..text.lines import Line, apart, first_fitting, fit, width_of
from ..text.table import Table
from ..views import contents, ranking
from ..views.attempts import attempts_table
from ..views.audit import audit_table
from ..views.events import events_table
from ..views.family import family_table, has_family
from ..views.hits import hits_table, tally
from ..views.scene import Scene
from ..views.turns import turns_table
from ..widgets.table_view import Cursor


class Tab:
    follows: ClassVar = False  # Its cursor stays on the newest row.
    filters: ClassVar = False
    orders: ClassVar[Sequence[str]] = ()

    def __init__(self) -> None:
        self.name = type(self).__name__
        self.cursor = Cursor(self.follows)
        self.filter = ""
        self.order = 0

    def table(self, scene: Scene, width: int, height: int) -> Table[Any]:
        raise NotImplementedError

    def note(self) -> str:
        """What stands beside the tabs."""
        notes = (f"“{self.filter}”" if self.filter else "", self.orders[self.order] if self.order else "")
        return " · ".join(filter(None, notes))

    def next_order(self) -> None:
        self.order = (self.order + 1) % len(self.orders)
        self.cursor = Cursor(self.follows and not self.order)


class Attempts(Tab):
    follows = filters = True
    orders = tuple(order.name for order in ranking.ORDERS)
    _ranking: tuple[tuple[int, str], ranking.Ranking] | None = None

    @property
    def in_order(self) -> bool:
        return not (self.order or self.filter)

    def table(self, scene: Scene, width: int, height: int) -> Table[Any]:
        if self.in_order:
            return attempts_table(scene, width)
        order, choice = ranking.ORDERS[self.order], (self.order, self.filter)
        if self._ranking is None or self._ranking[0] != choice:
            self._ranking = (choice, ranking.Ranking(order, self.filter))
        return attempts_table(scene, width, self._ranking[1].pick(scene.snapshot), order.column)

    def show(self, index: int, count: int) -> None:
        """Puts the cursor on an attempt, and leaves it there."""
        self.order, self.filter, self.cursor.follows = 0, "", True
        self.cursor.move(index, count)
        self.cursor.following = False


class ContentsTab(Tab):
    filters = True
    orders = tuple(f"by {order}" for order in contents.ORDERS)

    def __init__(self) -> None:
        super().__init__()
        self.name = "Contents"
        self.opened: dict[str, bool] = {}
        self._contents = {False: Contents(), True: Contents(fixed=True)}

    def table(self, scene: Scene, width: int, height: int) -> Table[Any]:
        view = contents.ContentsView(
            list(contents.ORDERS)[self.order], self.filter, self.opened, height // 12
        )
        return contents.contents_table(scene, self._contents[scene.fixed], view)


class Turns(Tab):
    follows = True

    def table(self, scene: Scene, width: int, height: int) -> Table[Any]:
        return turns_table(scene)


class Events(Tab):
    follows = filters = True

    def table(self, scene: Scene, width: int, height: int) -> Table[Any]:
        return events_table(scene, self.filter)


class Family(Tab):
    def table(self, scene: Scene, width: int, height: int) -> Table[Any]:
        return family_table(scene)


class Audit(Tab):
    def table(self, scene: Scene, width: int, height: int) -> Table[Any]:
        return audit_table(scene, width)


class Search(Tab):
    """It is there from `/` until Esc. Its filter is the text that is searched for."""

    results = Results()

    def table(self, scene: Scene, width: int, height: int) -> Table[Any]:
        if self.results.error:
            empty = f"Cannot search: {self.results.error}"
        elif self.results.progress is None:
            empty = f"The session never held “{self.filter}”."
        else:
            empty = "Searching…"
        return hits_table(self.results.hits, self.filter, scene, width, empty if self.filter.strip() else "")

    def note(self) -> str:
        found = self.results
        going = (
            " · incomplete" if found.error else "" if found.progress is None else f" · {found.progress:.0%}"
        )
        return tally(found.hits, found.in_window) + going if self.filter.strip() else ""


class Tabs:
    def __init__(self) -> None:
        self.attempts, self.contents, self.audit = Attempts(), ContentsTab(), Audit()
        self.search: Search | None = None
        self.current: Tab = self.attempts
        self._before_search: Tab = self.attempts
        self._first: list[Tab] = [self.attempts, self.contents, Turns(), Events()]
        self._family = Family()

    def shown(self, scene: Scene) -> list[Tab]:
        family = [self._family] if has_family(scene) or self.current is self._family else []
        return [*self._first, *family, self.audit, *([self.search] if self.search else [])]

    def step(self, by: int, scene: Scene) -> None:
        shown = self.shown(scene)
        self.current = shown[(shown.index(self.current) + by) % len(shown)]

    def open_search(self) -> Search:
        if self.current is not self.search:
            self._before_search = self.current
        self.current = self.search = Search()
        return self.search

    def close_search(self) -> None:
        self.current, self.search = self._before_search, None

    def names(self, scene: Scene, width: int) -> Line:
        """One piece for each tab, in order, so that a click can be traced to its tab."""
        shown, current = self.shown(scene), self.current
        roomy = [(f" {tab.name} ", "badge on_accent" if tab is current else "dim") for tab in shown]
        tight = [(f"{tab.name} ", "bold accent" if tab is current else "dim") for tab in shown]
        least = [
            (text if tab is current else f"{text[:3]} ", style)
            for tab, (text, style) in zip(shown, tight, strict=True)
        ]
        return first_fitting(width, roomy, tight, least)

    def line(self, scene: Scene, width: int, aside: Line) -> Line:
        """`aside` stands at the right, unless the tab has something to say there."""
        if note := self.current.note():
            aside = [(note, "accent")]
        names = self.names(scene, width - width_of(aside) - 1)
        room = width - width_of(names) - 1
        return apart(names, fit(aside, min(room, width_of(aside))), width) if aside and room >= 5 else names
