"""The Audit tab: what to change, what lies ahead, and the prompt bill by source."""

from collections import Counter
from collections.abc import Iterable, Iterator

from meter_core import Audit, Finding, Item, Spent, StartUp

from ..text import formats
from ..text.formats import at_least, dollars, full, plural, short, when
from ..text.lines import Line
from ..text.table import Table, one_column
from .family import client_line
from .outlook import cache_line, compact_now_assumes, compact_now_line, quota_line
from .rows import BLANK, Page, Row, count, field, heading, part_row
from .scene import Scene

_KINDS = {
    "mcp": "MCP",
    "injected": "added",
    "user": "",
    "reply": "",
    "reasoning": "",
    "system": "",
    "other": "",
    "summary": "",
    "attachment": "",
}
_GROUPS = {
    "tool": "tools",
    "mcp": "MCP",
    "memory": "memory",
    "skill": "skills",
    "hook": "hooks",
    "injected": "added",
    "other": "not logged",
}
type Entry = Row | Spent


def worded(finding: Finding, style: str = "") -> Line:
    before, _, after = finding.wording.partition("{}")
    return [(before, style), (finding.subject, "middle"), (after, style)]


def audit_table(scene: Scene, width: int) -> Table[Entry]:
    audit = scene.audit
    if audit is None:
        return Table(one_column(lambda entry: []), (), "Auditing…")

    def line(entry: Entry) -> Line:
        return entry.line if isinstance(entry, Row) else source_line(entry, audit, width)

    return Table(
        one_column(line),
        [*finding_rows(audit), *outlook_rows(scene, audit), *bill_heading(scene, audit), *audit.sources],
        selectable=lambda entry: isinstance(entry, Spent) or entry.opens,
        about=lambda entry: entry.about if isinstance(entry, Row) else [],
    )


def _share(tokens: int, usd: float | None, audit: Audit) -> Line:
    """Of the whole bill, in dollars where there are prices."""
    if usd is None:
        return [(f"{short(tokens):>8}", ""), (f"{formats.percent(tokens, audit.carried_tokens):>5}  ", "dim")]
    return [
        (f"{dollars(usd, formats.places_for(audit.cost)):>8}", ""),
        (f"{formats.percent(usd, float(audit.cost.priced or 0)):>5}  ", "dim"),
    ]


def finding_rows(audit: Audit) -> Iterator[Row]:
    yield heading("Findings", "what each would save" if audit.findings else "none that would save much")
    for one in audit.findings:
        yield Row(
            [*_share(one.tokens, one.usd, audit), *worded(one)], one, [("→ ", "accent"), (one.advice, "dim")]
        )


def outlook_rows(scene: Scene, audit: Audit) -> Iterator[Row]:
    yield BLANK
    if audit.start_up:
        groups = Counter[str]()
        for one in audit.start_up:
            groups[_GROUPS.get(one.kind, one.kind)] += one.tokens
        listed = ", ".join(f"{name} {short(tokens)}" for name, tokens in groups.most_common())
        line = field("start-up", [(f"{full(groups.total())}", ""), (f"  {listed}", "dim")]).line
        yield Row(line, start_up_page(audit.start_up), [("What is in the window before you type.", "dim")])
    if ahead := audit.compact_now:
        row = field("compact now?", compact_now_line(ahead))
        yield Row(row.line, _compact_page(audit), [(compact_now_assumes(ahead), "dim")])
    lines = {
        "cache": cache_line(scene),
        "quota": quota_line(scene, resets=True),
        "client's total": client_line(scene),
    }
    for name, line in lines.items():
        if line:
            yield field(name, line)


def bill_heading(scene: Scene, audit: Audit) -> Iterator[Row]:
    in_full = scene.snapshot.billed_in_full
    note = f"{at_least(short(audit.carried_tokens), in_full)} tokens carried"
    if audit.prompt_usd is not None:
        in_full = scene.snapshot.priced_in_full(audit.cost.priced) and not audit.cost.unpriced
        prompts = at_least(dollars(audit.prompt_usd), in_full)
        note += f" for {prompts}; output was {dollars(float(audit.cost.priced or 0) - audit.prompt_usd)}"
    yield from (BLANK, heading("Prompts by source", note if audit.sources else "none has been billed yet"))


def source_line(spent: Spent, audit: Audit, width: int) -> Line:
    line, first = _share(spent.carried_tokens, spent.usd, audit), audit.sources[0]
    if width >= 70:
        cells = max(
            1,
            round(
                16
                * (
                    spent.usd / first.usd
                    if spent.usd is not None and first.usd
                    else spent.carried_tokens / max(1, first.carried_tokens)
                )
            ),
        )
        line += [(f"{'━' * (cells // 2) + '╸' * (cells % 2):<9}", "messages")]
        line += [(when(spent.usd is not None, f"{short(spent.carried_tokens):>5}  "), "dim")]
    items = when(spent.count > 1, f"  {spent.count:,} items")
    return [*line, *_named(spent.kind, spent.label), (items, "faint")]


def _named(kind: str, label: str) -> Line:
    kind = _KINDS.get(kind, kind)
    return [(when(kind and not label.startswith(kind.lower() + " "), kind + " "), "dim"), (label, "middle")]


def start_up_page(start_up: Iterable[StartUp]) -> Page:
    def row(one: StartUp) -> Row:
        uses = "" if one.uses is None else f"used {one.uses:,}×" if one.uses else "never used"
        sure = all(part.basis != "estimated" for part in one.parts)
        parts = Page(one.label, [part_row(formats.size(part), part) for part in one.parts])
        line = [
            (f"{formats.about(full(one.tokens), sure):>9}  ", ""),
            (f"{uses:<12}", "dim" if one.uses else "warn"),
        ]
        return Row(
            [*line, *_named(one.kind, one.label)],
            one.parts[0] if len(one.parts) == 1 else parts if one.parts else None,
        )

    rows = [Row([(f"{'tokens':>9}  {'uses':<12}source", "dim")]), *map(row, start_up)]
    return Page("Start-up: in the window before you type", rows)


def _compact_page(audit: Audit) -> Page:
    ahead = audit.compact_now
    assert ahead is not None
    basis = f"the median of this session's {plural(ahead.from_summaries, 'summary', 'summaries')}"
    return Page(
        "Compact now?",
        [
            count("now", ahead.tokens, f"{dollars(ahead.step_usd)} to carry for a step"),
            count("afterwards", ahead.tokens_after, f"{dollars(ahead.step_usd_after)} to carry for a step"),
            field("once", f"{dollars(ahead.once_usd)}, for the summary and for caching the new prompt"),
            field("pays back in", plural(ahead.steps_to_pay, "step")),
            BLANK,
            field(
                "assumes",
                "that the size afterwards is " + (basis if ahead.from_summaries else "a typical one"),
            ),
            field("", "that the cache stays warm, and that nothing dropped is read again"),
        ],
    )


def source_page(spent: Spent) -> Page:
    total = f"{spent.carried_tokens:,} tokens carried" + when(
        spent.usd is not None, f" for {dollars(spent.usd)}"
    )
    rows = list(_item_rows(spent.items)) or [Row([("The log has no items for this.", "dim")])]
    return Page(f"{spent.label} · {total}", rows)


def finding_page(finding: Finding, scene: Scene) -> Page:
    saving = f"{finding.tokens:,} tokens" + when(finding.usd is not None, f", {dollars(finding.usd)}")
    rows = [
        field("found", finding.text),
        field("would save", saving),
        field("next step", finding.advice),
        BLANK,
    ]
    for attempt in finding.attempts:
        miss = attempt.cache_miss
        line = [
            (f"{full(miss.tokens if miss else None):>9}  ", ""),
            (f"{formats.step(attempt):<10}", "dim"),
            (miss.detail if miss else "", ""),
        ]
        rows.append(Row(line, attempt))
    if finding.kind == "compact-now" and scene.audit:
        rows += _compact_page(scene.audit).rows
    return Page("Finding", [*rows, *_item_rows(finding.items)])


def _item_rows(items: Iterable[Item]) -> Iterator[Row]:
    for at, item in enumerate(items):
        if not at:
            yield Row([(f"{'list $':>9}{'requests':>10}{'tokens':>9}", "dim")])
        row = part_row(formats.size(item.part), item.part, note=when(not item.in_window, "gone"))
        yield Row([(f"{dollars(item.usd or None, 4):>9}{item.requests:>9,}×", ""), *row.line], item.part)
