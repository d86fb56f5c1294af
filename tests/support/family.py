from .dsh import DshLog, usage


def dsh_family():
    """A parent, a running child, that child's child, a forked child, and the user's own fork.

    The three descendants paid for 63,000 input and 30 output tokens in all.
    """

    def session(id, title, tokens, parent=None, copied=False, **header):
        log = DshLog(id=id, **({"parentSession": parent, "isSeeded": copied} if parent else {}), **header)
        log.time += 5000 * bool(parent)
        log.opened(128_000, maxTokens=8192)
        if copied:
            log.step(usage(9000))
            log.add("session/end-seed", {"inherited": True})
        log.add("session/title", {"title": title})
        log.step(usage(tokens))
        if id != "child-a":
            log.end_turn()
        return log

    return [
        session("session-top", "Fix cart rounding", 9000),
        session("child-a", "Survey the tax rules", 45_000, "session-top", origin="subagent"),
        session("grandchild", "Read the EU tables", 6000, "child-a", origin="subagent"),
        session("child-b", "Write the tests", 12_000, "session-top", copied=True, origin="subagent"),
        session("session-fork", "Try another way", 11_000, "session-top", copied=True),
    ]
