"""The top of the screen: whose session it is, how full, when it compacts, and what it has cost."""

from meter_core import estimate_ratio, forecast

from ..text import formats
from ..text.formats import assumed, at_least, short, when
from ..text.lines import Line, apart, dotted, first_fitting, fit, width_of
from . import bars
from .scene import Scene

SHORT, TALL = 18, 34  # Terminal heights below which the view is pared down, and from which it spreads out.
OFF_BY = 1.25  # How far apart two counts must be for that to be worth saying.


def summary(scene: Scene, width: int, height: int) -> list[Line]:
    gauge = scene.gauge
    air: list[Line] = [[]] if height >= TALL else []
    lines = [_headline(scene, width), *air, _context(scene, width)]
    lines.append(bars.gauge_bar(gauge.tokens, scene.limits, width, scene.mono))
    if height >= 12:
        lines.append(_compaction(scene, width))
    if height >= 8:
        lines.append(bars.breakdown_bar(scene, width))
    if height >= 10:
        lines.append(_legend(scene, width))
    if height >= TALL:
        key = [(f"{sign} {kind}   ", kind) for kind, sign in bars.LANDMARKS.items()]
        lines += [*bars.timeline(scene, width, 5), apart(key, _bill(scene, width), width)]
    elif height >= SHORT:
        bill = _bill(scene, width * 3 // 5)
        lines.append(apart(bars.timeline(scene, width - width_of(bill) - 3, 1)[0], bill, width))
    return lines + (_children(scene, width) if height >= SHORT else [])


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
        if left >= min(width_of(title), 14):
            return apart(dotted(fit(title, min(left, width_of(title))), rest), state, width)
    return apart(title, state, width)


def _state(scene: Scene, brief: bool) -> Line:
    activity = scene.snapshot.activity
    badges: Line = [(" NOT LIVE ", "badge on_bad")] if scene.stalled else []
    if scene.frozen:
        badges.append((" FROZEN ", "badge on_accent"))
    if then := scene.then:
        at = "" if brief or badges else f" at {formats.clock(then.started, scene.zone)}"
        badges.append((f" PAST · {formats.step(then)}{at} ", "badge on_past"))
    elif scene.cut_short:
        badges.append((f" PAST · after seq {scene.snapshot.revision - 1} ", "badge on_past"))
    if badges:
        return badges
    since = "" if activity.since is None else " " + formats.age(scene.now - activity.since)
    if activity.state == "backoff" and activity.until is not None and activity.until > scene.now:
        wait = formats.age(activity.until - scene.now + 999)
        return [(f"◌ {'' if brief else 'backing off, '}retry in {wait}", "warn")]
    tool = (activity.tool or "").partition(" ")[0][:16]
    sign, style, words, word = {
        "idle": ("○", "dim", "idle", "idle"),
        "waiting": ("●", "accent", "waiting on model", "waiting"),
        "tool": ("●", "good", f"running {tool}", tool[:8]),
        "backoff": ("◌", "warn", "backing off", "retry"),
        "compacting": ("▼", "summary", "compacting", "compacting"),
    }[activity.state]
    return [(f"{sign} {word if brief else words}", style), (since, "dim")]


def _context(scene: Scene, width: int) -> Line:
    gauge, limits = scene.gauge, scene.limits
    heat = formats.heat(gauge.tokens, limits.ceiling)
    tokens = (formats.context(gauge), "bold")
    basis: Line = [("measured" if gauge.measured else "estimated", "dim")]
    if not gauge.whole:
        basis = [("overhead not known yet", "dim")]
    if scene.snapshot.problem_count:
        basis = [("⚠ may be off", "warn")]
    label: Line = [("Context ", "dim")]
    if limits.window is None:
        count = [tokens, (" tokens", "dim")]
        brief = count
    else:
        share = (formats.occupancy(gauge, limits) + "  ", f"bold {heat}")
        count = [share, tokens, (f" of {assumed(formats.full(limits.window), limits.window_assumed)}", "dim")]
        brief = [share, tokens, (f" of {assumed(short(limits.window), limits.window_assumed)}", "dim")]
    source: Line = [("window assumed", "dim")] if limits.window_assumed else []
    last = gauge.last_prompt
    differs = (
        last is not None and not last / 1.1 <= gauge.tokens <= last * 1.1 and abs(last - gauge.tokens) > 2000
    )
    other: Line = [("last prompt ", "dim"), (formats.full(last), "")] if differs else []
    return first_fitting(
        width,
        dotted(label + count, basis, other, source),
        dotted(label + count, basis, other or source),
        dotted(label + count, basis),
        dotted(count, basis),
        dotted(brief, basis),
    )


def _compaction(scene: Scene, width: int) -> Line:
    """The mark, with the words under where it is on the gauge."""
    tokens, limits = scene.gauge.tokens, scene.limits
    mark, source = limits.compact_at, limits.compact_at_source
    if limits.window is None and mark is None:
        return first_fitting(
            width, *([(f"window unknown{more}", "dim")] for more in ("; --window sets it", ""))
        )
    if mark is None:
        why = "passed the default mark without compacting" if source else "no known compaction mark"
        left = [(f"{short(max(0, (limits.window or 0) - tokens))} of the window left", "dim")]
        return fit(first_fitting(width, dotted([(why, "dim")], left), left), width, right=True)
    heat = formats.heat(tokens, mark)
    style = "" if heat == "good" else heat
    origin = (f" ({'--compact-at' if source == 'option' else source})", "dim")
    at: Line = [("compacts at ", "dim"), (assumed(short(mark), limits.mark_assumed), "")]
    left = [(when(style, "▲ ") + (f"{short(mark - tokens)} left" if tokens < mark else "due now"), style)]
    attempts = scene.snapshot.attempts
    recent = attempts if scene.past is None else attempts[max(0, scene.past - 256) : scene.past + 1]
    steps: Line = []
    time: Line = []
    if ahead := forecast(recent, tokens, mark):
        steps = [(f"about {formats.plural(formats.roughly(ahead.steps), 'step')}", style)]
        time = [(f", {formats.age(max(1, ahead.seconds) * 1000)}", style)] if ahead.seconds else []
    line = first_fitting(
        width,
        dotted([*at, origin], left, steps + time),
        dotted([*at, origin], left, steps),
        dotted(at, left, steps),
        dotted(at, left),
        left,
    )
    spare = max(0, width - width_of(line))
    cell = bars.mark_cell(limits, width) or 0
    return [(" " * max(0, min(spare, cell - width_of(line) // 2)), ""), *line]


def _legend(scene: Scene, width: int) -> Line:
    legend = bars.legend(scene, width)
    ratio = estimate_ratio(scene.snapshot.attempts) if scene.fixed and scene.past is None else None
    if ratio is None or 1 / OFF_BY < ratio < OFF_BY:
        return (
            first_fitting(width, dotted(legend, [("fixed estimate", "warn")]), legend)
            if scene.fixed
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
    note = first_fitting(width - width_of(legend) - 2, *notes, [])
    return apart(legend, note, width) if note else legend


def _bill(scene: Scene, width: int) -> Line:
    billed = scene.snapshot.billed
    total: Line = [("billed ", "dim"), (formats.billed(billed.own, scene.snapshot.billed_in_full), "")]
    if not billed.own.total:
        return total
    cached: Line = [(formats.cached(billed.own), ""), (" cached", "dim")] if billed.cache_reported else []
    cost: Line = []
    if scene.cost is not None:
        cost = (
            [(formats.cost(scene.cost, scene.snapshot.billed_in_full), ""), (" list", "dim")]
            if scene.cost.priced is not None
            else [("no price", "dim")]
        )
    return first_fitting(width, dotted(total, cached, cost), dotted(total, cost), total)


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
        if child.snapshot.activity.state != "idle":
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
