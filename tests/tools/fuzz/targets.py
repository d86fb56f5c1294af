"""What the fuzzer runs. Each target takes bytes, and raises if a promise is broken."""

import io
import json
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

from meter_core import Contents, LogError, Meter, Relatives, Session, Source, Till, Totals, audit, open_log
from tests.support.generate import claude_session, codex_session, dsh_session, opencode_session, pi_session
from tests.support.log import frame, outcome
from tui.cli.output import report_json, report_text
from tui.cli.output.json import encoded
from tui.text.lines import plain
from tui.views.details import attempt_page, moment_page
from tui.views.scene import Scene

ODD_VALUES = [
    None,
    True,
    -1,
    0,
    1,
    3,
    2**70,
    10**10,
    1.5,
    "",
    "x",
    "\ud83d",
    "append",
    [],
    [[]],
    [{}],
    {},
    {"type": "x"},
]


def framing(data):
    """However the bytes arrive, the result is that of reading them whole."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "log"
        cut = sum(data[-2:]) * len(data) // 511
        path.write_bytes(data[:cut])
        live = Session(Source(str(path)))
        outcome(live)
        with path.open("ab") as file:
            file.write(data[cut:])
        assert outcome(live) == outcome(Session(Source(str(path))))
        with suppress(LogError):
            open_log(path)  # By its path, it may also be a ZIP.


def records(data):
    """No record makes the meter or any view of it fail, and the figures still add up."""
    meter = Meter()
    try:
        for line in data.split(b"\n"):
            meter.feed(line)
    except LogError:
        return
    snapshot, paid = meter.snapshot(), Totals()
    for attempt in snapshot.attempts:
        paid = paid.plus(attempt.usage)
    assert paid == snapshot.billed.own.plus(snapshot.billed.inherited)
    assert snapshot.measure().surface_tokens == sum(node.tokens for node in snapshot.nodes)
    groups = Contents().show(snapshot.nodes, snapshot.gauge).groups
    assert sum(group.tokens for group in groups) == snapshot.gauge.tokens
    encoded(report_json.report(snapshot, Source("log"), Relatives(), priced=True))
    scene = Scene(snapshot, 0, till=Till(), catalogue=True)
    lines = list(report_text.report_lines(scene, 120))
    pages = [attempt_page(index, scene) for index in range(len(snapshot.attempts))]
    pages += [moment_page(moment, scene) for moment in snapshot.moments]
    lines += [row.line for page in pages for row in page.rows]
    assert audit(snapshot).carried_tokens == snapshot.billed.own.prompt
    assert "\x1b" not in "".join(map(plain, lines))


def seeds(name):
    sessions = {
        "dsh": lambda seed: dsh_session(seed, seed % 5, steps=3),
        "claude-code": lambda seed: claude_session(seed, steps=4),
        "codex": lambda seed: codex_session(seed, steps=4),
        "pi": lambda seed: pi_session(seed, steps=4),
        "opencode": lambda seed: opencode_session(seed, 1 + seed % 2, steps=4),
    }
    for seed in range(20):
        if name == "framing":
            lines = dsh_session(seed, steps=1).lines()
            yield _zipped(lines) if seed % 7 == 1 else b"".join(map(frame, lines) if seed % 4 else lines)
        else:
            yield b"".join(sessions[name](seed).lines())


def _zipped(lines):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("session.jsonl", b"".join(lines))
    return buffer.getvalue()


def restructure(data, random):
    """Changes records as JSON, which changing bytes would seldom leave whole."""
    lines = data.split(b"\n")
    at = random.randrange(len(lines))
    if random.random() < 0.3:
        moved = lines.pop(at) if random.random() < 0.6 else lines[at]
        if random.random() < 0.7:
            lines.insert(random.randint(0, len(lines)), moved)
        return b"\n".join(lines)
    try:
        record = json.loads(lines[at])
        places = list(_places(record))
        others = [holder[key] for holder, key in _places(json.loads(random.choice(lines)))]
    except ValueError, RecursionError:
        return data
    if places:
        holder, key = random.choice(places)
        if random.random() < 0.2:
            del holder[key]
        else:
            holder[key] = random.choice(others if others and random.random() < 0.4 else ODD_VALUES)
    lines[at] = json.dumps(record, separators=(",", ":")).encode()
    return b"\n".join(lines)


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])
