"""The colours behind the views' style names."""

from functools import lru_cache

from rich.style import Style
from textual.theme import Theme

# The backgrounds are grey enough to stay grey in a terminal of 256 colours.
_DARK = {
    "ink": "#16171b",
    "text": "#d5d9e2",
    "dim": "#8b93a7",
    "faint": "#5b6170",
    "panel": "#1f2127",
    "track": "#33363f",
    "reserve": "#232529",
    "cursor": "#323742",
    "accent": "#6cb6ff",
    "good": "#5fcf8f",
    "warn": "#eebb55",
    "bad": "#f7768e",
    "past": "#c9a0ff",
    "system": "#c9a0ff",
    "tools": "#4fd1c5",
    "messages": "#6c9cf0",
    "unlogged": "#8b93a7",
    "replies": "#47618f",
    "prompts": "#c3d7ff",
}
_LIGHT = {
    "ink": "#fbfbfd",
    "text": "#26282e",
    "dim": "#5f677c",
    "faint": "#9aa1b3",
    "panel": "#eeeff2",
    "track": "#d9dce2",
    "reserve": "#ededf0",
    "cursor": "#dbe6fb",
    "accent": "#1667c9",
    "good": "#1a8450",
    "warn": "#a36200",
    "bad": "#cb2a4d",
    "past": "#7a3fd1",
    "system": "#8a52dd",
    "tools": "#0f9488",
    "messages": "#3f76db",
    "unlogged": "#8089a0",
    "replies": "#9db6e2",
    "prompts": "#1d3a73",
}
_ALIASES = {
    "summary": "past",
    "prune": "tools",
    "model": "warn",
    "user": "accent",
    "badge": "ink",
    "results": "messages",
}
_PALETTES = {"dark": _DARK, "light": _LIGHT}

THEMES = [
    Theme(
        name,
        primary=colors["accent"],
        foreground=colors["text"],
        background=colors["ink"],
        surface=colors["panel"],
        panel=colors["track"],
        dark=name == "dark",
    )
    for name, colors in _PALETTES.items()
]


@lru_cache(maxsize=512)
def style_of(names: str, theme: str, mono: bool) -> Style:
    """`on_x` is a background. Without colour, what a background set apart is reversed instead."""
    words = names.split()
    bold = "bold" in words or "badge" in words or None
    if mono:
        reverse = "badge" in words or "on_cursor" in words or None
        return Style(bold=bold, reverse=reverse, dim=("faint" in words and not reverse) or None)
    colors = _PALETTES[theme]
    front, back = "text", "ink"
    for word in words:
        if word.startswith("on_"):
            back = _ALIASES.get(word[3:], word[3:])
        elif word not in ("bold", "verbatim"):
            front = _ALIASES.get(word, word)
    return Style(color=colors[front], bgcolor=colors[back], bold=bold)
