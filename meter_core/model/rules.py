"""How an agent's logs are to be folded. Each agent's folder sets these, and the fold knows no agent."""

from collections.abc import Callable, Mapping
from types import MappingProxyType

from msgspec import Struct

from .items import Attachment
from .settings import Model

# From (provider, model) to the tokens of one image. A model of None stands for the provider's others.
type Routes = Mapping[tuple[str, str | None], Callable[[Attachment], int]]


class Rules(Struct, frozen=True, kw_only=True):
    # The agent meters its window by the fixed estimate, and the gauge is that meter's: see fold/anchor.py.
    # Otherwise the provider's count always stands.
    own_meter: bool = False
    # A header with no system prompt or tools sends none. Otherwise they were sent, but are not logged.
    logs_whole_header: bool = False
    # Records carry their own seq. Otherwise a seq is a record's index, damaged or not.
    numbers_records: bool = False
    # The log names its steps and ranges, so they can be wrong: see fold/order.py.
    checks_order: bool = False
    # A logged window holds even if a prompt has exceeded it.
    states_window: bool = False
    # The agent compacts by a count of its own, which can be this far from the gauge.
    mark_slack_percent: int = 5
    # A summary call that failed shows where the mark is, since the log says what started it.
    failed_summary_shows_mark: bool = False
    cache_noise: int = 0  # How far cache reads can trail the last prompt for no reason, however short it is.
    image_routes: Routes = MappingProxyType({})
    models: Mapping[str, Model] = MappingProxyType({})
    file_price: Callable[[Attachment], int] | None = None
