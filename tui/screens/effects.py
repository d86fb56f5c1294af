"""What the watch screen's keys would do now. An empty word turns a key off."""

from meter_core import Attempt, Child, Hit, Moment, Part, Turn

from ..text.formats import when
from ..views.contents import Heading, More
from ..views.scene import Scene
from .tabs import Tabs


def effects(scene: Scene, tabs: Tabs, item: object) -> dict[str, str]:
    tab = tabs.current
    live = when(scene.past is not None or scene.frozen, "live")
    return {
        "back": "end search" if tab is tabs.search else "clear filter" if tab.filter else live,
        "open": _opening(item),
        "travel": when(
            isinstance(item, Attempt | Moment | Turn | Hit), "go there" if isinstance(item, Hit) else "past"
        ),
        "order": tab.orders[(tab.order + 1) % len(tab.orders)] if tab.orders else "",
        "filter": when(tab.filters, "filter"),
        "freeze": "thaw" if scene.frozen else "freeze",
        "child": when(scene.relatives.children, "child"),
        "parent": when(scene.relatives.parent, "parent"),
    }


def _opening(item: object) -> str:
    match item:
        case None:
            return ""
        case Heading():
            return "read" if item.only else when(item.count, "collapse" if item.is_open else "expand")
        case More():
            return "expand"
        case Part() | Hit():
            return "read"
        case Child():
            return when(item.depth, "watch")
        case Turn():
            return "attempts"
    return "details"
