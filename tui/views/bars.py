"""The gauge and the breakdown bar."""

from itertools import groupby

from meter_core import Limits
from meter_core.fold.gauge import Sized
from meter_core.insights.contents import unlogged_name

from ..text import formats
from ..text.formats import about, when
from ..text.lines import Line, Piece, first_fitting
from .scene import Scene

_EIGHTHS = " ▏▎▍▌▋▊▉"
_PATTERNS = {"system": "▓", "tools": "▒", "messages": "█", "unlogged": "░"}  # For want of colour.


def merged(cells: list[Piece]) -> Line:
    return [
        ("".join([text for text, _ in run]), style) for style, run in groupby(cells, lambda cell: cell[1])
    ]


def gauge_bar(tokens: int, limits: Limits, width: int, mono: bool) -> Line:
    if not limits.window:
        return [("╌" * width, "faint")]
    heat, mark = formats.heat(tokens, limits.ceiling), formats.mark_cell(limits, width)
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
    return merged(cells)


def small_gauge(tokens: int, limits: Limits, width: int) -> Line:
    """For a table, where bars of full height would run together."""
    if not limits.window:
        return []
    styles = {"━": formats.heat(tokens, limits.ceiling), "─": "faint", "│": "dim"}
    return merged([(sign, styles[sign]) for sign in formats.bar(tokens, limits, width, "━─│")])


def layers(sized: Sized, unlogged: int | None) -> list[tuple[str, int]]:
    """The window by style, as it is stacked. They add up to its size by the provider's count."""
    unlogged = unlogged or 0
    known = sized.system + sized.tools + unlogged + sized.replies + sized.results
    return [
        ("system", sized.system),
        ("tools", sized.tools),
        ("unlogged", unlogged),
        ("prompts", max(0, sized.total - known)),
        ("replies", sized.replies),
        ("results", sized.results),
    ]


def _parts(scene: Scene) -> list[tuple[str, str, int | None]]:
    """Style, name and tokens. A part that the log lacks is not listed, but counts under "unlogged"."""
    parts = scene.composition
    logged = [("system", "system", parts.system_tokens), ("tools", "tools", parts.tools_tokens)]
    known: list[tuple[str, str, int | None]] = [part for part in logged if part[2] is not None]
    lacking = [("unlogged", unlogged_name(scene.gauge), parts.unlogged_tokens)] if len(known) < 2 else []
    return [*known, *lacking, ("messages", "messages", parts.message_tokens)]


def breakdown_bar(scene: Scene, width: int) -> Line:
    coarse = [(style, tokens or 0) for style, _, tokens in _parts(scene)]
    parts = [
        part
        for part in (
            coarse
            if scene.fixed or scene.mono
            else layers(scene.gauge.sized, scene.composition.unlogged_tokens)
        )
        if part[1]
    ]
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
    def spelled(gap: str, brief: bool, shares: bool) -> Line:
        line: Line = []
        for style, name, tokens in _parts(scene):
            if brief:
                name = {"system": "sys", "messages": "msgs", "unlogged": "unlogged"}.get(style, name)
            counted = measured and (style == "messages" or scene.composition.unlogged_tokens is None)
            swatch = (gap if line else "") + (_PATTERNS[style] if scene.mono else "■")
            line += [(swatch, style), (f"{when(len(gap) > 1, ' ')}{name} ", "dim")]
            line.append((about(formats.short(tokens), counted), ""))
            line.append(
                (when(shares and tokens, f" {formats.percent(tokens, scene.composition.total)}"), "dim")
            )
        return line

    measured, shares = scene.gauge.measured and not scene.fixed, scene.gauge.whole
    forms = (("   ", False, shares), ("  ", True, shares), (" ", True, shares), (" ", True, False))
    return first_fitting(width, *(spelled(*form) for form in forms))
