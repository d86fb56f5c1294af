"""What DeepSeek's vision models charge for an image, after DeepSeek's published calculator."""

from math import ceil, floor, sqrt

type Size = tuple[int, int]

PATCH = 14
CELL = 3 * PATCH
MOST_TOKENS = 1024
LEAST_AREA = 544 * 544
LONGEST_EDGE = 4096


def sent_size(width: int, height: int) -> Size:
    """The size that dsh scales an image to before it sends it."""
    size = (width, height)
    if _grid(*size) > MOST_TOKENS:
        fitted = _fit(width, height)
        size = _shrink(width, height, fitted[0] if width >= height else fitted[1])
    return _shrink(width, height, LONGEST_EDGE) if max(size) > LONGEST_EDGE else size


def visual_tokens(width: int, height: int) -> int:
    size, seen = (width, height), set[Size]()
    while size not in seen:
        seen.add(size)
        size = _resize(*size)
    return _grid(*size)


def _resize(width: int, height: int) -> Size:
    if width * height < LEAST_AREA:
        scale = sqrt(LEAST_AREA / (width * height))
        width, height = int(width * scale), int(height * scale)
    if _grid(width, height) > MOST_TOKENS:
        return _fit(width, height)
    return ceil(width / PATCH) * PATCH, ceil(height / PATCH) * PATCH


def _grid(width: int, height: int) -> int:
    return ceil(height / CELL) * (ceil(width / CELL) + 1) + 2


def _fit(width: int, height: int) -> Size:
    aspect = height / width
    columns = sqrt((MOST_TOKENS - 2) / aspect + 0.25) - 0.5
    rows = columns * aspect
    if columns < 1:
        return CELL, CELL * (MOST_TOKENS - 2) // 2
    if rows < 1:
        return CELL * (MOST_TOKENS - 3), CELL
    scale = min(CELL * floor(columns) / width, CELL * floor(rows) / height)
    return floor(width * scale / PATCH) * PATCH, floor(height * scale / PATCH) * PATCH


def _shrink(width: int, height: int, edge: int) -> Size:
    long, short = max(width, height), min(width, height)
    if edge >= long:
        return width, height
    short = max(1, floor(edge * short / long + 0.5))
    return (edge, short) if width >= height else (short, edge)
