"""What the commands share: finding the session, its options, and its damage."""

import os
import sys
from argparse import Namespace
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Protocol, cast

from meter_core import Index, LogError, OptionNames, Relatives, Session, Snapshot, Source
from meter_core.catalogue.models import keep_tariffs_in
from meter_core.session.checkpoint import sweep
from meter_core.session.session import read_once

from ...settings import cache_folder, read_settings
from ...text.safe import clean
from .. import stdin
from ..exit_codes import DAMAGED, FINE

LARGE = 10_000  # Records.
_last_read: list[Session] = []  # Freeing it would take longer than printing it does, so it stays to the end.


def prepare(given: Namespace) -> None:
    given.settings = read_settings()
    given.cache = cache_folder(given.settings)
    keep_tariffs_in(given.cache)
    if given.cache:
        sweep(given.cache)


def options(given: Namespace) -> OptionNames:
    asked = {name: getattr(given, name, None) for name in ("window", "compact_at", "assume_format")}
    return cast(
        OptionNames, {**asked, "models": given.settings.models, "checkpoints": given.cache, "fork": True}
    )


def read(given: Namespace, source: Source, meanwhile: Callable[[], object] = object) -> Snapshot:
    """After its first step, a large log is being read ahead by another process."""
    next((session := begin(given, source)).read(last=True), None)
    meanwhile()
    return read_once(session, save=False)


def begin(given: Namespace, source: Source) -> Session:
    """A session whose checkpoint is stored before the next one is begun, or after the output."""
    if _last_read:
        deque(_last_read.pop().saving(), maxlen=0)
    _last_read.append(session := Session(source, **options(given)))
    return session


def save_last() -> None:
    """The command ends without waiting for a large checkpoint."""
    for session in _last_read:
        if session.unsaved >= LARGE and sys.platform == "linux":
            _save_behind(session)
        else:
            deque(session.saving(), maxlen=0)


def _save_behind(session: Session) -> None:
    with suppress(OSError):
        if os.fork() == 0:
            try:
                os.closerange(0, 3)  # Whoever reads the output waits for its end.
                deque(session.saving(), maxlen=0)
            finally:
                os._exit(0)


def working_folder() -> Path:
    """As the shell spells it, since an agent started there may have logged it so."""
    try:
        real, spelled = Path.cwd(), Path(os.environ.get("PWD", "."))
        return spelled if spelled.is_absolute() and spelled.resolve() == real else real
    except OSError as error:
        raise LogError(f"cannot read the working folder: {error.strerror}") from error


def copy_of_stdin(given: Namespace) -> Source:
    """It is empty so far. It goes with the command, and so gets no checkpoint."""
    given.cache = None
    return stdin.empty_copy(given.cleanup)


def locate(given: Namespace, name: str | None, parents: bool = True) -> Source:
    if name == "-":
        deque(stdin.filling(copy := copy_of_stdin(given)), maxlen=0)
        name = copy.path
    index = Index(given.agent)
    if name is not None:
        return index.find(name)
    cwd = working_folder()
    if listing := index.newest(cwd, parents):
        return listing.source
    from ...text.formats import folder, homes

    raise LogError(
        f"no session for {folder(str(cwd))} in {homes(index)}; `ctxtop sessions` lists those of other folders"
        + index.trouble()
    )


class Redact(Protocol):
    def __call__[T](self, value: T) -> T: ...


def redactor(given: Namespace) -> Redact:
    if not given.redact:
        return lambda value: value
    from meter_core import Redactor

    return Redactor()


def complain(text: str) -> None:
    print(clean(f"ctxtop: {stdin.named(text)}"), file=sys.stderr)


def damage(snapshot: Snapshot, relatives: Relatives | None = None) -> int:
    """The exit code for figures that have been printed. Says on stderr why it is not 0."""
    if snapshot.problem_count:
        from ...text.formats import plural

        count = plural(snapshot.problem_count, "problem")
        complain(f"the log is damaged ({count}); the first: {snapshot.problems[0]}")
    elif relatives and relatives.damaged:
        complain("the log of a child session is damaged")
    else:
        return FINE
    return DAMAGED
