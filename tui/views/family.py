"""The Family tab: a session's descendants, and how their bill and its own add up."""

from meter_core import Child, Cost, Source, cost_of
from meter_core.catalogue.models import is_short

from ..text import formats
from ..text.formats import full, when
from ..text.lines import Line
from ..text.table import Cell, Column, Table
from .activity import doing
from .bars import small_gauge
from .scene import Scene


def reconciliation(scene: Scene) -> list[Line]:
    """From the total that the agent's own meter shows to what was paid."""
    snapshot, billed = scene.snapshot, scene.snapshot.billed
    metered, children = snapshot.token_usage.total, scene.relatives.billed(snapshot).total
    # An agent's own meter keeps only the last usage of a step that was tried again with no retry event.
    dropped = billed.own.total + billed.inherited.total - billed.summaries.total - metered
    terms = [
        (
            " ",
            metered,
            f"{snapshot.session.agent}'s own total" if snapshot.rules.own_meter else "replies in this log",
        ),
        ("+", billed.summaries.total, "summary calls"),
        ("+", dropped, "other calls that it leaves out"),
        ("−", billed.inherited.total, "inherited history"),
        ("+", children, "children"),
        (
            "=" if scene.relatives.in_full(snapshot) else "≥",
            billed.own.total + children,
            "billed in all",
        ),
    ]
    terms = [term for term in terms[:-1] if term[1]] + terms[-1:]
    terms = terms[-1:] if len(terms) <= 2 else terms
    width = max(len(full(tokens)) for _, tokens, _ in terms)
    lines: list[Line] = [
        [(f"{sign} ", "dim"), (f"{tokens:>{width},}", when(sign in "=≥", "bold")), (f"  {name}", "dim")]
        for sign, tokens, name in terms
    ]
    if missing := scene.relatives.missing(snapshot):
        lines.append([(f"  {formats.plural(missing, 'child', 'children')} cannot be found", "warn")])
    if billed.start_missing:
        lines.append([("  the log's start is missing", "warn")])
    if line := client_line(scene):
        lines.append([("  the client's own total ", "warn"), *line])
    return lines


def client_line(scene: Scene) -> Line:
    """How the client's own total differs, if it is higher than the logs'."""
    snapshot = scene.snapshot
    if (client := snapshot.billed.client) is None:
        return []
    beyond = scene.relatives.beyond_the_logs(snapshot)
    if not beyond and (scene.cost is None or not _is_short(scene, scene.cost, client.usd)):
        return []
    facts = (
        when(beyond, f"has {beyond:,} more"),
        when(client.usd, f"comes to {formats.dollars(client.usd)}"),
    )
    return [(", and ".join(filter(None, facts)), "warn")]


def _is_short(scene: Scene, own: Cost, clients: float | None) -> bool:
    """The children are priced only if they could make a difference."""
    return is_short(own.priced, clients) and is_short(
        (own + cost_of(scene.relatives.attempts(scene.snapshot))).priced, clients
    )


def has_family(scene: Scene) -> bool:
    relatives, billed = scene.relatives, scene.snapshot.billed
    return bool(
        relatives.children
        or relatives.parent
        or billed.spawned
        or billed.delegations
        or billed.inherited.total
    )


def family_table(scene: Scene) -> Table[Child]:
    def name(child: Child) -> Line:
        title = child.title or child.snapshot.session.id or "untitled"
        warning = when(child.error or child.snapshot.problem_count, "⚠ ")
        return [
            (formats.branch(child.depth), "faint"),
            (warning, "warn"),
            (title, "" if child.depth else "bold"),
        ]

    def state(child: Child) -> Cell:
        return doing(child.snapshot.activity, scene.now, brief=True)

    def bar(child: Child) -> Line:
        limits = child.snapshot.limits(catalogue=scene.catalogue)
        return small_gauge(child.snapshot.gauge.tokens, limits, 10)

    def share(child: Child) -> str:
        return formats.occupancy(child.snapshot.gauge, child.snapshot.limits(catalogue=scene.catalogue))

    columns: list[Column[Child]] = [
        Column("session", 14, name, right=False, stretch=True, wish=30),
        Column("state", 14, state, 3, right=False),
        Column("context", 10, bar, 4, right=False),
        Column("", 5, share, 1),
        Column("tokens", 9, lambda child: formats.context(child.snapshot.gauge), 2),
        Column(
            "billed",
            6,
            lambda child: formats.billed(child.snapshot.billed.own, child.snapshot.billed_in_full),
        ),
        Column("model", 18, lambda child: (child.snapshot.model or formats.UNKNOWN, "dim"), 6, right=False),
    ]
    itself = Child(Source(""), scene.snapshot.session.title, 0, scene.snapshot)
    return Table(columns, [itself, *scene.relatives.children], notes=reconciliation(scene))
