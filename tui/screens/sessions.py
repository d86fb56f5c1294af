"""The list of every session, from which one is chosen. As the monitor it lasts, and raises the alerts."""

from time import monotonic
from typing import ClassVar

from msgspec.structs import replace
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Input

from meter_core import Source

from ..alerts.alerter import Alerter
from ..live.homes import HomesWatcher
from ..live.setup import Setup
from ..text import formats
from ..text.lines import Line, apart, dotted
from ..views.sessions import matching, sessions_table
from ..widgets.filter import Filter
from ..widgets.keys import in_order, key_line
from ..widgets.panel import Panel
from ..widgets.table_view import TableView


class Sessions(Screen[Source | None]):
    AUTO_FOCUS = "TableView"
    BINDINGS: ClassVar[list[BindingType]] = in_order(
        Binding("enter", "choose", "watch"),
        Binding("slash,f", "filter", "filter", key_display="/"),
        Binding("escape,s", "back", "back", key_display="esc"),
    )

    class Published(Message):
        pass

    def __init__(self, setup: Setup, alerter: Alerter, note: str = "") -> None:
        super().__init__()
        self.note = note
        self.watcher = HomesWatcher(setup, lambda: self.post_message(self.Published()))
        self.can_leave = not setup.everything
        self._alerter = alerter
        self._setup = setup
        self._drawn = 0.0
        self._heading, self._view, self._filter, self._keys = Panel(), TableView(), Filter(), Panel()

    def compose(self) -> ComposeResult:
        yield from (self._heading, self._view, self._filter, self._keys)

    def on_mount(self) -> None:
        self.watcher.start()
        self.set_interval(1, self._tick)

    def on_unmount(self) -> None:
        self.watcher.stop()

    def _tick(self) -> None:
        """With no session active, every age is in hours or days."""
        if self.watcher.latest.active or monotonic() > self._drawn + 10:
            self.on_sessions_published()

    def on_sessions_published(self) -> None:
        for member in self.watcher.latest.active if self._setup.everything else ():
            if member.figures:
                self._alerter.look(member.listing.source, member.figures)
        self.draw()

    def draw(self) -> None:
        if not self.is_active:
            return
        view, width, wanted = self._view, self.app.size.width, self._filter.value
        self._drawn = monotonic()
        everyone, now = self.watcher.latest.members, self._setup.now()
        members = matching(everyone or (), wanted)
        chosen = view.item
        # The cursor stays with its session as the order changes, unless it is still at the top.
        if chosen and view.cursor.row and members is not view.table.items:
            sources = (at for at, one in enumerate(members) if one.listing.source == chosen.listing.source)
            view.cursor.row = next(sources, view.cursor.row)
        table = sessions_table(members, now, width)
        if not everyone:
            homes = formats.homes(self.watcher.sessions.index)
            table = replace(table, empty="Looking…" if everyone is None else f"No sessions in {homes}")
        view.present(table)
        count = (
            f"{len(members):,} of {len(everyone or ()):,} match “{wanted}”" if wanted else f"{len(members):,}"
        )
        busy = sum(one.figures.activity.is_at_work(now) for one in self.watcher.latest.active if one.figures)
        title: Line = dotted(
            [(" Sessions", "bold")], [(count, "dim")], [(f"{busy} at work", "good")] if busy else None
        )
        note: Line = [(self.note + " ", "dim")]
        if self.watcher.failure:
            note = [(f"stopped by {self.watcher.failure} ", "bad")]
        self._heading.show_all(
            [apart(title, note, width) if width > 60 else title, [(" ", ""), *self._alerter.line]]
        )
        self._keys.show_all([key_line(self, width)])
        self.on_table_view_moved()

    on_screen_resume = on_resize = on_descendant_focus = draw

    def on_table_view_moved(self) -> None:
        visible = [member.listing.source for member in self._view.in_sight]
        if visible != self.watcher.visible:
            self.watcher.visible = visible
            self.watcher.wake()

    def on_input_changed(self, event: Input.Changed) -> None:
        self.watcher.everything = bool(event.value)
        self.watcher.wake()
        self._view.cursor.row = 0
        self.draw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        stays = action == "back" and not (self.can_leave or self._filter.value)
        return self.focused is not self._filter and not stays

    def action_filter(self) -> None:
        self._filter.open(self._filter.value, "filter by title, folder, model or agent")

    def action_back(self) -> None:
        if self._filter.value:
            self._filter.value = ""
        else:
            self.dismiss(None)

    def action_choose(self) -> None:
        # The clicks of one burst are all on their way before the first has closed this screen.
        if (member := self._view.item) and self.is_active:
            self.dismiss(member.listing.source)

    on_table_view_chosen = action_choose
