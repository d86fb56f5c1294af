"""Large logs, with the proportions of real ones. Each is an agent's home, made once under build/bench."""

import os
import re
import shutil
from compression.zstd import decompress
from functools import partial
from itertools import product
from pathlib import Path
from random import Random

from meter_core.agents.claude_code.home import project_folder as claude_folder
from meter_core.agents.dsh.home import project_folder as dsh_folder
from tests.support import claude_code, codex, dsh
from tests.support.log import START

ROOT = Path("build/bench").absolute()
RECORDED = Path("../shared/logs/long").absolute()
FIELD = Path("../shared/field").absolute()
_ID = re.compile(rb'("(?:msg_|req_|[0-9a-f]{8}-[0-9a-f]{4}-)[\w-]*)\w\w(?=")')
LATIN = "self return value index buffer config request handler error token stream parse update cache if for"
CJK = "购物车 总价 运费 订单 发票 库存 退款 折扣 四舍五入 税率 客户 地址 を確認 送料 🛒"


class Prose:
    def __init__(self, vocabulary):
        self.random = Random(7)
        self._words = [f" {word}" for word in self.random.choices(vocabulary.split(), k=400_000)]

    def pieces(self, count):
        start = self.random.randrange(len(self._words) - count)
        return self._words[start : start + count]

    def text(self, count):
        return "".join(self.pieces(count))

    def size(self, *choices):
        return round(self.random.choice(choices) * self.random.uniform(0.5, 1.5))


def flush(log, path):
    log.write(path)
    log.records.clear()
    log.written = 0


def dsh_log(home, steps, version=4, vocabulary=LATIN, id="session-bench"):
    prose, log = Prose(vocabulary), dsh.DshLog(version, id)
    log.opened(tools=[dsh.tool(f"tool{number}", 700) for number in range(25)], maxTokens=256_000)
    path, prompt, surface = log.path_in(home), 6000, []
    for step in range(steps):
        if prompt > 678_464:
            cut, prompt = len(surface) * 4 // 5, prompt // 4
            surface[:cut] = [log.summary(surface[0], surface[cut - 1], prompt * 3, dsh.usage(4000, 900))]
        if step % 25 == 24:
            log.end_turn()
            log.start_turn()
            surface.append(log.user(prose.text(14)))
        log.start_step()
        flush(log, path)
        thought, id = prose.pieces(prose.size(60, 200, 700)), f"call{step}"
        blocks = [
            {"type": "reasoning", "text": "".join(thought)},
            dsh.call(id, file_path=f"src/file{step % 900}.py"),
        ]
        grown = len(thought) * 2 + (lines := prose.size(4, 8, 15, 30, 120)) * 26
        counts = dsh.usage(500, len(thought) * 2, prompt)
        stream = dsh.chunks(blocks, counts)
        if version < 2:
            stream[1:1] = [{"type": "reasoning-delta", "index": 0, "text": piece} for piece in thought]
        else:
            stream.insert(
                1,
                {
                    "type": "reasoning-chunks",
                    "time0": log.time,
                    "index": 0,
                    "dt": [1] * len(thought),
                    "texts": thought,
                },
            )
        surface.append(log.reply(blocks, counts, stream))
        log.add("tool/call", {"callId": id, "name": "read", "arguments": blocks[1]["arguments"]})
        flush(log, path)
        rows = [prose.text(14) for _ in range(lines)]
        meta = {"lines": [{"number": number, "text": row} for number, row in enumerate(rows)]}
        surface.append(log.result(id, {"type": "text", "text": "\n".join(rows)}, meta=meta))
        log.end_step()
        flush(log, path)
        prompt += grown
    log.end_turn()
    flush(log, path)


def claude_log(home, steps):
    prose, log, prompt = Prose(LATIN), claude_code.ClaudeLog(), 6000
    path = log.path_in(home)
    for step in range(steps):
        if prompt > 367_000:
            log.compact("auto", summary=prose.text(900))
            prompt = 9000
        if step % 25 == 0:
            log.user(prose.text(14))
        log.request()
        counts, output = claude_code.usage(5, 300, prompt, 900), prose.text(prose.size(60, 200, 1500))
        thinking = {"type": "thinking", "thinking": prose.text(prose.size(60, 200)), "signature": "A" * 800}
        for block in (thinking, claude_code.use(f"t{step}", file_path=f"src/file{step % 900}.py")):
            log.block(f"m{step}", block, counts, "tool_use")
        log.result(f"t{step}", output)
        prompt += 300 + len(output) // 4
        flush(log, path)


def codex_log(home, steps):
    prose, log, prompt = Prose(LATIN), codex.CodexLog(), 6000
    path = log.path_in(home)
    for step in range(steps):
        if step % 25 == 0:
            log.event("task_complete")
            log.start_turn(prose.text(14))
        if prompt > 244_800:
            log.add(
                "compacted", {"message": "", "replacement_history": [codex.message("user", prose.text(900))]}
            )
            prompt = 9000
        output = prose.text(prose.size(60, 200, 1500))
        log.item(
            {"type": "reasoning", "summary": [{"text": prose.text(20)}], "encrypted_content": "A" * 1500}
        )
        log.call(codex.usage(prompt, 300, prompt - 900), output, f"cat src/file{step % 900}.py")
        log.event("item_completed", item={"output": output})
        prompt += 300 + len(output) // 4
        flush(log, path)


def short_session(agent, number, cwd=None, **header):
    """And the folder of its project."""
    cwd = cwd or f"/srv/project{number % 50}"
    if agent == "dsh":
        log = dsh.DshLog(id=f"session-{number:016x}", cwd=cwd, **header).opened()
        log.add("session/title", {"title": f"Task {number}"})
        for step in range(5):
            log.step(dsh.usage(9000 + step), result=400)
        log.end_turn()
        return log, [dsh_folder(cwd)]
    log = (
        codex.CodexLog(cwd, time=START - number * 1000, source="cli")
        if agent == "codex"
        else claude_code.ClaudeLog(f"s{number}", cwd)
    )
    for step in range(5):
        log.turn((codex if agent == "codex" else claude_code).usage(9000 + step), f"Task {number}")
    return log, [] if agent == "codex" else [claude_folder(cwd)]


def many_sessions(agent, count, home):
    for number in range(count):
        log, project = short_session(agent, number)
        path = log.path_in(home, *project)
        if agent == "codex":  # Over a year of days.
            path = home / "sessions" / "2026" / f"{number % 12 + 1:02}" / f"{number % 29 + 1:02}" / path.name
        os.utime(log.write(path), (10**9 + number,) * 2)


def field_home(agent, copies, home):
    """The real sessions, each copy with ids of its own."""
    for copy, (number, source) in product(range(copies), enumerate(sorted((FIELD / agent).iterdir()))):
        data = decompress(source.read_bytes())
        data = _ID.sub(rb"\g<1>%02x" % copy, data)
        id = codex.uuid7(START + 100 * copy + number)
        name = (
            f"sessions/2027/01/02/rollout-2027-01-02T10-00-00-{id}"
            if agent == "codex"
            else f"projects/p{copy}/{id}"
        )
        (path := home / f"{name}.jsonl").parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)


MAKERS = {
    "small": ("dsh", lambda home: dsh_log(home, 40)),
    "long": (
        "dsh",
        lambda home: (
            shutil.copytree(RECORDED / "sessions", home / "sessions", copy_function=shutil.copyfile)
            if RECORDED.exists()
            else dsh_log(home, 2000)
        ),
    ),
    "ten times": ("dsh", lambda home: dsh_log(home, 23_000)),
    "format 0": ("dsh", lambda home: dsh_log(home, 600, version=0)),
    "CJK": ("dsh", lambda home: dsh_log(home, 2000, vocabulary=CJK)),
    "Claude Code": ("claude", lambda home: claude_log(home, 10_000)),
    "Codex": ("codex", lambda home: codex_log(home, 9000)),
    **{
        f"{count:,} {agent} sessions": (agent, partial(many_sessions, agent, count))
        for agent in ("dsh", "claude", "codex")
        for count in (500, 5000)
    },
    "real Claude Code sessions": ("claude", partial(field_home, "claude-code", 3)),
    "real Codex sessions": ("codex", partial(field_home, "codex", 3)),
}


def home(name):
    folder = ROOT / name.replace(" ", "-").replace(",", "")
    if not folder.exists():
        making = folder.with_name("making")
        shutil.rmtree(making, ignore_errors=True)
        MAKERS[name][1](making)
        making.rename(folder)
    return folder


def log(name):
    return next(home(name).rglob("*.jsonl*"))
