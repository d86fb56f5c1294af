"""The gauge, the breakdown bar and the timeline."""

from itertools import groupby

from meter_core import Limits
from meter_core.insights.contents import unlogged_name

from ..text import formats
from ..text.formats import about, when
from ..text.lines import Line, Piece, first_fitting
from .scene import Scene

_EIGHTHS = " ▏▎▍▌▋▊▉"
_LEVELS = " ▁▂▃▄▅▆▇█"
_PATTERNS = {"system": "▓", "tools": "▒", "messages": "█", "unlogged": "░"}  # For want of colour.
LANDMARKS = {"prune": "▽", "model": "◆", "summary": "▼"}  # A later one hides an earlier in the same cell.
_SAMPLES = 6  # For each cell of the timeline.


def _merged(cells: list[Piece]) -> Line:
    return [
        ("".join([text for text, _ in run]), style) for style, run in groupby(cells, lambda cell: cell[1])
    ]


def mark_cell(limits: Limits, width: int) -> int | None:
    if not limits.window or not limits.compact_at or limits.compact_at > limits.window:
        return None
    return min(width - 1, limits.compact_at * width // limits.window)


def gauge_bar(tokens: int, limits: Limits, width: int, mono: bool) -> Line:
    if not limits.window:
        return [("╌" * width, "faint")]
    heat, mark = formats.heat(tokens, limits.ceiling), mark_cell(limits, width)
    whole, eighths = divmod(min(8 * width, max(tokens > 0, 8 * width * tokens // limits.window)), 8)
    track: list[Piece] = [
        ("░", "faint") if mono else (" ", "on_track" if mark is None or at <= mark else "on_reserve")
        for at in range(whole, width)
    ]
    cells = [("█", heat)] * whole + track
    if eighths:
        cells[whole] = (_EIGHTHS[eighths], f"{heat} {'' if mono else track[0][1]}")
    if mark is not None:
        cells[mark] = ("┃", "bold" if mono else f"ink on_{heat}" if mark < whole else "bold on_track")
    return _merged(cells)


def small_gauge(tokens: int, limits: Limits, width: int) -> Line:
    """For a table, where bars of full height would run together."""
    if not limits.window:
        return []
    filled = formats.bar(tokens / limits.window, width).count("█")
    heat = formats.heat(tokens, limits.ceiling)
    return [("━" * filled, heat), ("─" * (width - filled), "faint")]


def _parts(scene: Scene) -> list[tuple[str, str, int | None]]:
    """Style, name and tokens. A part that the log lacks is not listed, but counts under "unlogged"."""
    parts = scene.composition
    logged = [("system", "system", parts.system_tokens), ("tools", "tools", parts.tools_tokens)]
    known: list[tuple[str, str, int | None]] = [part for part in logged if part[2] is not None]
    lacking = [("unlogged", unlogged_name(scene.gauge), parts.unlogged_tokens)] if len(known) < 2 else []
    return [*known, *lacking, ("messages", "messages", parts.message_tokens)]


def breakdown_bar(scene: Scene, width: int) -> Line:
    parts = [(style, tokens) for style, _, tokens in _parts(scene) if tokens]
    if not parts:
        return [("╌" * width, "faint")]
    total = sum(tokens for _, tokens in parts)
    cells = [max(1, round(width * tokens / total)) for _, tokens in parts]
    cells[cells.index(max(cells))] += width - sum(cells)
    return [
        ((_PATTERNS[style] if scene.mono else "▄") * size, style)
        for (style, _), size in zip(parts, cells, strict=True)
    ]


def legend(scene: Scene, width: int) -> Line:
    def spelled(gap: str, brief: bool) -> Line:
        line: Line = []
        for style, name, tokens in _parts(scene):
            if brief:
                name = {"system": "sys", "messages": "msgs", "unlogged": "unlogged"}.get(style, name)
            counted = (
                scene.gauge.measured
                and not scene.fixed
                and (style == "messages" or scene.composition.unlogged_tokens is None)
            )
            size = about(formats.short(tokens), counted)
            swatch = (gap if line else "") + (_PATTERNS[style] if scene.mono else "■")
            line += [(swatch, style), (f"{when(len(gap) > 1, ' ')}{name} ", "dim"), (size, "")]
        return line

    return first_fitting(width, spelled("   ", False), spelled("  ", True), spelled(" ", True))


def timeline(scene: Scene, width: int, height: int) -> list[Line]:
    """Occupancy at each request. One row high, the landmarks take the place of cells; else they go on top."""
    attempts, limits = scene.snapshot.attempts, scene.limits
    count = len(attempts)
    if not count or width < 1:
        return [[] for _ in range(height)]
    columns = min(width, count * 4)
    peaks = []
    for column in range(columns):
        first = column * count // columns
        last = max(first + 1, (column + 1) * count // columns)
        samples = range(last - 1, first - 1, -((last - first) // _SAMPLES + 1))
        peaks.append(max([attempts[index].gauge.tokens for index in samples]))
    marks: dict[int, str] = {}
    moments = [one for one in scene.snapshot.moments if one.kind in LANDMARKS]
    for kind in reversed(LANDMARKS):
        cells_of_kind = {
            min(one.attempt, count - 1) * columns // count for one in moments if one.kind == kind
        }
        # In a single row, too many would leave nothing of the line itself.
        if height > 1 or len(cells_of_kind | marks.keys()) <= max(2, columns // 3):
            marks = dict.fromkeys(cells_of_kind, kind) | marks
    limit = limits.ceiling
    top, rows = max(1, *peaks), max(1, height - 1)
    here = None if scene.past is None else scene.past * columns // count
    lines = []
    for row in reversed(range(rows)):
        cells = []
        for column, peak in enumerate(peaks):
            level = min(8, max(0, max(1, round(8 * rows * peak / top)) - 8 * row))
            style = formats.heat(peak, limit).replace("good", "trace").replace("accent", "trace")
            cells.append((_LEVELS[level], "past" if column == here else style))
        lines.append(cells)
    if height > 1:
        lines.insert(0, [(" ", "")] * columns)
    for column, kind in marks.items():
        lines[0][column] = (LANDMARKS[kind], "past" if column == here else kind)
    return [_merged(cells) for cells in lines]
