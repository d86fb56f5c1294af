"""The main screen: the overview, the tabs and their table."""

from bisect import bisect_left
from itertools import accumulate
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Input

from meter_core import Attempt, Child, Hit, Moment, Part, Session, Source, Turn, cache_expiry

from ..alerts.alerter import Alerter
from ..live.search import Results
from ..live.setup import Setup
from ..text import formats
from ..text.lines import fit, width_of
from ..text.table import Table
from ..views import overview
from ..views.contents import Heading, More
from ..views.events import attempt_of
from ..views.rows import Row
from ..views.scene import Scene
from ..widgets.filter import Filter
from ..widgets.keys import in_order, key_line
from ..widgets.panel import Panel
from ..widgets.table_view import TableView
from .effects import effects
from .pager import Pager
from .pages import open_page, problems_page
from .selection import Selection
from .sessions import Sessions
from .tabs import Tabs
from .top import Top
from .watched import Watched


class WatchScreen(Screen[None]):
    AUTO_FOCUS = "TableView"
    BINDINGS: ClassVar[list[BindingType]] = in_order(
        Binding("escape", "back", "back", tooltip="end a search, clear a filter, or go back to live"),
        Binding("slash", "search", "search", tooltip="search all the text that the session ever held"),
        Binding("enter", "open", "open", tooltip="details, an item's text, a whole group, or a child"),
        Binding("t", "travel", "past", tooltip="show the window as it was at this row"),
        Binding("left_square_bracket", "step_time(-1)", "earlier", show=False, tooltip="one request earlier"),
        Binding("right_square_bracket", "step_time(1)", "later", show=False, tooltip="one request later"),
        Binding("o", "order", "sort", tooltip="sort Attempts or Contents another way"),
        Binding("f", "filter", "filter", tooltip="filter Attempts, Contents or Events by label or kind"),
        Binding("c", "child", "child", tooltip="go to the child that wrote last"),
        Binding("p,backspace", "parent", "parent", tooltip="go to the parent"),
        Binding("s", "sessions", "sessions", tooltip="list all sessions"),
        Binding("space", "freeze", "freeze", tooltip="freeze the screen, or thaw it"),
        Binding("tab,right", "tab(1)", "next tab", tooltip="the next tab; 1 to 6 pick one"),
        Binding("shift+tab,left", "tab(-1)", "the previous tab", show=False),
        *(Binding(str(number), f"pick({number - 1})", show=False) for number in range(1, 7)),
        Binding("a", "audit", "the Audit tab", show=False),
        Binding("e", "estimate", "switch between true sizes and the fixed estimate", show=False),
        Binding("exclamation_mark", "problems", "list the damage in the log", show=False),
    )

    class Published(Message):
        """A thread has something new."""

    def __init__(self, setup: Setup, alerter: Alerter, session: Session | None) -> None:
        super().__init__()
        self.selection = Selection(setup, self._notify, session)
        self.scene: Scene | None = None
        self._setup = setup
        self._alerter = alerter
        self._monitor = Sessions(setup, alerter) if setup.everything else None
        self._offered = False
        self._fixed = False
        self._tabs = Tabs()
        self._above = Top(self.selection, setup)
        self._notified = False
        self._key_state: object = None
        self._effects: dict[str, str] = {}
        self._top, self._view, self._filter, self._keys = Panel("top"), TableView(), Filter(), Panel()

    def compose(self) -> ComposeResult:
        yield from (self._top, self._view, self._filter, self._keys)

    def on_mount(self) -> None:
        self.call_after_refresh(self.selection.start)
        self.set_interval(1, self._tick)
        if self._monitor:
            self.app.install_screen(self._monitor, "monitor")  # So that it goes on when it is left.
            self.call_later(self.action_sessions)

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
        scene, now = self.scene, self._setup.now()
        activity = scene.snapshot.activity if scene else None
        resting = activity and activity.state == "idle" and now - (activity.since or 0) > 60_000
        expiry = cache_expiry(scene.snapshot, priced=False) if scene else None
        counting_down = expiry and -5000 < expiry.at - now < 65_000
        if counting_down or not (scene and resting and 0 <= now - scene.now < 5000):
            self.on_watch_screen_published()

    def on_watch_screen_published(self) -> None:
        self._notified = False
        watched = self.watched
        watched.catch_up()
        self.draw()
        watched.pass_on()
        if self._alerter.wanted and not self._monitor and watched.source and (figures := watched.figures()):
            self._alerter.look(watched.source, figures)
        if (self.is_active or watched.source is None) and self.selection.move_on():
            if watched.source is None and isinstance(self.app.screen, Sessions):
                self.app.pop_screen()
            self._start_afresh()
        elif self.selection.elsewhere and not self._offered:
            self._offered = True
            self.call_later(self.action_sessions, f"none yet for {formats.folder(str(self._setup.cwd))}")

    # Drawing

    def draw(self) -> None:
        if not self.is_active:
            return
        (width, height), tabs = self.app.size, self._tabs
        self.scene = scene = self.watched.scene(self.app.no_color, self._fixed)
        if tabs.search and not (self.watched.frozen and tabs.search.results.progress is None):
            tabs.search.results = self.watched.search.latest if self.watched.search else Results()
        inner = max(1, width - 2)
        lines = self._above.lines(scene, inner, height)
        lines += filter(None, [self._alerter.line])
        if scene and (height >= 10 or tabs.current is not tabs.attempts):
            lines.append(
                tabs.line(scene, inner, overview.bill(scene, inner - 44) if height < overview.SHORT else [])
            )
        self._top.show_all([[(" ", ""), *fit(line, inner)] for line in lines[: max(1, height - 2)]])
        self._view.present(
            tabs.current.table(scene, width, height) if scene else Table((), ()), tabs.current.cursor
        )
        self._draw_keys()

    on_resize = on_descendant_focus = draw

    def on_screen_suspend(self) -> None:
        self.watched.hide(True)

    def on_screen_resume(self) -> None:
        self.watched.hide(False)
        self.draw()

    def _draw_keys(self) -> None:
        self._effects = effects(self.scene, self._tabs, self._view.item) if self.scene else {}
        state = (self.app.size.width, self.focused, self._effects)
        if state != self._key_state:
            self._key_state = state
            self._keys.show_all([key_line(self, self.app.size.width, self._effects)])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self.scene is None or self.focused is self._filter:
            return action == "sessions" and self.focused is not self._filter
        return self._effects.get(action) != ""

    # Tabs

    def action_tab(self, by: int) -> None:
        if self.scene:
            self._tabs.step(by, self.scene)
            self.draw()

    def action_pick(self, index: int) -> None:
        if self.scene:
            self._filter.action_done()
            shown = self._tabs.shown(self.scene)
            self._tabs.current = shown[min(index, len(shown) - 1)]
            self.draw()

    def action_audit(self) -> None:
        self._tabs.current = self._tabs.audit
        self.draw()

    def on_click(self, event: events.Click) -> None:
        if self.scene and event.screen_y == len(self._top.lines) - 1:
            names = self._top.lines[-1][1 : 1 + len(self._tabs.shown(self.scene))]
            ends = list(accumulate(width_of([name]) for name in names))
            if (index := bisect_left(ends, event.screen_x)) < len(ends):
                self.action_pick(index)

    def action_estimate(self) -> None:
        self._fixed = not self._fixed
        self.draw()

    def action_order(self) -> None:
        self._tabs.current.next_order()
        self.draw()

    def action_search(self) -> None:
        self.watched.look_for("")
        self._tabs.open_search()
        self._filter.open("", "search all text, past and present")
        self.draw()

    def action_filter(self) -> None:
        self._filter.open(self._tabs.current.filter, "filter by label or kind")

    def on_input_changed(self, event: Input.Changed) -> None:
        if self._tabs.current.filters or self._tabs.current is self._tabs.search:
            self._set_filter(event.value)

    def on_descendant_blur(self) -> None:
        if self._tabs.search and self.focused is not self._filter and not self._filter.value.strip():
            self._tabs.close_search()
            self.draw()

    def _set_filter(self, text: str) -> None:
        tab, chosen = self._tabs.current, self._view.item
        tab.filter = text
        if (search := self._tabs.search) and tab is search:
            self.watched.look_for(text)
            search.results = Results()
        self.draw()
        if (
            not text
            and isinstance(chosen, Attempt | Moment | Part)
            and chosen in (items := self._view.table.items)
        ):
            self._view.move_to(items.index(chosen))

    def action_back(self) -> None:
        tabs, watched = self._tabs, self.watched
        if tabs.current is tabs.search:
            watched.look_for("")
            tabs.close_search()
        elif tabs.current.filter:
            self._set_filter("")
        else:
            if watched.frozen:
                watched.toggle_freeze()
            if watched.past is not None:
                watched.past, tabs.attempts.cursor.following = None, tabs.attempts.in_order
        self.draw()

    # Time

    def action_freeze(self) -> None:
        self.watched.toggle_freeze()
        self.draw()

    def action_travel(self) -> None:
        item, scene, tabs = self._view.item, self.scene, self._tabs
        if scene is None:
            return
        if isinstance(item, Moment):
            tabs.current = tabs.contents
            self._travel(attempt_of(item, scene.snapshot) or 0)
        elif isinstance(item, Hit):
            tabs.current = tabs.attempts
            self._travel(scene.first_after(item.came))
        else:
            self._travel(item.attempts.start if isinstance(item, Turn) else scene.index_of(item))

    def action_step_time(self, by: int) -> None:
        if (scene := self.scene) and (scene.past is not None or by < 0):
            self._travel((len(scene.snapshot.attempts) if scene.past is None else scene.past) + by)

    def on_table_view_moved(self) -> None:
        if self.scene and self.watched.past is not None and isinstance(item := self._view.item, Attempt):
            self.watched.past, self._view.cursor.following = self.scene.index_of(item), False
            self.draw()
        self._draw_keys()

    def _travel(self, index: int) -> None:
        if self.scene and (count := len(self.scene.snapshot.attempts)):
            self._tabs.attempts.show(index, count)
            self.watched.past = self._tabs.attempts.cursor.row
            self.draw()

    # Going deeper

    def action_open(self) -> None:
        item, scene, tabs = self._view.item, self.scene, self._tabs
        if scene is None or not self.is_active:
            return
        item = item.heading if isinstance(item, More) else item.opens if isinstance(item, Row) else item
        if isinstance(item, Child) and item.depth:
            self._visit(item.source)
        elif isinstance(item, Heading) and not item.only:
            tabs.contents.opened[item.group.name] = not item.is_open
        elif isinstance(item, Turn):
            tabs.current = tabs.attempts
            tabs.attempts.show(item.attempts.start, len(scene.snapshot.attempts))
            if scene.past is not None:
                self._travel(item.attempts.start)
        else:
            wanted = tabs.search.filter if tabs.search else ""
            open_page(self.app, scene, wanted, item.only if isinstance(item, Heading) else item)
        self.draw()

    on_table_view_chosen = action_open

    async def action_sessions(self, note: str = "") -> None:
        if self._monitor:
            self._monitor.can_leave = self.watched.source is not None
        await self.app.push_screen(self._monitor or Sessions(self._setup, self._alerter, note), self._chosen)

    def _chosen(self, source: Source | None) -> None:
        if source is not None:
            self.selection.stay_with(source)
            self._start_afresh()

    def action_problems(self) -> None:
        if self.scene:
            self.app.push_screen(Pager(problems_page(self.scene)))

    def action_child(self) -> None:
        if self.scene and self.scene.relatives.children:
            child = max(self.scene.relatives.children, key=lambda one: one.snapshot.activity.since or 0)
            self._visit(child.source)

    def action_parent(self) -> None:
        if self.scene and self.scene.relatives.parent:
            self._visit(self.scene.relatives.parent)
