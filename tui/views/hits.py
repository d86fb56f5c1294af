"""What a search found, and what became of each hit."""

from collections.abc import Sequence

from meter_core import Hit

from ..text.formats import plural, when
from ..text.lines import Line, Piece
from ..text.table import Column, Table
from .rows import kind, label
from .scene import Scene

_EXITS = {
    "summary": ("dropped at {}", "bad"),
    "prune": ("pruned at {}", "warn"),
    "reasoning": ("left out from {}", "warn"),
    "rewind": ("rewound at {}", "warn"),
}


def fate(hit: Hit, scene: Scene) -> Piece:
    if hit.went is None:
        return "in the window", "good"
    words, style = _EXITS.get(hit.exit or "", ("replaced at {}", "dim"))
    step = _step(hit.went, scene)
    return words.rsplit(" ", 2)[0] + " just now" if step == "next" else words.format(step), style


def verdict(hit: Hit, scene: Scene) -> Line:
    """In full, for the hit under the cursor."""
    came = _step(hit.came, scene)
    if hit.went is None:
        return [("Not sent yet." if came == "next" else f"Sent with every request since {came}.", "dim")]
    went = "just now" if (step := _step(hit.went, scene)) == "next" else f"at {step}"
    if hit.exit != "summary":
        return [(f"Sent from {came}, and {fate(hit, scene)[0]}.", "dim")]
    words, style = {
        True: ("which mentions it", "good"),
        False: ("which does not mention it", "bad"),
        None: ("whose text the log does not have", "dim"),
    }[hit.in_summary]
    return [
        (f"Sent from {came}. ", "dim"),
        (f"Dropped by the summary {went}, ", "dim"),
        (words, style),
        (".", "dim"),
    ]


def tally(hits: Sequence[Hit], in_window: int) -> str:
    return plural(len(hits), "hit") + when(
        hits, f", {f'{in_window:,}' if in_window else 'none'} in the window"
    )


def hits_table(hits: Sequence[Hit], wanted: str, scene: Scene, width: int, empty: str) -> Table[Hit]:
    def excerpt(hit: Hit) -> Line:
        before, match, after = hit.excerpt.pieces
        before = before if len(before) <= lead else "…" + before[-lead:]
        return [(before, "dim"), (match, "bold"), (after, "dim")]

    def item(hit: Hit) -> Line:
        part = hit.part
        named = label(part) if part.origin else [(kind(part), "user" if part.kind == "user" else "")]
        return [(when(part.kind == "call", "→ "), "faint"), *named]

    lead = max(4, width // 4 - 4)
    columns: list[Column[Hit]] = [
        Column("from", 6, lambda hit: _step(hit.came, scene), 2, right=False),
        Column("item", max(12, width // 5), item, 1, right=False),
        Column(f"“{wanted}”" if wanted else "text", 18, excerpt, right=False, stretch=True),
        Column("fate", 17, lambda hit: fate(hit, scene), right=False),
    ]
    return Table(columns, hits, empty, about=lambda hit: verdict(hit, scene))


def _step(seq: int, scene: Scene) -> str:
    return scene.step_from(scene.first_after(seq)).partition(" ")[0]
