"""Turns a growing log, plain or compressed, into batches of whole lines.

Lines end at the newline byte alone. A last line without one counts as soon as it is a whole JSON object.
"""

from codecs import BOM_UTF8
from collections.abc import Iterator
from io import BytesIO

import msgspec

from ..errors import LogError
from ..model.identity import Problem, Source, Span
from . import limits
from .files import Read, reading, status
from .frames import Frames, is_compressed
from .json import decode
from .records import Batch, RewrittenError

READ_SIZE = 1 << 19
_RAW = msgspec.json.Decoder(msgspec.Raw)


class Lines:
    def __init__(self, start: Span, read_size: int = READ_SIZE) -> None:
        self._source = start.source
        self._read_size = read_size
        self._offset = start.offset
        self._frames: Frames | None = None
        self._plain = False
        self._span = start
        self._number = start.line  # Of the line being gathered.
        self._partial: list[bytes] = []
        self._partial_size = 0
        self._taken = False  # The partial line was given out before its newline came.
        self._dropping = False  # The partial line is over the limit.

    @property
    def offset(self) -> int:
        return self._frames.offset if self._frames else self._offset

    @property
    def at_rest(self) -> bool:
        """Whether it can be stored without any text."""
        return self._plain or not self._partial

    def __getstate__(self) -> dict[str, object]:
        """An unfinished line is read again."""
        return {
            **vars(self),
            "_offset": self._offset - self._partial_size,
            "_partial": [],
            "_partial_size": 0,
        }

    def read(self, read: Read) -> Iterator[Batch | Problem]:
        if self._frames is None and not self._plain:
            start = read(0, 4)
            if len(start) < 4:
                return
            if self._offset == 0 and (cause := _foreign(start)):
                raise LogError(f"{self._source} is {cause}")
            if is_compressed(start):
                self._frames = Frames(self._offset, self._read_size)
            self._plain = self._frames is None
        grew = False
        for item in self._frame_runs(self._frames, read) if self._frames else self._chunks(read):
            grew = True
            if isinstance(item, Problem):
                self._partial, self._partial_size = [], 0
                yield Problem(item.cause, self._source, offset=item.offset)
            else:
                yield from self._split(*item)
        if grew and self._partial and self._partial[-1][-64:].rstrip().endswith(b"}"):
            yield from self._take_unended()

    def _chunks(self, read: Read) -> Iterator[tuple[int | None, bytes]]:
        while data := read(self._offset, self._read_size):
            start = self._offset - self._partial_size
            self._offset += len(data)
            cut = data.find(b"\n") + 1 if self._taken or self._dropping else 0  # The rest of that line.
            if cut:
                yield None, data[:cut]
            yield start + cut, data[cut:]

    def _frame_runs(self, frames: Frames, read: Read) -> Iterator[tuple[int | None, bytes] | Problem]:
        """Joins the text of small frames, since most hold only a line or two."""
        run: list[bytes] = []
        size = 0
        start: int | None = None
        previous = -1
        for item in frames.read(read):
            if isinstance(item, Problem):
                yield start, b"".join(run)
                yield item
                run, size = [], 0
                continue
            if not run:
                start = item[0] if item[0] != previous and not self._partial else None
            previous = item[0]
            run.append(item[1])
            size += len(item[1])
            if size >= self._read_size:
                yield start, b"".join(run)
                run, size = [], 0
        if run:
            yield start, b"".join(run)

    def _split(self, offset: int | None, text: bytes) -> Iterator[Batch | Problem]:
        """`offset` is where reading could start again to get the line that `text` starts in, if anywhere."""
        if not text:
            return
        if self._taken or self._dropping:
            rest, newline, text = text.partition(b"\n")
            if self._taken and rest.strip():
                raise RewrittenError
            if not newline:
                return
            self._taken = self._dropping = False
            self._number += 1
        elif offset is not None:
            self._span = Span(self._source, offset, self._number)
        if not self._partial and text.isspace() and text.endswith(b"\n"):
            self._number += text.count(b"\n")
            return
        lines = BytesIO(text).readlines()
        unended = lines.pop() if lines and not text.endswith(b"\n") else b""
        if lines and self._partial:
            lines[0] = b"".join([*self._partial, lines[0]])
            self._partial, self._partial_size = [], 0
        if lines and len(lines[0]) > limits.LINE_BYTES:
            lines[0] = b""
            yield self._too_long()
        if lines:
            self._number += len(lines)
            yield self._batch(self._number - len(lines), lines)
        if unended:
            self._partial.append(unended)
            self._partial_size += len(unended)
            if self._partial_size > limits.LINE_BYTES:
                self._partial, self._partial_size, self._dropping = [], 0, True
                yield self._too_long()

    def _take_unended(self) -> Iterator[Batch]:
        batch = self._batch(self._number, [b"".join(self._partial)])
        try:
            decode(batch.lines[0], _RAW)
        except ValueError:
            return
        self._partial, self._partial_size, self._taken = [], 0, True
        yield batch

    def _batch(self, first: int, lines: list[bytes]) -> Batch:
        if first == 1:
            lines[0] = lines[0].removeprefix(BOM_UTF8)
        return Batch(self._span, first, lines)

    def _too_long(self) -> Problem:
        cause = f"a line is over the limit of {limits.LINE_BYTES // limits.MIB} MiB"
        return Problem(cause, self._source, self._number)


def lines_from(span: Span, read_size: int = READ_SIZE) -> Iterator[tuple[int, bytes]]:
    """One pass over a log's lines and their numbers, passing over damage."""
    assert span.source is not None
    status(span.source)
    with reading(span.source) as read:
        for batch in Lines(span, read_size).read(read):
            if isinstance(batch, Batch):
                yield from enumerate(batch.lines, batch.first)


def start_of(source: Source | None) -> Span:
    return Span(source, 0, 1)


def _foreign(start: bytes) -> str | None:
    """Why a file that starts so cannot be read. A shell or an editor may have saved it like that."""
    if start.startswith(b"\x1f\x8b"):
        return "compressed with gzip; unpack it first"
    return "in UTF-16; save it as UTF-8" if start[:2] in (b"\xff\xfe", b"\xfe\xff", b"{\0", b"\0{") else None
