"""Wrapping a styled line."""

from rich.console import Console
from rich.text import Text

from .lines import Line, safe, width_of

_CONSOLE = Console(quiet=True)


def wrapped(line: Line, width: int) -> list[Line]:
    if width_of(line) <= width:
        return [line]
    # What follows a label wraps under its own start.
    labelled = len(line) > 1 and line[0][1] == "dim" and width_of(line[:1]) < width // 2
    indent = width_of(line[:1]) if labelled else 0
    text = Text.assemble(*[(safe(piece, style), style or "text") for piece, style in line[labelled:]])
    return [
        [*(line[:1] if labelled and not at else [(" " * indent, "")]), *_pieces(row)]
        for at, row in enumerate(text.wrap(_CONSOLE, width - indent))
    ]


def _pieces(text: Text) -> Line:
    return [(text.plain[span.start : span.end], str(span.style)) for span in text.spans]
