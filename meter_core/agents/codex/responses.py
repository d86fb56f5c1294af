"""Codex's responses as attempts. Their items are logged first, and their usage later or never.

Usage comes from `token_usage_record`. Old versions have only `token_count`, which repeats, so there one
counts only if the cumulative total has changed and it has input.
"""

from msgspec import Struct
from msgspec.structs import replace

from ...model import events as ev
from ...model.usage import Failure
from ..caching import WRITTEN_CACHE_MS
from ..numbering import Numbering
from . import records as r

type Events = list[ev.Event]


class Response(Struct):
    """The one that is being logged."""

    calls: int = 0
    fetched: bool = False  # The server read pages for it, which count in its input but are not sent again.
    searches: int = 0
    acted_on: bool = False  # Input has followed it, so the next output is another's.


class Responses:
    def __init__(self, numbering: Numbering) -> None:
        self.input_time: int | None = None
        self.tier: str | None = None
        self.divided = False  # The client can log a part of the prompt.
        self.reviewing = False
        self.counters_inherited = False  # Until its own first output, a fork repeats its parent's count.
        self.maybe_summary: str | None = None  # The id of the last response, if it could be a summary.
        self.last = Response()
        self.last_total = 0
        self._numbering = numbering
        self._has_usage_records = False
        self._cumulative: r.Cumulative | None = None
        self._before_review: r.Cumulative | None = None  # The count that the reviewer's interrupted.
        self._billed: set[str] = set()
        self._cache_ms: int | None = None

    def output(self, item: r.Item, metered: bool) -> Events:
        self.counters_inherited = False
        events = self.unmetered() if self.last.acted_on else []
        if metered and not self._numbering.in_attempt:
            self.last = Response()
            events += [*self._numbering.open_attempt(self.input_time), ev.Responding()]
        if item.type == "web_search_call":
            self.last.fetched = True
            self.last.searches += not isinstance(item.action, dict) or item.action.get("type") == "search"
        elif item.type.endswith("_call"):
            self.last.calls += 1
        return events

    def input(self, time: int | None) -> None:
        self.input_time, self.last.acted_on = time, self._numbering.in_attempt

    def unmetered(self) -> Events:
        """Closes a response that was used although its usage was never logged."""
        self.last.acted_on = False
        return self._numbering.settle(ev.Settled("ok", timed=False)) if self._numbering.in_attempt else []

    def failed(self, failure: Failure) -> Events:
        return self._numbering.open_attempt(self.input_time) + self._numbering.settle(
            ev.Settled("error", failure=failure)
        )

    def usage_record(self, record: r.UsagePayload) -> Events:
        record.usage.check()  # Before anything changes.
        self._has_usage_records = True
        if record.response_id in self._billed:
            return []
        if record.response_id:
            self._billed.add(record.response_id)
        return self._answered(record.usage, record.model, record.response_id)

    def token_count(self, info: r.Info, seq: int) -> Events:
        info.last_token_usage.check()
        changed, cumulative = info.total_token_usage != self._cumulative, self._cumulative
        self._cumulative = info.total_token_usage
        if self._has_usage_records:
            cut = not changed and self._numbering.in_attempt
            return self.failed(Failure(message="the stream was cut")) if cut else []
        usage = info.last_token_usage.read(self.tier)
        if not changed or not usage.prompt or self.counters_inherited:
            return []
        if self.reviewing:
            self._before_review = self._before_review or cumulative
            return [ev.SideCall(seq, "review", usage, delegated=True)]
        before_review, self._before_review = self._before_review, None
        return [] if self._cumulative == before_review else self._answered(info.last_token_usage)

    def _answered(self, counts: r.Usage, model: str | None = None, id: str | None = None) -> Events:
        if not self._numbering.in_attempt:
            self.last = Response()
        last, usage = self.last, counts.read(self.tier, self.last.searches)
        if self.divided and last.calls > 1 and usage.prompt < 0.9 * self.last_total:
            usage = replace(usage, understated=True)
        if usage.cache_write_tokens:
            self._cache_ms = WRITTEN_CACHE_MS
        reading = usage.whole and not last.fetched
        if reading:
            self.last_total = usage.prompt + usage.output_tokens
        self.maybe_summary = None if last.calls else id or ""
        settled = ev.Settled("ok", usage, model=model, reading=reading, cache_ms=self._cache_ms)
        return self._numbering.open_attempt(self.input_time) + self._numbering.settle(settled)
