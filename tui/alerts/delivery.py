"""An alert as the terminal's own notification, and as a run of the user's command."""

import os
import subprocess
from collections.abc import Mapping, Sequence

from ..text.safe import clean, inert
from .conditions import Alert

MOST_RUNNING = 8


def notification(alert: Alert, environment: Mapping[str, str] = os.environ) -> str:
    """An escape sequence. Terminals know one of two, and tmux passes it on only if it is wrapped."""
    text = clean(alert.text).replace(";", ",")
    titled = {"VTE_VERSION", "KONSOLE_VERSION"} & environment.keys() or "rxvt" in environment.get("TERM", "")
    sequence = f"\x1b]777;notify;ctxtop;{text}\x07" if titled else f"\x1b]9;ctxtop: {text}\x07"
    return f"\x1bPtmux;\x1b{sequence}\x1b\\" if environment.get("TMUX") else sequence


def facts(alert: Alert) -> dict[str, str]:
    figures, session = alert.figures, alert.figures.session
    known = {
        "ALERT": alert.kind,
        "MESSAGE": clean(alert.text),
        "AGENT": session.agent,
        "SESSION": session.id,
        "TITLE": session.title and clean(session.title),
        "CWD": session.cwd,
        "LOG": alert.source,
        "TOKENS": figures.gauge.tokens,
        "WINDOW": figures.limits.window,
        "COMPACT_AT": figures.limits.compact_at,
    }
    return {
        f"CTXTOP_{name}": "" if value is None else inert(str(value)[:4096]) for name, value in known.items()
    }


class Command:
    """It gets the facts in its environment, so no shell and no argument ever holds log text."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self._arguments = [os.path.expanduser(one) for one in arguments]  # noqa: PTH111 (most are no path)
        self._running: list[subprocess.Popen[bytes]] = []

    def run(self, alert: Alert) -> str | None:
        """Does not wait for it. Returns why it could not be started, if so."""
        self._running = [one for one in self._running if one.poll() is None]
        if not self._arguments:
            return None
        if len(self._running) >= MOST_RUNNING:
            return f"{MOST_RUNNING} earlier runs of the alert command have not ended"
        nowhere = subprocess.DEVNULL
        try:
            self._running.append(
                subprocess.Popen(
                    self._arguments,
                    env=os.environ | facts(alert),
                    stdin=nowhere,
                    stdout=nowhere,
                    stderr=nowhere,
                    start_new_session=True,
                )
            )
        except (OSError, ValueError) as error:
            return f"cannot run {self._arguments[0]}: {getattr(error, 'strerror', error)}"
        return None
