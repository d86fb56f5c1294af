"""The line of keys at the bottom, and the help. Both are built from the bindings."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import Any

from textual.binding import Binding, BindingType
from textual.keys import format_key
from textual.screen import Screen

from ..text.lines import Line, width_of


def _name(key: str) -> str:
    return key if key in ("enter", "backspace") else format_key(key)  # Their signs are not in every font.


def in_order(*bindings: Binding) -> list[BindingType]:
    """Bindings that act before the next key is routed, so that a burst of keys does what slow ones do."""
    return [replace(binding, priority=True) for binding in bindings]


def key_line(screen: Screen[Any], width: int, now: Mapping[str, str] = MappingProxyType({})) -> Line:
    """The keys that apply now, as many as fit. `now` has the words for actions whose effect varies."""
    shown = {
        one.binding.action: one.binding
        for one in reversed(screen.active_bindings.values())
        if one.binding.show
    }
    order = [binding.action for binding in screen.BINDINGS if isinstance(binding, Binding)]
    line: Line = [(" ", "on_panel")]
    used = 1
    for action in sorted(shown, key=lambda action: order.index(action) if action in order else -1):
        binding = shown[action]
        key = binding.key_display or _name(binding.key)
        entry = [
            (key, "bold accent on_panel"),
            (f" {now.get(action, binding.description)}  ", "dim on_panel"),
        ]
        if now.get(action) != "" and (wider := used + width_of(entry)) - 2 <= width:
            line, used = line + entry, wider
    text, style = line.pop()
    line.append((text.rstrip(), style))
    return [*line, (" " * (width - width_of(line)), "on_panel")]


def help_lines(sections: Iterable[tuple[str, Iterable[BindingType]]]) -> list[Line]:
    lines: list[Line] = []
    for title, bindings in sections:
        lines.append([(title, "bold")])
        for binding in bindings:
            if isinstance(binding, Binding) and binding.description:
                keys = binding.key_display or " ".join(_name(key) for key in binding.key.split(","))
                lines.append([(f"  {keys:<13}", "accent"), (binding.tooltip or binding.description, "")])
        lines.append([])
    return lines
