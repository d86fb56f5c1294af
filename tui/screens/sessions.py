"""The list of every session, from which one is chosen."""

from typing import ClassVar

from msgspec.structs import replace
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Input

from meter_core import Source

from .. import formats
from ..live.roster import RosterWorker
from ..live.setup import Setup
from ..views.lines import Line, apart, dotted
from ..views.sessions import matching, sessions_sheet
from ..widgets.filter import Filter
from ..widgets.keys import key_line
from ..widgets.panel import Panel
from ..widgets.table import Table


class Sessions(Screen[Source | None]):
    AUTO_FOCUS = "Table"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "watch"),
        Binding("slash", "filter", "filter", priority=True),
        Binding("escape,s", "back", "back", key_display="esc"),
    ]

    class Listed(Message):
        pass

    def __init__(self, setup: Setup, note: str = "") -> None:
        super().__init__()
        self.note = note
        self.worker = RosterWorker(setup.agent, lambda: self.post_message(self.Listed()))
        self._setup = setup
        self._heading, self._table, self._filter, self._keys = Panel(), Table(), Filter(), Panel()

    def compose(self) -> ComposeResult:
        yield from (self._heading, self._table, self._filter, self._keys)

    def on_mount(self) -> None:
        self.worker.start()
        self.set_interval(1, self.draw)

    def on_unmount(self) -> None:
        self.worker.stop()

    def draw(self) -> None:
        table, width, wanted = self._table, self.app.size.width, self._filter.value
        everyone = self.worker.latest
        members = matching(everyone or (), wanted)
        chosen = table.item
        # The cursor stays with its session as the order changes, unless it is still at the top.
        if chosen and table.cursor.row and members is not table.sheet.items:
            sources = (at for at, one in enumerate(members) if one.listing.source == chosen.listing.source)
            table.cursor.row = next(sources, table.cursor.row)
        sheet = sessions_sheet(members, int(self._setup.clock() * 1000))
        if not everyone:
            homes = formats.homes(self.worker.roster.index)
            sheet = replace(sheet, empty="Looking…" if everyone is None else f"No sessions in {homes}")
        table.present(sheet)
        count = (
            f"{len(members):,} of {len(everyone or ()):,} match “{wanted}”" if wanted else f"{len(members):,}"
        )
        title: Line = dotted([(" Sessions", "bold")], [(count, "dim")])
        note: Line = [(self.note + " ", "dim")]
        if self.worker.failure:
            note = [(f"stopped by {self.worker.failure} ", "bad")]
        self._heading.show_all([apart(title, note, width) if width > 60 else title, []])
        self._keys.show_all([key_line(self, width)])
        self.on_table_moved()

    on_sessions_listed = on_resize = on_descendant_focus = draw

    def on_table_moved(self) -> None:
        visible = [member.listing.source for member in self._table.in_sight]
        if visible != self.worker.visible:
            self.worker.visible = visible
            self.worker.wake()

    def on_input_changed(self, event: Input.Changed) -> None:
        self.worker.everything = bool(event.value)
        self.worker.wake()
        self._table.cursor.row = 0
        self.draw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.focused is not self._filter

    def action_filter(self) -> None:
        self._filter.open(self._filter.value)

    def action_back(self) -> None:
        if self._filter.value:
            self._filter.value = ""
        else:
            self.dismiss(None)

    def action_choose(self) -> None:
        if member := self._table.item:
            self.dismiss(member.listing.source)

    on_table_chosen = action_choose
