"""Meters the context window of a coding agent from its session log. See docs/library.md."""

from .errors import LogError, MalformedError
from .family import Child, Family, Relatives
from .fold.bill import Billed
from .fold.history import Attempt, CacheMiss, Gauge, Moment
from .fold.limits import Limits
from .fold.projections import ContextBreakdown, ContextPressure
from .fold.turns import Turn
from .homes.base import Listing
from .homes.index import Index, identify
from .insights.contents import Carried, Contents, Group
from .insights.forecast import Forecast, estimate_ratio, forecast
from .insights.money import Cost, Till, cost_of, price_of
from .insights.rounds import Round, round_of
from .meter import Meter
from .options import OptionNames
from .pricing.estimate import estimate_message
from .readers import AGENTS
from .session import Session, open_log
from .snapshot import Activity, Baseline, Measure, Snapshot
from .text import read_text
from .values import Attachment, Failure, Header, Identity, Node, Part, Problem, Source, Totals, Usage

__all__ = [
    "AGENTS",
    "Activity",
    "Attachment",
    "Attempt",
    "Baseline",
    "Billed",
    "CacheMiss",
    "Carried",
    "Child",
    "Contents",
    "ContextBreakdown",
    "ContextPressure",
    "Cost",
    "Failure",
    "Family",
    "Forecast",
    "Gauge",
    "Group",
    "Header",
    "Identity",
    "Index",
    "Limits",
    "Listing",
    "LogError",
    "MalformedError",
    "Measure",
    "Meter",
    "Moment",
    "Node",
    "OptionNames",
    "Part",
    "Problem",
    "Relatives",
    "Round",
    "Session",
    "Snapshot",
    "Source",
    "Till",
    "Totals",
    "Turn",
    "Usage",
    "cost_of",
    "estimate_message",
    "estimate_ratio",
    "forecast",
    "identify",
    "open_log",
    "price_of",
    "read_text",
    "round_of",
]
