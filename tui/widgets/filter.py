"""The line in which a search or a filter is typed."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widgets import Input

from .keys import in_order


class Filter(Input):
    BINDINGS: ClassVar[list[BindingType]] = in_order(
        Binding("escape", "cancel", "clear"),
        Binding("enter,down,up", "done", "done", key_display="enter"),
    )

    def __init__(self) -> None:
        super().__init__(compact=True, select_on_focus=False)
        self.display = False
        self.cursor_blink = False

    def open(self, text: str, placeholder: str) -> None:
        with self.prevent(Input.Changed):
            self.value, self.placeholder, self.display = text, placeholder, True
        self.cursor_position = len(text)
        self.screen.set_focus(self)

    def action_cancel(self) -> None:
        self.value = ""
        self.action_done()

    def action_done(self) -> None:
        if self.display:
            self.screen.set_focus(self.screen.query_one("TableView"))
            self.display = False
