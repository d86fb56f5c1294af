"""Random sessions of each agent. The same seed gives the same session."""

from random import Random

from . import claude_code, codex, dsh, opencode, pi

TEXTS = [
    "",
    "a",
    "plain words",
    "naïve 🛒 购物车",
    "half \ud83d",
    "line\u2028break",
    "[b]x[/] \x1b[2J",
    "x" * 333,
]


def dsh_session(seed, version=4, steps=12):
    random, log = Random(seed), dsh.DshLog(version)
    surface = []  # In order.

    def block():
        return {"type": random.choice(["text", "reasoning"]), "text": random.choice(TEXTS)}

    def counts():
        if random.random() < 0.85:
            read = random.choice([None, 0, random.randrange(4000)])
            return dsh.usage(
                random.choice([1, random.randrange(3000)]),
                random.randrange(90),
                read,
                random.choice([None, 7]),
            )
        return None

    def header():
        tools = [dsh.tool(name) for name in random.sample(["read", "bash", "édit"], random.randrange(3))]
        system = random.choice([None, "be brief"]) if version < 3 else None
        log.header(tools, system, model=random.choice(["deepseek-flash", "deepseek-v4-pro"]), temperature=0.5)

    def replace():
        first = random.randrange(len(surface))
        last = random.randrange(first, len(surface))
        start, end, kind = surface[first], surface[last], random.randrange(3)
        if kind == 0:
            surface[first] = log.prune(start, random.randrange(200))
        elif kind == 1:
            surface[first : last + 1] = [log.summary(start, end, random.randrange(900), counts())]
        else:
            surface[first : last + 1] = [log.user(block(), replaces=(start, end))]

    log.start_turn()
    for _ in range(steps):
        if surface and random.random() < 0.25:
            replace()
        log.start_step()
        for chance, act in (
            (0.5, lambda: surface.append(log.user(*[block() for _ in range(random.randrange(3))]))),
            (0.25 * (version >= 3), lambda: surface.append(log.system(random.choice(TEXTS)))),
            (0.3, header),
            (0.2, lambda: log.window(random.choice([None, 128_000]))),
            (0.2, lambda: log.add("plugin/note", {"message": "not a message", "turn": "?"})),
        ):
            if random.random() < chance:
                act()
        while random.random() < 0.25:
            log.fail(counts=counts())
            if random.random() < 0.7:
                log.retry()
        if random.random() < 0.92:
            stored = [block() for _ in range(random.randrange(3))] + [
                dsh.call("c", file_path="a.py")
            ] * random.randrange(2)
            streamed = stored if random.random() < 0.7 else [block() for _ in range(random.randrange(2))]
            reported, finish = counts(), random.choice(["stop", "stop", "max-tokens"])
            surface.append(log.reply(stored, reported, dsh.chunks(streamed, reported, finish)))
            surface.append(log.result("c", block()))
        log.end_step()
        if random.random() < 0.3:
            log.end_turn(random.choice(["completed", "aborted"]))
            log.start_turn()
    return log


def claude_session(seed, steps=10):
    random = Random(seed)
    log, ends = claude_code.ClaudeLog(current=random.random() < 0.6), []
    log.user("start")
    for step in range(steps):
        counts = claude_code.usage(random.randrange(50), random.randrange(90), random.randrange(9000), 300)
        log.request()
        if random.random() < 0.2:
            log.error()
            log.request()
        if random.random() < 0.6:
            log.block(f"m{step}", random.choice(TEXTS), counts | {"output_tokens": 1}, None)
            log.block(f"m{step}", claude_code.use(f"t{step}", file_path="a.py"), counts, "tool_use")
            log.result(f"t{step}", random.choice(TEXTS))
            continue
        ends.append(log.block(f"m{step}", random.choice(TEXTS), counts))
        if random.random() < 0.3:
            log.compact(keep=ends[-1:])
        elif random.random() < 0.3:
            log.last = random.choice(ends)
        log.user(random.choice(TEXTS))
    return log


def codex_session(seed, steps=10):
    random = Random(seed)
    log = codex.CodexLog(current=random.random() < 0.6)
    log.start_turn()
    for _ in range(steps):
        counts = codex.usage(3000 + random.randrange(3000), random.randrange(90), random.randrange(3000))
        if random.random() < 0.15:
            log.bill(counts)
            log.add("compacted", {"message": "", "replacement_history": [codex.message("user", "kept")]})
        elif random.random() < 0.6:
            log.call(counts, random.choice(TEXTS))
            log.count()
        else:
            log.answer(counts, random.choice(TEXTS))
            if random.random() < 0.3:
                log.event("thread_rolled_back", num_turns=1)
            log.start_turn("go " + random.choice(TEXTS))
    return log


def pi_session(seed, steps=10):
    random, log, ends = Random(seed), pi.PiLog(), []
    if random.random() < 0.8:  # Old versions log no prompt.
        memory = f'<project_instructions path="/srv/shop/AGENTS.md">\n{random.choice(TEXTS)}'
        log.system([dsh.tool("read"), dsh.tool("bash")], preamble="be brief", project_context=memory)
    log.user("start")
    for _ in range(steps):
        counts = pi.usage(1 + random.randrange(50), random.randrange(90), random.randrange(9000), 300)
        if random.random() < 0.25:
            log.edit(log.fail("500 oops", random.choice([None, counts])))
        if random.random() < 0.55:
            result = log.step(counts, random.choice(TEXTS), path="a.py")
            if random.random() < 0.2:
                log.edit(result, random.choice([None, "shorter"]))
            continue
        thought = {"type": "thinking", "thinking": random.choice(TEXTS)}
        ends.append(log.reply(counts, thought, pi.text(random.choice(TEXTS))))
        if random.random() < 0.25:
            log.compact("summary " + random.choice(TEXTS), ends[-1], counts)
        elif random.random() < 0.3:
            log.last = random.choice(ends)
            if random.random() < 0.5:
                log.add("branch_summary", summary=random.choice(TEXTS), usage=counts)
        elif random.random() < 0.3:
            log.add("usage", kind="cache_warm", model=log.model, usage=counts)
        elif random.random() < 0.3:
            log.system([dsh.tool("grep")], ["bash"], rules=random.choice(TEXTS))
        log.user(random.choice(TEXTS))
    return log


def opencode_session(seed, version, steps=10):
    random, log = Random(seed), (opencode.OpenCode1 if version == 1 else opencode.OpenCode2)()
    if version == 2 and random.random() < 0.5:
        log.remember(AGENTS="remember " + random.choice(TEXTS))
    prompts, calls = [log.user("start")], []
    for _ in range(steps):
        counts = opencode.usage(
            1 + random.randrange(50), random.randrange(90), random.randrange(9000), 300, 5
        )
        if random.random() < 0.1:
            log.refuse(400)
            prompts.append(log.user("again"))
        log.request()
        log.block("reasoning", random.choice(TEXTS))
        if random.random() < 0.15:
            log.cut()
        if random.random() < 0.55:
            for _ in range(random.randint(1, 2)):
                calls.append(log.call("read", filePath="a.py"))
                log.result(random.choice(TEXTS))
            log.finish(counts)
            continue
        log.block("text", random.choice(TEXTS))
        log.finish(counts)
        log.idle()
        if random.random() < 0.25:
            log.compact("summary", counts, random.choice([None, prompts[-1]]))
        elif random.random() < 0.25:
            log.rewind(prompts.pop())
            calls = []
        elif version == 1 and calls and random.random() < 0.5:
            log.prune(calls.pop(0))
        elif version == 2 and random.random() < 0.5:
            log.bill(counts, 0.01)
        prompts.append(log.user("go " + random.choice(TEXTS)))
    return log


def any_session(seed):
    kind = seed % 10
    if kind > 6:
        return pi_session(seed) if kind == 7 else opencode_session(seed, kind - 7)
    return dsh_session(seed, kind) if kind < 5 else claude_session(seed) if kind == 5 else codex_session(seed)
