"""Meters the context window of a coding agent from its session log. See docs/library.md.

Each name is imported when it is first used, so that a command pays only for what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .agents import AGENTS as AGENTS
    from .agents.home import Listing as Listing
    from .errors import LogError as LogError, MalformedError as MalformedError
    from .fold.bill import Billed as Billed
    from .fold.gauge import Gauge as Gauge
    from .fold.history import Attempt as Attempt, CacheMiss as CacheMiss, Moment as Moment
    from .fold.limits import Limits as Limits
    from .fold.projections import ContextBreakdown as ContextBreakdown, ContextPressure as ContextPressure
    from .fold.snapshot import (
        Activity as Activity,
        Baseline as Baseline,
        Measure as Measure,
        Snapshot as Snapshot,
    )
    from .fold.turns import Turn as Turn
    from .insights.audit import (
        Audit as Audit,
        Auditor as Auditor,
        Spent as Spent,
        StartUp as StartUp,
        audit as audit,
    )
    from .insights.carrying import Item as Item
    from .insights.changes import (
        Change as Change,
        Compaction as Compaction,
        Start as Start,
        cache_ended_at as cache_ended_at,
        changes_before as changes_before,
        changes_between as changes_between,
        changes_of_start as changes_of_start,
        compaction_of as compaction_of,
        start_of_session as start_of_session,
    )
    from .insights.contents import Carried as Carried, Contents as Contents, Group as Group
    from .insights.cost import Cost as Cost, Till as Till, cost_of as cost_of, price_of as price_of
    from .insights.fates import Hit as Hit
    from .insights.findings import Finding as Finding
    from .insights.forecast import (
        Forecast as Forecast,
        estimate_ratio as estimate_ratio,
        forecast as forecast,
    )
    from .insights.outlook import (
        CompactNow as CompactNow,
        Expiry as Expiry,
        cache_expiry as cache_expiry,
        compact_now as compact_now,
    )
    from .insights.query import Excerpt as Excerpt
    from .insights.redaction import Redactor as Redactor
    from .insights.rounds import Round as Round, round_of as round_of
    from .model.identity import Identity as Identity, Problem as Problem, Source as Source
    from .model.items import (
        Attachment as Attachment,
        Header as Header,
        Node as Node,
        Origin as Origin,
        Part as Part,
    )
    from .model.secrets import masked as masked
    from .model.settings import Model as Model, Prices as Prices
    from .model.usage import Failure as Failure, Quota as Quota, Totals as Totals, Usage as Usage
    from .options import OptionNames as OptionNames
    from .session.family import Child as Child, Family as Family, Relatives as Relatives
    from .session.head import identify as identify
    from .session.index import Index as Index
    from .session.meter import Meter as Meter
    from .session.search import Search as Search, search as search
    from .session.session import Session as Session, open_log as open_log
    from .session.text import read_text as read_text
    from .tokens.estimate import estimate_message as estimate_message
else:
    _MODULES = {
        "agents": ("AGENTS",),
        "agents.home": ("Listing",),
        "errors": ("LogError", "MalformedError"),
        "fold.bill": ("Billed",),
        "fold.gauge": ("Gauge",),
        "fold.history": ("Attempt", "CacheMiss", "Moment"),
        "fold.limits": ("Limits",),
        "fold.projections": ("ContextBreakdown", "ContextPressure"),
        "fold.snapshot": ("Activity", "Baseline", "Measure", "Snapshot"),
        "fold.turns": ("Turn",),
        "insights.audit": ("Audit", "Auditor", "Spent", "StartUp", "audit"),
        "insights.carrying": ("Item",),
        "insights.changes": (
            "Change",
            "Compaction",
            "Start",
            "cache_ended_at",
            "changes_before",
            "changes_between",
            "changes_of_start",
            "compaction_of",
            "start_of_session",
        ),
        "insights.contents": ("Carried", "Contents", "Group"),
        "insights.cost": ("Cost", "Till", "cost_of", "price_of"),
        "insights.fates": ("Hit",),
        "insights.findings": ("Finding",),
        "insights.forecast": ("Forecast", "estimate_ratio", "forecast"),
        "insights.outlook": ("CompactNow", "Expiry", "cache_expiry", "compact_now"),
        "insights.query": ("Excerpt",),
        "insights.redaction": ("Redactor",),
        "insights.rounds": ("Round", "round_of"),
        "model.identity": ("Identity", "Problem", "Source"),
        "model.items": ("Attachment", "Header", "Node", "Origin", "Part"),
        "model.secrets": ("masked",),
        "model.settings": ("Model", "Prices"),
        "model.usage": ("Failure", "Quota", "Totals", "Usage"),
        "options": ("OptionNames",),
        "session.family": ("Child", "Family", "Relatives"),
        "session.head": ("identify",),
        "session.index": ("Index",),
        "session.meter": ("Meter",),
        "session.search": ("Search", "search"),
        "session.session": ("Session", "open_log"),
        "session.text": ("read_text",),
        "tokens.estimate": ("estimate_message",),
    }
    _WHERE = {name: module for module, names in _MODULES.items() for name in names}
    __all__ = sorted(_WHERE)

    def __getattr__(name: str) -> object:
        if name not in _WHERE:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(f".{_WHERE[name]}", __name__), name)
        return value

    def __dir__() -> list[str]:
        return __all__
