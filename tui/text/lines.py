"""Styled text. A line is pieces of text, each with the names of its styles; text is never markup.

Two names are not looks: a `verbatim` piece is not masked, and a `middle` one gives way first, in its middle.
"""

from functools import lru_cache

from rich.cells import cell_len, set_cell_size

from .safe import clean, inert

type Piece = tuple[str, str]
type Line = list[Piece]
WIDER_THAN_ANY_SCREEN = 4096
DOT: Piece = (" · ", "faint")


def safe(text: str, style: str) -> str:
    return inert(text) if "verbatim" in style else clean(text)


@lru_cache(maxsize=2048)
def _as_shown(text: str, style: str) -> tuple[str, int]:
    """The safe text, and its cells."""
    return (text := safe(text, style)), _cells(text)


def width_of(line: Line) -> int:
    return sum([_as_shown(text[:WIDER_THAN_ANY_SCREEN], style)[1] for text, style in line])


def plain(line: Line) -> str:
    return "".join([safe(text, style) for text, style in line])


def fit(line: Line, width: int, right: bool = False) -> Line:
    """The line made safe, and cut or padded to exactly this many cells."""
    fitted: Line = []
    left = width
    for index, (text, style) in enumerate(line):
        if "middle" in style:
            room = max(left - width_of(line[index + 1 :]), min(left, 16))
            text, style = (
                _without_middle(clean(text[:WIDER_THAN_ANY_SCREEN]), room),
                style.replace("middle", ""),
            )
            if _cells(text) == left:
                return [*fitted, (text, style)]
        text, size = _as_shown(text[: 4 * width + 8], style)
        if size > left or (size == left and size and any(rest for rest, _ in line[index + 1 :])):
            if left:
                fitted.append((_cut(text, left - 1) + "…", style))
            return fitted
        fitted.append((text, style))
        left -= size
    if left:
        fitted.insert(0 if right else len(fitted), (" " * left, ""))
    return fitted


def _is_narrow(text: str) -> bool:
    """Most text is a cell to a character, and finding the graphemes of any other is slow."""
    return text.isascii() or text.replace("…", ".").isascii()


def _cells(text: str) -> int:
    return len(text) if _is_narrow(text) else cell_len(text)


def _cut(text: str, width: int) -> str:
    start = text[:width]
    return start if len(start) == width and _is_narrow(start) else set_cell_size(text, width)


def _without_middle(text: str, width: int) -> str:
    """A path is told from others by its end, and a call by its start."""
    if _cells(text) <= width or width < 8:
        return text
    name = text.find(" ") + 1
    ends_in_path = "/" in text[text.rfind(" ") :] or "\\" in text[text.rfind(" ") :]
    start = max(name * (name < width // 2), width // 5) if ends_in_path else 2 * width // 3
    return _cut(text, start) + "…" + _cut(text[::-1], width - start - 1)[::-1]


def dotted(*parts: Line | None) -> Line:
    line: Line = []
    for part in filter(None, parts):
        line += [DOT, *part] if line else part
    return line


def first_fitting(width: int, *choices: Line) -> Line:
    """The first that fits, or else the last."""
    return next((line for line in choices if width_of(line) <= width), choices[-1])


def apart(left: Line, right: Line, width: int) -> Line:
    """One at each end. The left one gives way."""
    room = min(width, width_of(right))
    return fit(left, max(0, width - room - 1)) + fit(right, min(width, room + 1), right=True)
