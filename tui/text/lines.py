"""Styled text. A line is pieces of text, each with the names of its styles; text is never markup."""

from rich.cells import cell_len, set_cell_size

from .safe import clean

Piece = tuple[str, str]
Line = list[Piece]
WIDER_THAN_ANY_SCREEN = 4096
DOT: Piece = (" · ", "faint")


def width_of(line: Line) -> int:
    return sum([cell_len(clean(text[:WIDER_THAN_ANY_SCREEN])) for text, _ in line])


def plain(line: Line) -> str:
    return "".join([clean(text) for text, _ in line])


def fit(line: Line, width: int, right: bool = False) -> Line:
    """The line made safe, and cut or padded to exactly this many cells."""
    fitted: Line = []
    left = width
    for index, (text, style) in enumerate(line):
        text = clean(text[: 4 * width + 8])
        size = len(text) if text.isascii() else cell_len(text)
        if size > left or (size == left and size and any(rest for rest, _ in line[index + 1 :])):
            if left:
                fitted.append((set_cell_size(text, left - 1) + "…", style))
            return fitted
        fitted.append((text, style))
        left -= size
    if left:
        fitted.insert(0 if right else len(fitted), (" " * left, ""))
    return fitted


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
