"""What OpenCode 2 was billed beyond its rows: titles, and turns that were rewound. Only its sums have it."""

from msgspec.structs import asdict, astuple

from ...model import events as ev
from ...model.usage import Totals, Usage
from ..reader import stated_price
from . import records as r


class Unlisted:
    def __init__(self) -> None:
        self.overstated = False  # Some of what was taken to have no row has since got one.
        self._known = Totals()
        self._usd = 0.0
        self._calls = 0

    def listed(self, usage: Usage | None, usd: float) -> None:
        self._known, self._usd = self._known.plus(usage), self._usd + usd

    def beyond(self, sums: r.Sums) -> list[ev.Event]:
        rest = Totals().plus(sums.tokens.read()).plus(self._known, -1)
        if min(astuple(rest)) < 0:
            self.overstated = self._calls > 0
            return []
        if not rest.total:
            return []
        usd = sums.usd - self._usd
        usage = Usage(**asdict(rest), usd=stated_price(usd))
        self.listed(usage, usd)
        self._calls += 1
        return [ev.SideCall(("sums", self._calls), "unlisted", usage, ev.UNNAMED_MODEL)]
