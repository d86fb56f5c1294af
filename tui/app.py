"""The app: wiring only."""

import asyncio
import gc
import os
import signal
from codecs import getincrementaldecoder
from functools import partial
from typing import ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.driver import Driver

from meter_core import Session

from .alerts.alerter import Alerter
from .live.setup import Setup
from .screens.pager import Pager
from .screens.watch import WatchScreen
from .text.lines import Line
from .text.safe import crash_report
from .views.rows import Page, Row
from .widgets.keys import help_lines
from .widgets.table_view import TableView
from .widgets.theme import THEMES

_SIGNS: list[Line] = [
    [("Signs", "bold")],
    *(
        [(f"  {sign:<13}", "accent"), (meaning, "")]
        for sign, meaning in (
            ("~", "estimated: the provider has not counted it"),
            ("?", "assumed: the log allows another window"),
            ("≥", "at least"),
            ("–", "not reported, or not known"),
            ("┃", "where the agent compacts"),
            ("▼ ▽ ◆", "a summary, a prune, a change of model"),
            ("◇", "the audit's best finding"),
            ("↻2", "the second try at a step"),
        )
    ),
]


def _collect() -> None:
    """Painting makes cycles. Left on, the collector would run just as a key or a write is answered."""
    new_objects, young_runs, middle_runs = gc.get_count()
    if new_objects > 2000:
        gc.collect(2 if middle_runs > 200 else 1 if young_runs > 5 else 0)


class Ctxtop(App[None]):
    TITLE = "ctxtop"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q", "quit", "quit"),
        Binding("ctrl+c", "quit", show=False, priority=True),
        Binding("question_mark", "help", "help"),
        Binding("d", "switch_theme", "dark or light", show=False),
        Binding("ctrl+z", "suspend_process", "suspend", show=False),
    ]

    def __init__(self, setup: Setup, session: Session | None = None) -> None:
        """`session` is that of the setup's source, if it has been begun."""
        super().__init__()
        for theme in THEMES:
            self.register_theme(theme)
        self.theme = setup.theme
        self.main = WatchScreen(setup, Alerter(setup, self._ring), session)

    def _ring(self, sequence: str) -> None:
        self.bell()
        if self._driver is not None:
            self._driver.write(sequence)

    def get_driver_class(self) -> type[Driver]:
        if os.name == "posix":
            # Textual decodes the keyboard strictly, so one stray byte would end the app.
            from textual.drivers import linux_driver

            vars(linux_driver)["getincrementaldecoder"] = lambda name: partial(
                getincrementaldecoder(name), "ignore"
            )
        return super().get_driver_class()

    def get_default_screen(self) -> WatchScreen:
        return self.main

    def on_mount(self) -> None:
        self.set_interval(60, _collect)  # A frozen screen may never be painted.
        self.app_resume_signal.subscribe(self, lambda _: self.screen.refresh(layout=True))  # After ctrl+z.
        if os.name == "posix" and not self.is_headless:
            for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(number, self.exit, None, 128 + number)

    def post_display_hook(self) -> None:
        asyncio.get_running_loop().call_later(0.003, _collect)  # By then the frame has been written.

    def action_help(self) -> None:
        sections = [
            ("Watching", WatchScreen.BINDINGS),
            ("On a page", Pager.BINDINGS),
            ("Moving", TableView.BINDINGS),
            ("Anywhere", self.BINDINGS),
        ]
        self.push_screen(Pager(Page("Keys", list(map(Row, help_lines(sections) + _SIGNS)))))

    def action_switch_theme(self) -> None:
        self.theme = "light" if self.theme == "dark" else "dark"

    def _print_error_renderables(self) -> None:
        # Textual's own report prints local variables, and those hold log text.
        if self._exception is not None or self._exit_renderables:
            self.error_console.out(crash_report(self._exception or RuntimeError()), highlight=False)
            self._return_code = 70
        self._exit_renderables.clear()
