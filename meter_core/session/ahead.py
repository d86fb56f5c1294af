"""Reads a large log on two cores: a forked process runs the feeder, and this one tallies what it sends.

It is only a short cut. At anything unusual it gives up, and the log is read again in the ordinary way.
"""

import fcntl
import os
from collections import deque
from collections.abc import Generator
from contextlib import suppress
from functools import lru_cache
from operator import attrgetter
from typing import BinaryIO, NoReturn

import msgspec
from msgspec import Struct

from ..errors import LogError
from ..model.identity import Source, Span
from .feeder import Feeder
from .tally import News

PIPE_BYTES = 1 << 20  # The most that Linux allows by default.


class _Step(Struct):
    done: float
    news: list[News]
    feeder: bytes = b""  # After the last.

    def take(self, news: News) -> None:
        self.news.append(news)


def read_ahead(fresh: Feeder, agent: str) -> Generator[float, None, Feeder | None]:
    """Does what `fresh.read` does, but uses it up. Returns a feeder to go on with, unless it gave up."""
    with suppress(OSError, ValueError, LogError):
        receiving, sending = os.pipe()
        with os.fdopen(receiving, "rb") as inbox, os.fdopen(sending, "wb") as outbox:
            with suppress(OSError):
                fcntl.fcntl(sending, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
            if (child := os.fork()) == 0:
                _send(fresh, inbox, outbox)
            try:
                outbox.close()
                return (yield from _receive(fresh, agent, inbox))
            finally:
                inbox.close()  # This ends the child at its next step.
                with suppress(ChildProcessError):
                    os.waitpid(child, 0)
    return None


def _send(feeder: Feeder, inbox: BinaryIO, outbox: BinaryIO) -> NoReturn:
    def send() -> None:
        data = encoder.encode(step)
        outbox.writelines((len(data).to_bytes(8), data))
        outbox.flush()
        step.news.clear()

    try:
        inbox.close()
        encoder = msgspec.msgpack.Encoder(enc_hook=attrgetter("source.path", "offset", "line"))
        step = feeder.pipeline.sink = _Step(0.0, [])
        for step.done in feeder.read():
            send()
        if feeder.at_rest:
            from .freezing import Pieces, freeze

            feeder.pipeline.sink, pieces = feeder.tally, Pieces()
            deque(freeze(feeder, pieces), maxlen=0)
            step.feeder = b"".join(pieces)
            send()
    finally:
        os._exit(0)


def _receive(feeder: Feeder, agent: str, inbox: BinaryIO) -> Generator[float, None, Feeder]:
    from .freezing import thaw

    decoder = msgspec.msgpack.Decoder(_Step, dec_hook=lambda _, fields: _span(*fields))
    while True:
        step = decoder.decode(inbox.read(int.from_bytes(inbox.read(8))))
        for news in step.news:
            feeder.tally.take(news)
        if step.feeder:
            break
        yield step.done
    ahead = thaw(memoryview(step.feeder), agent, feeder.pipeline)
    ahead.tally = ahead.pipeline.sink = feeder.tally
    return ahead


@lru_cache(maxsize=64)
def _span(path: str, offset: int, line: int) -> Span:
    return Span(Source(path), offset, line)
