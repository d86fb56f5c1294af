"""What the commands share: finding the session, its options, and its damage."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from meter_core import Index, LogError, OptionNames, Relatives, Snapshot, Source

from ...text.formats import folder, homes, plural
from ...text.safe import clean
from ..exit_codes import DAMAGED, FINE


def options(given: Namespace) -> OptionNames:
    return {"window": given.window, "compact_at": given.compact_at, "assume_format": given.assume_format}


def working_folder() -> Path:
    """As the shell spells it, since an agent started there may have logged it so."""
    try:
        real, spelled = Path.cwd(), Path(os.environ.get("PWD", "."))
        return spelled if spelled.is_absolute() and spelled.resolve() == real else real
    except OSError as error:
        raise LogError(f"cannot read the working folder: {error.strerror}") from error


def locate(given: Namespace) -> Source:
    index = Index(given.agent)
    if given.session is not None:
        return index.find(given.session)
    cwd = working_folder()
    if listing := index.newest(cwd):
        return listing.source
    raise LogError(
        f"no session for {folder(str(cwd))} in {homes(index)}; `ctxtop sessions` lists those of other folders"
        + index.trouble()
    )


def damage(snapshot: Snapshot, relatives: Relatives | None = None) -> int:
    """The exit code for figures that have been printed. Says on stderr why it is not 0."""
    if snapshot.problem_count:
        count = plural(snapshot.problem_count, "problem")
        print(
            clean(f"ctxtop: the log is damaged ({count}); the first: {snapshot.problems[0]}"), file=sys.stderr
        )
    elif relatives and relatives.damaged:
        print("ctxtop: the log of a child session is damaged", file=sys.stderr)
    else:
        return FINE
    return DAMAGED
