"""The top of the screen: whose session it is, how full, when it compacts, and what it has cost."""

from collections.abc import Callable

from meter_core import estimate_ratio, forecast

from ..text import formats
from ..text.formats import assumed, at_least, short, when
from ..text.lines import Line, apart, dotted, first_fitting, fit, width_of
from . import bars, timeline
from .activity import doing
from .outlook import cache_line, quota_line
from .scene import Scene

SHORT, TALL = 18, 34  # Terminal heights below which the view is pared down, and from which it spreads out.
OFF_BY = 1.25  # How far apart two counts must be for that to be worth saying.


def summary(scene: Scene, width: int, height: int) -> list[Line]:
    air: list[Line] = [[]] if height >= TALL else []
    lines = [_headline(scene, width), *air, _context(scene, width)]
    lines.append(bars.gauge_bar(scene.gauge.tokens, scene.limits, width, scene.mono))
    if height >= 8:
        lines += [*air, bars.breakdown_bar(scene, width)]
    if height >= 10:
        lines.append(_legend(scene, width))
    if height >= TALL:
        key = timeline.key(scene, landmarks=True)
        lines += [
            [],
            *timeline.timeline(scene, width, 6),
            apart([(" " * 6, ""), *key], bill(scene, width // 2), width),
        ]
    elif height >= SHORT:
        beside = [bill(scene, width // 2), timeline.key(scene, landmarks=False) if width >= 70 else []]
        room = max(map(width_of, beside)) + 2
        rows = timeline.timeline(scene, width - room, 2 if height >= 22 else 1)
        lines += [
            fit(row, width - room) + fit(note, room, right=True)
            for row, note in zip(rows, beside, strict=False)
        ]
    if height >= SHORT:
        lines += [*_children(scene, width), _hint(scene, width), *([[]] if height >= 26 else [])]
    return lines


def _headline(scene: Scene, width: int) -> Line:
    session, header = scene.snapshot.session, scene.gauge.header
    state = _state(scene, brief=width < 60)
    title: Line = [(session.title or session.id or "untitled", "bold")]
    about: list[Line] = [
        [("child", "accent")] if session.delegated else [],
        [(session.agent, "dim")],
        [((header and header.model) or formats.UNKNOWN, "dim")],
        [(formats.folder(session.cwd), "dim")],
    ]
    room = width - width_of(state) - 2
    for kept in (about, about[:3], [about[0], about[2]], about[:1]):
        rest = dotted(*kept)
        left = room - width_of(rest) - 3
        if left >= min(width_of(title), 28 if kept is about else 14):
            return apart(dotted(fit(title, min(left, width_of(title))), rest), state, width)
    return apart(title, state, width)


def _state(scene: Scene, brief: bool) -> Line:
    badges: Line = [(" NOT LIVE ", "badge on_bad")] if scene.stalled else []
    if scene.frozen:
        badges.append((" FROZEN ", "badge on_accent"))
    if then := scene.then:
        at = "" if brief or badges else f" at {formats.clock(then.started, scene.zone)}"
        badges.append((f" PAST · {formats.step(then)}{at} ", "badge on_past"))
    elif scene.cut_short:
        badges.append((f" PAST · after seq {scene.snapshot.revision - 1} ", "badge on_past"))
    return badges or doing(scene.snapshot.activity, scene.now, brief)


def _context(scene: Scene, width: int) -> Line:
    """How full it is, and how far from compaction. Each gives up its details as the width shrinks."""
    counts, distances = _counts(scene), _distances(scene)
    for count, distance in ((0, 0), (0, 1), (1, 1), (1, 2), (2, 2), (3, 2), (4, 2), (4, 3)):
        left, right = counts[count], distances[distance]
        if width_of(left) + width_of(right) + 2 <= width:
            break
    return apart(left, right, width)


def _counts(scene: Scene) -> list[Line]:
    gauge, limits, last = scene.gauge, scene.limits, scene.gauge.last_prompt

    def count(written: Callable[[int], str]) -> Line:
        tokens = (formats.context(gauge, written), "bold")
        if limits.window is None:
            return [tokens, (" tokens", "dim")]
        window = assumed(written(limits.window), limits.window_assumed)
        return [(formats.occupancy(gauge, limits) + "  ", "bold"), tokens, (f" of {window}", "dim")]

    doubt: Line = []
    if scene.snapshot.problem_count:
        doubt = [("⚠ may be off", "warn")]
    elif not gauge.whole:
        doubt = [("overhead not known yet", "dim")]
    elif (
        last is not None and not last / 1.1 <= gauge.tokens <= last * 1.1 and abs(last - gauge.tokens) > 2000
    ):
        doubt = [("last prompt ", "dim"), (short(last), "")]
    named: Line = [("Context ", "dim"), *count(formats.full)]
    basis: Line = [
        ("window assumed" if limits.window_assumed else "measured" if gauge.measured else "estimated", "dim")
    ]
    needed = doubt if scene.snapshot.problem_count or not gauge.whole else []
    return [
        dotted(named, doubt or basis),
        dotted(named, doubt),
        dotted(named, needed),
        count(formats.full),
        count(short),
    ]


def _distances(scene: Scene) -> list[Line]:
    gauge, limits = scene.gauge, scene.limits
    tokens, mark, source = gauge.tokens, limits.compact_at, limits.compact_at_source
    if not gauge.whole:
        return [[]] * 4
    if mark is None:
        left = f"{short(max(0, limits.window - tokens))} left" if limits.window else "window unknown"
        why = (
            "passed the default mark" if source else "no known mark" if limits.window else "--window sets it"
        )
        return [[(f"{left} · {why}", "dim")]] * 3 + [[(left, "dim")]]
    heat = formats.heat(tokens, mark)
    sign, left = when(heat != "good", "▲ "), formats.distance(gauge, limits)
    words: Line = [(sign + (f"{left} to compaction" if tokens < mark else "compaction due"), f"bold {heat}")]
    brief: Line = [(sign + (f"{left} to ┃" if tokens < mark else "due"), f"bold {heat}")]
    origin = {"option": "--compact-at", "settings": "your settings"}.get(source or "", source)
    at: Line = [(f" at {assumed(short(mark), limits.mark_assumed)} ({origin})", "dim")]
    attempts = scene.snapshot.attempts
    ahead = forecast(
        attempts if scene.past is None else attempts[max(0, scene.past - 256) : scene.past + 1], tokens, mark
    )
    steps = when(ahead, f"about {formats.plural(formats.roughly(ahead.steps if ahead else 0), 'step')}")
    time = f", {formats.age(max(1, ahead.seconds) * 1000)}" if ahead and ahead.seconds else ""
    return [
        dotted(words + at, [(steps + time, "")] if steps else None),
        dotted(words, [(steps, "")] if steps else None),
        words,
        brief,
    ]


def _hint(scene: Scene, width: int) -> Line:
    """What the user could act on now."""
    hint, quotas = cache_line(scene, expired=False), quota_line(scene, resets=False)
    if hint:
        hint = [("cache ", "dim"), *hint]
    elif scene.audit and scene.audit.findings:
        from .audit import worded

        hint = [("◇ ", "warn"), *worded(scene.audit.findings[0], "dim")]
    return apart(hint, quotas, width) if quotas else hint


def _legend(scene: Scene, width: int) -> Line:
    legend = bars.legend(scene, width)
    ratio = estimate_ratio(scene.snapshot.attempts) if scene.fixed and scene.past is None else None
    if ratio is None or 1 / OFF_BY < ratio < OFF_BY:
        note = (
            ("fixed estimate", "warn")
            if scene.fixed
            else (f"of the {short(scene.gauge.tokens)} in use", "faint")
        )
        return (
            apart(legend, [note], width)
            if width_of([*legend, note]) + 2 <= width and scene.gauge.whole
            else legend
        )
    notes: list[Line] = [
        [(f"{words}{ratio:.1f}×{more}", "warn")]
        for words, more in (
            ("the provider counts ", " these estimates"),
            ("provider counts ", ""),
            ("provider ", ""),
        )
    ]
    fitting = first_fitting(width - width_of(legend) - 2, *notes, [])
    return apart(legend, fitting, width) if fitting else legend


def bill(scene: Scene, width: int) -> Line:
    billed = scene.snapshot.billed
    total: Line = [("billed ", "dim"), (formats.billed(billed.own, scene.snapshot.billed_in_full), "")]
    if not billed.own.total:
        return total
    cached: Line = [(formats.cached(billed.own), ""), (" cached", "dim")] if billed.cache_reported else []
    cost: Line = []
    if scene.cost is not None:
        cost = (
            [(formats.own_cost(scene.cost, scene.snapshot), ""), (" list", "dim")]
            if scene.cost.priced is not None
            else [("no price", "dim")]
        )
    return first_fitting(
        width, dotted(total, cached, cost), dotted(total, cost), cost[:1] if scene.priced else total[1:]
    )


def _children(scene: Scene, width: int) -> list[Line]:
    children = scene.relatives.children
    if not children:
        return []
    billed = at_least(
        short(scene.relatives.billed(scene.snapshot).total), scene.relatives.in_full(scene.snapshot)
    )
    line = dotted(
        [(formats.plural(len(children), "child", "children"), "")], [("billed ", "dim"), (billed, "")]
    )
    for child in children:
        if child.snapshot.activity.state != "idle" and not child.snapshot.activity.is_old(scene.now):
            gauge, limits = child.snapshot.gauge, child.snapshot.limits(catalogue=scene.catalogue)
            share = formats.occupancy(gauge, limits) if limits.window else short(gauge.tokens)
            line += [("   ● ", "good"), ((child.title or "untitled")[:24], ""), (f" {share}", "dim")]
    return [fit(line, width)]


def problems(scene: Scene) -> list[Line]:
    """Every problem that was kept, a line each."""
    snapshot = scene.snapshot
    lines: list[Line] = [[("⚠ ", "warn"), (str(problem), "")] for problem in snapshot.problems]
    if more := snapshot.problem_count - len(snapshot.problems):
        lines.append([(f"and {more:,} more", "dim")])
    for child in scene.relatives.children:
        causes = [*child.snapshot.problems, *filter(None, [child.error])]
        lines += [[("⚠ ", "warn"), (f"child {child.snapshot.session.id}, {cause}", "")] for cause in causes]
    return lines


def damage_notice(scene: Scene) -> list[Line]:
    snapshot = scene.snapshot
    if snapshot.problem_count:
        count = formats.plural(snapshot.problem_count, "problem")
        return [[(f"⚠ {count} in the log (!): {snapshot.problems[-1]}", "warn")]]
    return [[("⚠ a child's log is damaged (!)", "warn")]] if scene.relatives.damaged else []
