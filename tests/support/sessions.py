"""Small sessions that several test modules start from."""

from . import claude_code, codex
from .dsh import DshLog, usage


def steady(steps):
    log = DshLog().opened()
    for step in range(steps):
        log.step(usage(10_000 + 1000 * step))
    return log


def codex_in_two_files(root):
    """The paths of a thread with 5,000 prompt tokens in its first file, and 7,000 in its second."""
    first = codex.CodexLog()
    first.turn(codex.usage(5000))
    second = codex.CodexLog(
        time=first.time + 1000, thread=first.id, ordinal=first.ordinal, history_base=first.base()
    )
    second.turn(codex.usage(7000))
    return [log.write(log.path_in(root)) for log in (first, second)]


def claude_reply_in_blocks(outputs):
    """One reply, with a call for each of these output counts, which its line gives."""
    log = claude_code.ClaudeLog()
    log.user("go")
    log.request()
    for at, output in enumerate(outputs):
        log.block("m", claude_code.use(f"t{at}"), claude_code.usage(1000, output), "tool_use")
    return log
