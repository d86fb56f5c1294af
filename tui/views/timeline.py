"""The timeline: the window at each request, stacked by what was in it."""

from bisect import bisect_left
from functools import lru_cache
from itertools import accumulate

from meter_core import Attempt
from meter_core.fold.gauge import Sized
from meter_core.fold.history import SAMPLED

from ..text.formats import short
from ..text.lines import Line, Piece
from .bars import layers, merged
from .scene import Scene

LANDMARKS = {"summary": "▼", "model": "◆", "prune": "▽"}  # An earlier one hides a later in the same cell.
_LEVELS = " ▁▂▃▄▅▆▇█"
_SAMPLES = 3  # For each column.
_AXIS = 6


def timeline(scene: Scene, width: int, height: int) -> list[Line]:
    """The scale's top is the mark, once the session has come anywhere near it."""
    count, width = len(scene.snapshot.attempts), width - _AXIS
    if not count or width < 1:
        return [[] for _ in range(height)]
    peaks = _peaks(scene, width)
    peak, mark = max(1, *map(_tokens, peaks)), scene.limits.compact_at
    top = max(peak, mark) if mark and 3 * peak >= mark else _round_up(peak)
    columns = [
        _column(one.gauge.sized, one.gauge.breakdown.unlogged_tokens, _tokens(one), top, height, scene.mono)
        for one in peaks
    ]
    columns += [[(" ", "")] * height] * (width - len(columns))
    lines = [list(cells) for cells in zip(*columns, strict=True)][::-1]
    scale = {0: short(top)} | ({height - 1: "0"} if height > 2 else {})
    if mark and mark <= top:
        row = min(height - 1, (top - mark) * height // top)
        lines[row] = [("╌", "faint") if text == " " else (text, style) for text, style in lines[row]]
        scale[row] = short(mark)
    for column, kind in _landmarks(scene, len(peaks), height).items():
        lines[0][column] = (LANDMARKS[kind], kind)
    if scene.past is not None:
        for cells in lines:
            cells[scene.past * len(peaks) // count] = ("┃", "past")
    return [
        [(f"{scale.get(row, ''):>{_AXIS - 1}} ", "dim"), *merged(cells)] for row, cells in enumerate(lines)
    ]


def key(scene: Scene, landmarks: bool) -> Line:
    line: Line = []
    for style in () if scene.mono else ("prompts", "replies", "results"):
        line += [("■ ", style), (f"{style}  ", "dim")]
    shown = {moment.kind for moment in scene.snapshot.moments} if landmarks else set()
    for kind, sign in LANDMARKS.items():
        line += [(f"{sign} ", kind), (f"{kind}  ", "dim")] if kind in shown else []
    return [*line[:-1], (line[-1][0].rstrip(), "dim")] if line else []


def _peaks(scene: Scene, width: int) -> list[Attempt]:
    """A column stands for a whole number of requests, or the reverse, so a write changes only the last."""
    attempts, count = scene.snapshot.attempts, len(scene.snapshot.attempts)
    if count <= width:
        return [attempt for attempt in attempts for _ in range(min(4, width // count))]
    span = -(-count // width)
    columns = (range(first, min(count, first + span)) for first in range(0, count, span))
    return [max([attempts[index] for index in _samples(column)], key=_tokens) for column in columns]


def _samples(column: range) -> range:
    at_hand = column[(-column.start - 1) % SAMPLED :: SAMPLED]
    column = at_hand if len(at_hand) >= _SAMPLES else column
    return column[:: -(len(column) // _SAMPLES + 1)]


def _tokens(attempt: Attempt) -> int:
    return attempt.prompt if attempt.count and attempt.prompt else attempt.gauge.tokens


def _round_up(tokens: int) -> int:
    unit = 10 ** (len(str(tokens)) - 1)
    return int(-(-tokens // unit) * unit)


@lru_cache(maxsize=1024)
def _column(
    sized: Sized, unlogged: int | None, tokens: int, top: int, height: int, mono: bool
) -> list[Piece]:
    """From the bottom. A cell can show two colours, so it takes the layers at its two ends."""
    stack, level = layers(sized, unlogged), max(1, round(8 * height * tokens / top))
    if tokens > 2 * sized.total:  # Its count showed what the log did not.
        stack.insert(2, ("unlogged", tokens - sized.total))
    total = max(1, sum([size for _, size in stack]))
    ends = list(accumulate(size * level / total for _, size in stack))

    def layer(eighths: float) -> int:
        return min(len(stack) - 1, bisect_left(ends, eighths))

    cells: list[Piece] = []
    for base in range(0, 8 * height, 8):
        filled = min(8, level - base)
        if filled <= 0:
            cells.append((" ", ""))
            continue
        low, high = layer(base + 1.5), layer(base + 6.5)
        if filled < 8 or low == high or mono:
            cells.append((_LEVELS[filled], stack[layer(base + filled / 2)][0]))
        else:
            cells.append((_LEVELS[round(ends[high - 1] - base)], f"{stack[low][0]} on_{stack[high][0]}"))
    return cells


def _landmarks(scene: Scene, columns: int, height: int) -> dict[int, str]:
    count, marks = len(scene.snapshot.attempts), dict[int, str]()
    moments = [one for one in scene.snapshot.moments if one.kind in LANDMARKS]
    for kind in LANDMARKS:
        cells = {min(one.attempt, count - 1) * columns // count for one in moments if one.kind == kind}
        # In a row or two, too many would leave nothing of the line itself.
        if height > 2 or len(cells | marks.keys()) <= max(2, columns // 3):
            marks = dict.fromkeys(cells, kind) | marks
    return marks
