"""What the builders of the agents' logs share."""

import json
import re
from compression.zstd import CompressionParameter, compress

from meter_core import LogError, Meter

START = 1_798_884_000_000  # 2027-01-02 10:00:00 UTC
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def line(record):
    """As JavaScript writes it: compact, with only lone surrogates escaped."""
    text = json.dumps(record, separators=(",", ":"), ensure_ascii=False)
    return (
        text if text.isascii() else _LONE_SURROGATE.sub(lambda s: f"\\u{ord(s[0]):04x}", text)
    ).encode() + b"\n"


def outcome(session):
    """What a refresh gives: the snapshot, or the kind of error."""
    try:
        return session.refresh()
    except LogError as error:
        return type(error)


def frame(data):
    return compress(
        data, options={CompressionParameter.checksum_flag: 1, CompressionParameter.content_size_flag: 0}
    )


def words(tokens):
    """A text whose block is estimated at this many tokens."""
    return "word" * (tokens - 4)


class Log:
    def __init__(self):
        self.records = []
        self.time = START
        self.written = 0

    def lines(self):
        return [line(record) for record in self.records]

    def meter(self, **options):
        meter = Meter(**{"strict": True, **options})
        for text in self.lines():
            meter.feed(text)
        return meter

    def snapshot(self, **options):
        return self.meter(**options).snapshot()

    def write(self, path):
        """Appends the records that are new since the last call, as one write."""
        data = b"".join(line(record) for record in self.records[self.written :])
        self.written = len(self.records)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(frame(data) if path.suffix in (".zstd", ".zst") else data)
        return path
