"""Reads a large log on two cores: a forked process runs the feeder, and this one tallies what it sends.

It is only a short cut. At anything unusual it raises RewrittenError, and the log is read in the ordinary way.
"""

import fcntl
import os
import weakref
from collections.abc import Iterable, Iterator
from contextlib import suppress
from signal import SIGKILL
from time import monotonic
from typing import Any, BinaryIO, NoReturn

import msgspec
from msgspec import Struct

from ..errors import LogError
from ..model.identity import Source, Span
from ..sources.records import RewrittenError
from .feeder import Feeder
from .tally import News

PIPE_BYTES = 1 << 20  # The most that Linux allows by default.
STEP_SECONDS = 0.0012  # Two processes that wake each other much more often are given the same core.


class _Step(Struct):
    done: float
    news: list[News]
    weight: int | None = None  # The last has it. The frozen feeder follows if it is asked for.

    def take(self, news: News) -> None:
        self.news.append(news)


class _Spans:
    """Nearly every place has the span of the one before it, which is not sent again."""

    def __init__(self) -> None:
        self._last: Span | None = None

    def encode(self, span: Any) -> tuple[str, int, int] | None:
        last, self._last = self._last, span
        return None if span is last else (span.source.path, span.offset, span.line)

    def decode(self, _: type, fields: tuple[str, int, int] | None) -> Span | None:
        if fields:
            self._last = Span(Source(fields[0]), fields[1], fields[2])
        return self._last


class Ahead:
    """Reads in place of a fresh feeder, and into its tally. Raises OSError if it can have no process."""

    def __init__(self, fresh: Feeder, agent: str) -> None:
        self.weight: int | None = None  # The feeder's, once all is read.
        self._fresh = fresh
        self._agent = agent
        (receiving, sending), (hearing, asking) = os.pipe(), os.pipe()
        self._inbox, self._asking = os.fdopen(receiving, "rb"), os.fdopen(asking, "wb", buffering=0)
        asked = os.fdopen(hearing, "rb")  # It stays open here too, so that asking cannot raise SIGPIPE.
        with os.fdopen(sending, "wb") as outbox:
            with suppress(OSError):
                fcntl.fcntl(sending, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
            if (child := os.fork()) == 0:
                _send(fresh, outbox, asked, (self._inbox, self._asking))
        weakref.finalize(self, _end, child, (self._inbox, self._asking, asked))
        # This takes milliseconds to build, and so is left until the child is at work.
        self._decoder = msgspec.msgpack.Decoder(_Step, dec_hook=_Spans().decode)

    def read(self, last: bool) -> Iterator[float]:
        """Unless it is the `last` read, the child gets its feeder ready as soon as it can."""
        if not last:
            self._asking.write(b"!")
        try:
            while self.weight is None:
                step = self._decoder.decode(self._receive())
                for news in step.news:
                    self._fresh.tally.take(news)
                self.weight = step.weight
                yield step.done
        except ValueError, LogError:
            raise RewrittenError from None

    def feeder(self) -> Feeder:
        """The one to go on with, once all is read."""
        from .freezing import thaw

        feeder = thaw(memoryview(self._receive()), self._agent, self._fresh.pipeline)
        feeder.tally = feeder.pipeline.sink = self._fresh.tally
        return feeder

    def _receive(self) -> bytes:
        size = int.from_bytes(self._inbox.read(8))
        if not size or len(data := self._inbox.read(size)) < size:
            raise RewrittenError
        return data


def _send(feeder: Feeder, outbox: BinaryIO, asked: BinaryIO, parents: Iterable[BinaryIO]) -> NoReturn:
    def send(data: bytes) -> None:
        outbox.writelines((len(data).to_bytes(8), data))
        outbox.flush()

    try:
        for end in parents:
            end.close()
        os.closerange(1, 3)  # Whoever reads the output waits for its end.
        encoder = msgspec.msgpack.Encoder(enc_hook=_Spans().encode)
        step = feeder.pipeline.sink = _Step(0.0, [])
        due = 0.0
        for step.done in feeder.read():
            if monotonic() >= due:
                send(encoder.encode(step))
                step.news.clear()
                due = monotonic() + STEP_SECONDS
        if feeder.at_rest:
            step.weight = feeder.weight
            send(encoder.encode(step))
        if step.weight is not None and asked.read(1):
            from .freezing import freeze

            feeder.pipeline.sink = feeder.tally
            send(b"".join(freeze(feeder)))
    finally:
        os._exit(0)


def _end(child: int, ends: Iterable[BinaryIO]) -> None:
    """Closing the pipes may not end the child, since a later fork has them open too."""
    for end in ends:
        end.close()
    with suppress(ChildProcessError):  # It is another process's, or has been waited for.
        if os.waitpid(child, os.WNOHANG)[0] == 0:
            os.kill(child, SIGKILL)
            os.waitpid(child, 0)
