"""The main screen: the overview, the tabs and their table."""

from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Input

from meter_core import Attempt, Child, Moment, Part, Source, Turn

from ..live.setup import Setup
from ..text import formats
from ..text.lines import fit, width_of
from ..text.table import Table
from ..views import overview
from ..views.contents import Heading
from ..views.events import attempt_of
from ..views.scene import Scene
from ..widgets.filter import Filter
from ..widgets.keys import in_order, key_line
from ..widgets.panel import Panel
from ..widgets.table_view import TableView
from .pages import TextPage, details_page, problems_page
from .selection import Selection
from .sessions import Sessions
from .tabs import FILTERED, NAMES, Tabs
from .top import top_lines
from .watched import Watched

_SOMETIMES = ("live", "travel", "filter", "order", "child", "parent", "open")  # Keys that come and go.


class WatchScreen(Screen[None]):
    AUTO_FOCUS = "TableView"
    BINDINGS: ClassVar[list[BindingType]] = in_order(
        Binding("escape", "live", "live", tooltip="back to live; or clear the filter"),
        Binding("space", "freeze", "freeze", tooltip="freeze the screen, or thaw it"),
        Binding("enter", "open", "details", tooltip="details, an item's text, a whole group, or a child"),
        Binding("t", "travel", "past", tooltip="show the window as it was at this row"),
        Binding("left_square_bracket", "step_time(-1)", "earlier", show=False, tooltip="one request earlier"),
        Binding("right_square_bracket", "step_time(1)", "later", show=False, tooltip="one request later"),
        Binding("slash", "filter", "filter", tooltip="filter Contents or Events"),
        Binding("o", "order", "sort", tooltip="sort Contents by size, age or name"),
        Binding(
            "e",
            "estimate",
            "estimate",
            show=False,
            tooltip="switch between true sizes and the fixed estimate",
        ),
        Binding("c", "child", "child", tooltip="go to the child that wrote last"),
        Binding("p,backspace", "parent", "parent", tooltip="go to the parent"),
        Binding("s", "sessions", "sessions", tooltip="list all sessions"),
        Binding("tab,right", "tab(1)", "next", tooltip="the next tab; 1 to 5 pick one"),
        Binding("shift+tab,left", "tab(-1)", "the previous tab", show=False),
        *(Binding(str(number), f"pick('{name}')", show=False) for number, name in enumerate(NAMES, 1)),
        Binding("exclamation_mark", "problems", "list the damage in the log", show=False),
    )

    class Published(Message):
        """A thread has something new."""

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        self.selection = Selection(setup, self._notify)
        self.scene: Scene | None = None
        self._setup = setup
        self._offered = False
        self._fixed = False
        self._tabs = Tabs()
        self._notified = False
        self._key_state: object = None
        self._top, self._view, self._filter, self._keys = Panel("top"), TableView(), Filter(), Panel()

    def compose(self) -> ComposeResult:
        yield from (self._top, self._view, self._filter, self._keys)

    def on_mount(self) -> None:
        self.call_after_refresh(self.selection.start)
        self.set_interval(1, self._tick)

    def on_unmount(self) -> None:
        self.selection.stop()

    @property
    def watched(self) -> Watched:
        return self.selection.watched

    def _visit(self, source: Source) -> None:
        self.selection.visit(source)
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._filter.action_done()
        self._tabs = Tabs()
        self.draw()

    def _notify(self) -> None:
        if not self._notified:
            self._notified = True
            self.post_message(self.Published())

    def _tick(self) -> None:
        """Only the clock has moved, and after a minute's idling it is shown in whole minutes."""
        scene, now = self.scene, self._setup.clock() * 1000
        activity = scene.snapshot.activity if scene else None
        resting = activity and activity.state == "idle" and now - (activity.since or 0) > 60_000
        if not (scene and resting and 0 <= now - scene.now < 5000):
            self.on_watch_screen_published()

    def on_watch_screen_published(self) -> None:
        self._notified = False
        self.draw()
        watched = self.watched
        watched.pass_on()
        if self.selection.crossed_alert():
            self.app.bell()
        if self.selection.move_on():
            if watched.source is None and isinstance(self.app.screen, Sessions):
                self.app.pop_screen()
            self._start_afresh()
        elif self.selection.elsewhere and not self._offered:
            self._offered = True
            self.call_later(self.action_sessions, f"none yet for {formats.folder(str(self._setup.cwd))}")

    # Drawing

    def draw(self) -> None:
        if not self.is_current:
            return
        width, height = self.app.size
        self.scene = scene = self.watched.scene(self.app.no_color, self._fixed)
        inner = max(1, width - 2)
        lines = top_lines(self.selection, self._setup, scene, inner, height)
        if scene and height >= overview.SHORT:
            lines += [[], self._tabs.line(inner)]
        elif scene and self._tabs.name != NAMES[0]:
            lines.append(self._tabs.line(inner))
        self._top.show_all([[(" ", ""), *fit(line, inner)] for line in lines[: max(1, height - 2)]])
        self._view.present(
            self._tabs.table(scene, width, height) if scene else Table((), ()), self._tabs.cursor
        )
        state = (width, self.focused, *(self.check_action(action, ()) for action in _SOMETIMES))
        if state != self._key_state:
            self._key_state = state
            self._keys.show_all([key_line(self, width)])

    on_resize = on_screen_resume = on_descendant_focus = draw

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        scene, tab = self.scene, self._tabs.name
        if scene is None or self.focused is self._filter:
            return action == "sessions" and self.focused is not self._filter
        return {
            "live": scene.past is not None or scene.frozen or bool(self._tabs.filters[tab]),
            "travel": tab in ("Attempts", "Events", "Turns") and bool(self._view.table.items),
            "filter": tab in FILTERED,
            "order": tab == "Contents",
            "child": bool(scene.relatives.children),
            "parent": scene.relatives.parent is not None,
        }.get(action, True)

    # Tabs

    def action_tab(self, by: int) -> None:
        self._tabs.step(by)
        self.draw()

    def action_pick(self, name: str) -> None:
        self._filter.action_done()
        self._tabs.name = name
        self.draw()

    def on_click(self, event: events.Click) -> None:
        tabs = self._tabs.line(self.app.size.width - 2)
        if self.scene and event.screen_y == len(self._top.lines) - 1 and self._top.lines[-1][1:2] == tabs[:1]:
            for count, name in enumerate(NAMES, 1):
                if event.screen_x <= width_of(tabs[:count]):
                    self.action_pick(name)
                    break

    def action_estimate(self) -> None:
        self._fixed = not self._fixed
        self.draw()

    def action_order(self) -> None:
        self._tabs.next_order()
        self.draw()

    def action_filter(self) -> None:
        self._filter.open(self._tabs.filters[self._tabs.name])

    def on_input_changed(self, event: Input.Changed) -> None:
        if self._tabs.name in FILTERED:
            self._set_filter(event.value)

    def _set_filter(self, text: str) -> None:
        chosen = self._view.item
        self._tabs.filters[self._tabs.name] = text
        self.draw()
        if not text and isinstance(chosen, Moment | Part) and chosen in (items := self._view.table.items):
            self._view.move_to(items.index(chosen))

    # Time

    def action_freeze(self) -> None:
        self.watched.toggle_freeze()
        self.draw()

    def action_live(self) -> None:
        if self._tabs.filters[self._tabs.name]:
            self._set_filter("")
        else:
            if self.watched.frozen:
                self.watched.toggle_freeze()
            if self.watched.past is not None:
                self.watched.past, self._tabs.cursors["Attempts"].following = None, True
        self.draw()

    def action_travel(self) -> None:
        item = self._view.item
        if isinstance(item, Moment) and self.scene:
            self._tabs.name = "Contents"
            self._travel(attempt_of(item, self.scene.snapshot) or 0)
        else:
            self._travel(item.attempts.start if isinstance(item, Turn) else self._view.cursor.row)

    def action_step_time(self, by: int) -> None:
        if self.scene and (self.scene.past is not None or by < 0):
            self._travel(
                (len(self.scene.snapshot.attempts) if self.scene.past is None else self.scene.past) + by
            )

    def on_table_view_moved(self) -> None:
        if self.watched.past is not None and self._tabs.name == "Attempts":
            self._travel(self._view.cursor.row)

    def _travel(self, index: int) -> None:
        if self.scene and (count := len(self.scene.snapshot.attempts)):
            cursor = self._tabs.cursors["Attempts"]
            cursor.move(index, count)
            cursor.following, self.watched.past = False, cursor.row
            self.draw()

    # Going deeper

    def action_open(self) -> None:
        item, scene = self._view.item, self.scene
        if scene is None or not self.is_active:
            return
        if isinstance(item, Attempt | Moment):
            self.app.push_screen(details_page(item, scene))
        elif isinstance(item, Part):
            self.app.push_screen(TextPage(item))
        elif isinstance(item, Child) and item.depth:
            self._visit(item.source)
        elif isinstance(item, Heading):
            self._tabs.toggle_group(item.group.name)
        elif isinstance(item, Turn):
            self._tabs.name = "Attempts"
            self._tabs.cursor.move(item.attempts.start, len(scene.snapshot.attempts))
            if scene.past is not None:
                self._travel(item.attempts.start)
        self.draw()

    on_table_view_chosen = action_open

    async def action_sessions(self, note: str = "") -> None:
        await self.app.push_screen(Sessions(self._setup, note), self._chosen)

    def _chosen(self, source: Source | None) -> None:
        if source is not None:
            self.selection.stay_with(source)
            self._start_afresh()

    def action_problems(self) -> None:
        if self.scene:
            self.app.push_screen(problems_page(self.scene))

    def action_child(self) -> None:
        if self.scene and self.scene.relatives.children:
            child = max(self.scene.relatives.children, key=lambda one: one.snapshot.activity.since or 0)
            self._visit(child.source)

    def action_parent(self) -> None:
        if self.scene and self.scene.relatives.parent:
            self._visit(self.scene.relatives.parent)
