"""Reading bytes from a file or a ZIP member. A file is open only for the length of one read."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import FileIO
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import LogError
from ..model.identity import Source
from . import limits

if TYPE_CHECKING:
    from zipfile import ZipFile

_CAPPED_METHODS = (0, 8)  # Stored and deflated. zipfile puts no cap on what the others expand to.

type Read = Callable[[int, int], bytes]  # Takes an offset and a size.


def status(source: Source) -> os.stat_result:
    try:
        found = os.stat(source.path)  # noqa: PTH116 (a Path costs more than the call, and this is polled)
    except OSError as error:
        raise _unreadable(source, error) from error
    if not stat.S_ISREG(found.st_mode):
        raise LogError(f"{source} is not a regular file")
    return found


def followed(source: Source) -> Source:
    """Where a link leads, since that is where a log's relatives are. A linked home keeps its spelling."""
    real = os.path.realpath(source.path)
    same = real == source.path or Path(real).parts[-4:] == Path(source.path).parts[-4:]
    return source if same or not Path(real).exists() else Source(real, source.member)


@contextmanager
def reading(source: Source) -> Iterator[Read]:
    if source.member is None:
        yield lambda offset, size: _read(source, offset, size)
        return
    with _archive(source) as archive:
        about = archive.getinfo(source.member)
        if about.compress_type not in _CAPPED_METHODS:
            raise LogError(f"{source} is not stored or deflated, as in an export; unzip it first")
        if about.file_size > limits.ZIP_MEMBER_BYTES:
            raise LogError(f"{source} is over the limit of {limits.ZIP_MEMBER_BYTES // limits.MIB} MiB")
        with archive.open(source.member) as member:

            def read(offset: int, size: int) -> bytes:
                member.seek(offset)
                return member.read(size)

            yield read


def zipped_logs(path: str) -> list[Source]:
    """The logs in a ZIP, outermost first. Empty if the file is no ZIP."""
    source = Source(path)
    status(source)
    if _read(source, 0, 4) != b"PK\3\4":
        return []
    with _archive(source) as archive:
        names = [name for name in archive.namelist() if ".jsonl" in name and "__MACOSX" not in name]
    if not names:
        raise LogError(f"{path} is a ZIP with no session log in it")
    return [Source(path, name) for name in sorted(names, key=lambda name: (name.count("/"), name))]


def _read(source: Source, offset: int, size: int) -> bytes:
    try:
        with FileIO(source.path) as file:
            file.seek(offset)
            return file.read(size)
    except OSError as error:
        raise _unreadable(source, error) from error


@contextmanager
def _archive(source: Source) -> Iterator[ZipFile]:
    import zipfile
    import zlib

    try:
        with zipfile.ZipFile(source.path) as archive:
            yield archive
    except (
        OSError,
        EOFError,
        KeyError,
        ValueError,
        OverflowError,
        RuntimeError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise _unreadable(source, error) from error


def _unreadable(source: Source, error: Exception) -> LogError:
    return LogError(f"cannot read {source}: {getattr(error, 'strerror', None) or error}")
