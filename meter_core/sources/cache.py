"""A private folder of files that only save time. Whatever goes wrong with one, it is simply not there.

Each file starts with a line that names what it was made from, and goes when that does.
"""

import os
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec
from xxhash import xxh3_64

from ..model.digest import digest
from ..model.identity import Source

MOST_BYTES, MOST_FILES = 256 << 20, 512
LOOKED_AT = 64  # By a quick sweep.
_SUFFIX = ".ctxtop"
# Its origin's path and member, the code's version, and its checksum.
_HEAD = msgspec.json.Decoder(tuple[bytes, str | None, int, int])


class Cache:
    def __init__(
        self, folder: str | os.PathLike[str], holds: Callable[[Source], bool] = lambda _: True
    ) -> None:
        """`holds` says whether a file that is shared by sessions still has one of them."""
        self._folder = Path(folder)
        self._holds = holds

    def load(self, key: object) -> memoryview | None:
        with suppress(OSError, ValueError), self._path(key).open("rb") as file:
            found = os.fstat(file.fileno())
            if found.st_size > MOST_BYTES or (os.name == "posix" and found.st_uid != os.getuid()):
                return None
            *_, version, checksum = _HEAD.decode(file.readline(1 << 14))
            if version == _code_version() and checksum == digest(self._path(key).name.encode()) ^ digest(
                body := file.read(found.st_size)
            ):
                with suppress(OSError):
                    os.utime(file.name)  # The least lately used go first.
                return memoryview(body)
        return None

    def store(self, key: object, origin: Source, pieces: Sequence[bytes | memoryview]) -> None:
        from tempfile import NamedTemporaryFile

        path, summed = self._path(key), xxh3_64()
        for piece in pieces:
            summed.update(piece)
        checksum = digest(path.name.encode()) ^ summed.intdigest()
        head = (os.fsencode(origin.path), origin.member, _code_version(), checksum)
        if sum(map(len, pieces)) > MOST_BYTES // 2:
            return
        with suppress(OSError):
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            file = NamedTemporaryFile(dir=self._folder, prefix="new", suffix=_SUFFIX, delete=False)  # noqa: SIM115
            try:
                with file:
                    file.writelines([msgspec.json.encode(head), b"\n", *pieces])
                Path(file.name).replace(path)  # Whoever reads sees the old one or the new one, whole.
            finally:
                Path(file.name).unlink(missing_ok=True)
        self.sweep(MOST_FILES)

    def sweep(self, most: int = LOOKED_AT) -> None:
        """Removes what is over the limits, and those of the `most` oldest whose origin has gone."""
        with suppress(OSError):
            files = sorted(
                ((path.stat(), path) for path in self._folder.glob(f"*{_SUFFIX}")),
                key=lambda one: one[0].st_mtime,
            )
            held = sum(found.st_size for found, _ in files)
            for at, (found, path) in enumerate(files):
                being_written = path.name.startswith("new")
                stale = (
                    found.st_mtime < time.time() - 60
                    if being_written
                    else at < most and self._is_orphan(path)
                )
                if stale or held > MOST_BYTES or len(files) - at > MOST_FILES:
                    path.unlink()
                    held -= found.st_size

    def _path(self, key: object) -> Path:
        return self._folder / f"{digest(ascii(key).encode()):016x}{_SUFFIX}"

    def _is_orphan(self, path: Path) -> bool:
        try:
            with path.open("rb") as file:
                named, member, *_ = _HEAD.decode(file.readline(1 << 14))
            origin = Source(os.fsdecode(named), member)
            return not (Path(origin.path).exists() and (member is None or self._holds(origin)))
        except ValueError:
            return True


@cache
def _code_version() -> int:
    """It changes with any file of this package, so that an edit needs no number to be raised."""
    stamps: list[object] = [sys.version, msgspec.__version__]
    folders = [str(Path(__file__).parents[1])]
    for folder in folders:
        for entry in os.scandir(folder):
            if entry.name.endswith(".py"):
                stamps.append((entry.path, entry.stat().st_size, entry.stat().st_mtime_ns))
            elif entry.is_dir() and entry.name != "__pycache__":
                folders.append(entry.path)
    return digest(ascii(sorted(map(ascii, stamps))).encode())
