"""Drive the real dsh runtime through scripted sessions; keep its logs and its own meter's readings.

Run it with a Python that has `deepseek-harness-sdk` (0.2.1rc2 writes log format 4,
0.1.5rc1 format 3, 0.1.2rc1 format 0). The model is a stub on loopback; no key is needed.

    python -m tests.tools.recorder.dsh ...

    OUT                      every small scenario, into OUT/<scenario>/
    OUT long --steps 2500    one long session, for benchmarks
    OUT live --root DIR      a paced session to watch, under DIR/.dsh
"""

import argparse
import base64
import json
import random
import shutil
import struct
import tempfile
import threading
import zlib
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from deepseek_harness import DeepSeekHarness

from .model_stub import Json, ModelStub, Reply

VOCABULARY = """cart order invoice total price discount customer address stock item refund payment ledger
    check update parse render cache retry queue worker handler schema field the a of to and is
    in then because before after when should fails returns missing rounding currency shipping"""
WORDS = VOCABULARY.split()
ODD_TEXT = "购物车的总价没有包含运费。 送料を確認 🛒🧾👩‍💻 naïve café "
ODD_TEXT += "\u2028 [bold red]x[/] [/nope] \x1b[2J\x1b]0;title\x07 \x7f "
CURRENT = not version("deepseek-harness-sdk").startswith("0.1.")


class Stage:
    """One throwaway dsh home and workspace, and the replies queued for its model."""

    def __init__(self, root: Path, options: argparse.Namespace, name: str) -> None:
        self.root, self.options = root, options
        self.home, self.work, self.probe = root / ".dsh", root / "shop", root / "probe"
        self.rng = random.Random(f"{options.seed}/{name}")
        self.session = f"session-{self.rng.getrandbits(64):016x}"
        self.replies: deque[Reply] = deque()
        self.child_replies: deque[Reply] = deque()
        self.model = ModelStub(self.answer)
        self.files = 0
        for folder in (self.work, self.probe):
            folder.mkdir(parents=True)

    def answer(self, request: Json) -> Reply:
        if "compaction engine" in str(request["messages"][-1]):
            return Reply(text=self.prose(250))
        delegated = any(
            "[delegated]" in str(m["content"]) for m in request["messages"] if m["role"] == "user"
        )
        queue = self.child_replies if delegated else self.replies
        return queue.popleft() if queue else Reply(text=self.prose(20))

    def start(
        self, model: str = "", window: int = 0, plain: bool = False, only: str = "", **more: Any
    ) -> Any:
        patch: list[Json] = [
            {"insert": [{"id": "meter-probe", "name": str(Path(__file__).with_name("probe.mjs"))}]}
        ]
        if plain:
            config = {"root": str(self.home / "sessions"), "compression": "none"}
            patch.append({"id": "session-persistence-jsonl", "config": config})
        if window:
            model = "deepseek-v4-pro"
            config = {"maxTokens": 8192, "models": [{"id": model, "contextWindow": window}]}
            patch.append({"id": "llm-deepseek", "config": config})
        patch += more.pop("patch", [])
        (self.root / "patch.yml").write_text(json.dumps(patch))
        env = {"PROBE_DIR": str(self.probe), "PROBE_ONLY": only, "DSH_TELEMETRY_MODE": "DISABLED"}
        return DeepSeekHarness(
            dsh_home=str(self.home),
            cwd=str(self.work),
            model=model or ("deepseek-flash" if CURRENT else "deepseek-v4-flash"),
            base_url=self.model.url,
            api_key="none",
            patches=(str(self.root / "patch.yml"),),
            env=env | {"HOME": str(self.root), "DSH_PERMISSION_MODE": "danger-full-access"},
            **more,
        )

    def turn(self, dsh: Any, *replies: Reply, prompt: Any = "") -> None:
        self.replies.clear()
        self.replies.extend(replies)
        dsh.run(prompt or self.prose(14), session_id=self.session)

    def prose(self, words: int) -> str:
        return " ".join(self.rng.choices(WORDS, k=self.rng.randint(words // 2 + 1, words * 3 // 2 + 1)))

    def source_file(self, lines: int) -> str:
        self.files += 1
        path = self.work / f"{self.rng.choice(WORDS[:13])}_{self.files}.py"
        pick = self.rng.choice
        body = (
            f"{pick(WORDS)}_{pick(WORDS)} = {pick(WORDS)}({pick(WORDS)}, {self.rng.randrange(9999)})"
            f"  # {self.prose(4)}"
            for _ in range(self.rng.randint(lines // 2 + 1, lines * 3 // 2))
        )
        path.write_text("\n".join(body))
        return path.name

    def read(self, lines: int = 40, thinking: int = 40, **more: Any) -> Reply:
        call = ("read", {"file_path": self.source_file(lines)})
        return Reply(thinking=self.prose(thinking), text=self.prose(12), calls=[call], **more)

    def bash(self, command: str, **more: Any) -> Reply:
        return Reply(
            thinking=self.prose(20),
            calls=[("bash", {"description": self.prose(3), "command": command})],
            **more,
        )

    def say(self, **more: Any) -> Reply:
        return Reply(thinking=self.prose(30), text=self.prose(60), **more)


def png(width: int, height: int) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    head = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress((b"\0" + b"\x20\x60\xa0" * width) * height))
    return b"\x89PNG\r\n\x1a\n" + head + pixels + chunk(b"IEND", b"")


def basic(s: Stage, plain: bool = False) -> None:
    """Three turns of reads and shell calls, one failing tool, one expired provider cache."""
    with s.start(plain=plain) as dsh:
        both = s.read()
        both.calls += s.bash("ls").calls
        s.turn(dsh, s.read(), both, s.say())
        s.turn(dsh, s.read(300), Reply(calls=[("read", {"file_path": "absent.py"})]), s.say())
        s.turn(dsh, s.bash("wc -l *.py", cold=True), s.say())


def plain(s: Stage) -> None:
    """The same, with compression off."""
    basic(s, plain=True)


def retries(s: Stage) -> None:
    """A 429, a 500, an empty reply, a cut stream, a refusal that ends the turn, an output limit."""
    with s.start() as dsh:
        s.turn(dsh, Reply(status=429, error="slow down"), Reply(status=500, error="oops"), s.read(), s.say())
        s.turn(dsh, Reply(), s.read(), s.say(cut=True), s.say())
        s.turn(dsh, Reply(status=401, error="bad key"))
        s.turn(dsh, s.read(truncated=True))
        s.turn(dsh, Reply(calls=s.bash("true").calls, truncated=True))
        s.turn(dsh, s.say())


def compaction(s: Stage) -> None:
    """A 128k window filled under dsh's default policy: tool results pruned, history summarised."""
    with s.start(window=128_000) as dsh:
        for _ in range(5 if CURRENT else 9):
            s.turn(dsh, *(s.read(s.rng.choice([30, 70, 70, 260]), 160) for _ in range(8)), s.say())


def overflow(s: Stage) -> None:
    """The provider refuses the prompt as too long; dsh compacts and tries the step again."""
    with s.start() as dsh:
        s.turn(dsh, s.read(200), s.read(), s.read(), s.say())
        s.turn(dsh, s.read(), Reply(status=400, error="maximum context length exceeded"), s.say())


def unicode(s: Stage) -> None:
    """CJK, emoji, half a surrogate pair, terminal escapes and markup, in prompts and results."""
    (s.work / "说明[b].txt").write_text(ODD_TEXT * s.rng.randint(20, 60))
    with s.start() as dsh:
        read = Reply(thinking=ODD_TEXT, calls=[("read", {"file_path": "说明[b].txt"})])
        s.turn(dsh, read, s.bash("cat *.txt"), Reply(text=ODD_TEXT + "\ud83d cut"), prompt=ODD_TEXT * 3)
        s.turn(dsh, Reply(status=401, error=ODD_TEXT))


def attachments(s: Stage) -> None:
    """Images in a prompt and from a tool, a file, then more images than the route accepts."""
    sizes = [(s.rng.randint(900, 2000), s.rng.randint(600, 1200)), (120, 80), (300, 2600)]
    images = [
        {"type": "image", "mimeType": "image/png", "data": base64.b64encode(png(*z)).decode()} for z in sizes
    ]
    file = {
        "type": "file",
        "attachment": {"attachmentId": "sha256:" + "ab" * 32, "name": "orders.csv", "bytes": 48211},
    }
    (s.work / "page.png").write_bytes(png(1440, s.rng.randint(700, 900)))
    limit = {"id": "llm-deepseek", "config": {"maxImagesPerRequest": 4, "imageOffloadCountQuantum": 2}}
    with s.start(patch=[limit]) as dsh:
        look = Reply(calls=[("read_image", {"file_path": "page.png"})])
        s.turn(dsh, look, s.say(), prompt=[{"type": "text", "text": s.prose(8)}, *images[:2]])
        s.turn(dsh, s.say(), prompt=[{"type": "text", "text": s.prose(8)}, file])
        s.turn(dsh, s.say(), prompt=[{"type": "text", "text": s.prose(8)}, images[2], images[0]])


def children(s: Stage) -> None:
    """One fresh child session, and one forked from the parent's history."""
    with s.start() as dsh:
        s.turn(dsh, s.read(), s.say())
        for tool in ("subagent", "subagent_fork"):
            s.child_replies.extend([s.read(80), s.say()])
            task = {"description": s.prose(3), "prompt": "[delegated] " + s.prose(20)}
            s.turn(dsh, Reply(calls=[(tool, task)]), s.bash("sleep 2"), s.say())


def switch(s: Stage) -> None:
    """Resumed on another model, then with fewer tools, then with another system prompt."""
    with s.start() as dsh:
        s.turn(dsh, s.read(), s.say())
    persona = {"id": "system-prompt", "config": {"personaPrefix": s.prose(90)}}
    fewer = {"id": "tool-todo", "disabled": True}
    for model, patch in (
        ("deepseek-v4-pro", []),
        ("deepseek-v4-pro", [fewer]),
        ("", [fewer]),
        ("", [persona]),
    ):
        with s.start(model=model, patch=patch) as dsh:
            dsh.resume_session(s.session)
            s.turn(dsh, s.read(), s.say())


def crash(s: Stage) -> None:
    """The runtime is killed in mid-reply, then resumed."""
    with suppress(Exception), s.start() as dsh:
        s.turn(dsh, s.read(), s.say())
        threading.Timer(2, dsh.client._proc.kill).start()
        s.turn(dsh, s.read(), s.say(pace_s=0.2))
    with s.start() as dsh:
        dsh.resume_session(s.session)
        s.turn(dsh, s.read(), s.say())


def long(s: Stage) -> None:
    """A working day in a 1M window; readings are kept at turn ends only."""
    quiet = [{"id": "session-log-deepseek", "disabled": True}]
    with s.start(only="turn/end", patch=quiet) as dsh:
        for _ in range(s.options.steps // 25):
            s.turn(
                dsh,
                *(s.read(s.rng.choice([4, 8, 15, 30, 120]), s.rng.choice([60, 200, 700])) for _ in range(24)),
                s.say(),
            )


def live(s: Stage) -> None:
    """A paced session that retries and compacts, to watch while it runs."""
    with s.start(window=128_000) as dsh:
        for _ in range(s.options.steps // 10):
            reads = [s.read(s.rng.choice([30, 70, 260]), 120, pace_s=0.003) for _ in range(8)]
            s.turn(dsh, *reads, Reply(status=429, error="slow down"), s.say(pace_s=0.01))


SMALL: list[Callable[[Stage], None]] = [basic, plain, retries, compaction, overflow, unicode]
SMALL += [attachments, children, switch, crash] if CURRENT else []
SCENARIOS = {scenario.__name__: scenario for scenario in (*SMALL, long, live)}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("out", type=Path)
    parser.add_argument("scenarios", nargs="*", metavar="scenario", help=", ".join(SCENARIOS))
    parser.add_argument("--seed", default="1")
    parser.add_argument("--steps", type=int, default=100, help="length of `long` and `live`")
    parser.add_argument(
        "--root", type=Path, help="a folder to create, run in and remove (default: a temporary one)"
    )
    options = parser.parse_args()
    for name in options.scenarios or [scenario.__name__ for scenario in SMALL]:
        root = options.root or Path(tempfile.mkdtemp()) / "demo"
        root.mkdir(parents=True)
        try:
            stage = Stage(root, options, name)
            SCENARIOS[name](stage)
            stage.model.shutdown()
            out = options.out / name
            shutil.copytree(
                stage.home / "sessions", out / "sessions", ignore=shutil.ignore_patterns("*.lock")
            )
            shutil.copytree(stage.probe, out / "readings")
        finally:
            shutil.rmtree(root)
        print(name, "->", out)


if __name__ == "__main__":
    main()
