"""A meter takes the records of one session and gives snapshots. It does no I/O."""

import json
from collections.abc import Mapping
from typing import Any, Unpack

from ..fold.snapshot import Snapshot
from ..options import OptionNames, checked
from ..sources.lines import start_of
from ..sources.records import Batch
from .pipeline import Pipeline
from .tally import Tally


class Meter:
    def __init__(self, **options: Unpack[OptionNames]) -> None:
        self._tally = Tally(options := checked(options))
        self._pipeline = Pipeline(options, self._tally)
        self._fed = 0

    def feed(self, record: Mapping[str, Any] | str | bytes) -> None:
        """Takes the next record: a line of the log, or the same parsed."""
        # Unlike orjson, json can write the lone surrogates that a parsed record may hold.
        text = record if isinstance(record, str | bytes) else json.dumps(dict(record))
        line = text if isinstance(text, bytes) else text.encode("utf-8", "backslashreplace")
        self._pipeline.take(Batch(start_of(None), self._fed + 1, [line]))
        self._fed += 1

    def snapshot(self) -> Snapshot:
        return self._tally.snapshot()
