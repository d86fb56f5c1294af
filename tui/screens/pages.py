"""The pages that open from a row. Text is read from the log once its page is up."""

from asyncio import to_thread
from collections.abc import Callable
from functools import partial
from itertools import pairwise

from textual.app import App

from meter_core import Attempt, Change, Finding, Hit, LogError, Moment, Part, Spent, compaction_of, read_text
from meter_core.insights.query import Query

from ..text import formats
from ..text.lines import Line
from ..views import overview
from ..views.audit import finding_page, source_page
from ..views.changes import diff_lines
from ..views.details import attempt_page, moment_page
from ..views.rows import Page, Row
from ..views.scene import Scene
from .pager import MATCH, Pager

LONGEST_TEXT = 400_000
SUMMARY_LINES, SUMMARY_WIDTH = 5, 160
type Loaded = tuple[Page, str | None, int]  # With the text to copy, and the row to look for a match from.


def open_page(app: App[None], scene: Scene, wanted: str, item: object) -> None:
    """`wanted` is what is being searched for."""
    opener = partial(open_page, app, scene, wanted)
    if isinstance(item, Moment) and item.kind in ("miss", "failure"):
        item = scene.snapshot.attempts[item.attempt]
    match item:
        case Page():
            pager = Pager(item, opener)
        case Attempt() if scene.snapshot.attempts:
            pager = Pager(attempt_page(scene.index_of(item), scene), opener)
        case Moment():
            pager = Loading(moment_page(item, scene), partial(_with_summary, item, scene), opener)
        case Spent():
            pager = Pager(source_page(item), opener)
        case Finding():
            pager = Pager(finding_page(item, scene), opener)
        case Change():
            pager = Loading(_reading(item.part), partial(_diff, item))
        case Hit():
            pager = Loading(_reading(item.part), partial(_text, item.part, wanted, item.excerpt.start))
        case Part():
            pager = Loading(_reading(item), partial(_text, item, wanted, 0))
        case _:
            return
    app.push_screen(pager)


def problems_page(scene: Scene) -> Page:
    lines = overview.problems(scene) or [[("The log has no damage.", "dim")]]
    return Page("Problems in the log", list(map(Row, lines)))


class Loading(Pager):
    def __init__(
        self, first: Page, load: Callable[[], Loaded], opener: Callable[[object], object] | None = None
    ) -> None:
        super().__init__(first, opener)
        self._first = first
        self._load = load

    def on_mount(self) -> None:
        self.run_worker(self._read())

    async def _read(self) -> None:
        try:
            page, self.text, first = await to_thread(self._load)
        except LogError as error:
            kept = self._first.rows if len(self._first.rows) > 1 else ()
            page, first = Page(self._first.title, [Row([(str(error), "bad")]), *kept]), 0
        self.show(page, first)


def _reading(part: Part) -> Page:
    return Page(f"{formats.size(part)} tokens · {part.title}", [Row([("Reading…", "dim")])])


def _text(part: Part, wanted: str, at: int) -> Loaded:
    """A text that is too long is shown around `at`."""
    text = read_text(part)
    start = max(0, at - LONGEST_TEXT // 2) if len(text) > LONGEST_TEXT else 0
    shown = text[start : start + LONGEST_TEXT]
    spans = list(Query(wanted).spans(shown)) if wanted.strip() else []
    rows = (
        [Row(line) for line in _marked(shown, spans)]
        if shown
        else [Row([("The log holds no readable text for this.", "dim")])]
    )
    if more := len(text) - len(shown):
        rows.append(Row([(f"… and {more:,} more characters, which y copies too", "warn")]))
    return Page(_reading(part).title, rows), text, shown.count("\n", 0, at - start)


def _marked(text: str, spans: list[tuple[int, int]]) -> list[Line]:
    lines: list[Line] = [[]]
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    for index, (start, end) in enumerate(pairwise(edges)):
        style = MATCH if index % 2 else "verbatim"
        for at, piece in enumerate(text[start:end].split("\n")):
            lines += [[]] if at else []
            lines[-1].append((piece.rstrip("\r").expandtabs(4), style))
    return lines


def _diff(change: Change) -> Loaded:
    lines = diff_lines(read_text(change.earlier or change.part), read_text(change.part), "verbatim")
    return Page(f"What changed · {change.part.title}", list(map(Row, lines))), None, 0


def _with_summary(moment: Moment, scene: Scene) -> Loaded:
    summary = compaction_of(moment, scene.snapshot).summary if moment.trigger else None
    lines = [line for line in read_text(summary).splitlines() if line.strip()] if summary else []
    shown = [
        line if len(line) <= SUMMARY_WIDTH else line[:SUMMARY_WIDTH] + "…" for line in lines[:SUMMARY_LINES]
    ]
    rows = [Row([(" " * 11, "dim"), (line, "")]) for line in shown]
    if more := len(lines) - len(shown):
        rows.append(Row([(" " * 11 + f"… {formats.plural(more, 'more line')}", "faint")]))
    return moment_page(moment, scene, rows), None, 0
