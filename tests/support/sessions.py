"""Small sessions that several test modules start from."""

from .dsh import DshLog, usage


def steady(steps):
    log = DshLog().opened()
    for step in range(steps):
        log.step(usage(10_000 + 1000 * step))
    return log
