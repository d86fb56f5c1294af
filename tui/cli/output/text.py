"""Printing the screen's own lines and tables as plain text."""

import shutil
from collections.abc import Iterable

from ...text.lines import Line, plain


def terminal_width() -> int:
    return max(60, shutil.get_terminal_size((110, 24)).columns)


def print_lines(lines: Iterable[Line]) -> None:
    for line in lines:
        print(plain(line).rstrip())
