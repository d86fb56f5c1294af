"""What the demo's agent does. Its first turn is history; the next twenty seconds show the rest."""

from itertools import cycle, islice
from pathlib import Path
from typing import Any

from .agent import Agent, Pauses

HISTORY_SECONDS = 90
type Call = tuple[str, dict[str, Any], int]  # The tool, its arguments, and the tokens of its result.


def _read(path: str, tokens: int) -> Call:
    return "read", {"file_path": path}, tokens


def _bash(command: str, tokens: int) -> Call:
    return "bash", {"command": command}, tokens


def _edit(path: str) -> Call:
    return "edit", {"file_path": path, "old": "round(total, 2)", "new": "total.quantize(CENT)"}, 40


_LOOKING = [
    ("grep", {"pattern": "round\\("}, 900),
    _read("src/cart.py", 5200),
    _read("src/pricing.py", 4300),
    _read("tests/test_cart.py", 3600),
    _bash("pytest -q", 2100),
    _read("src/tax.py", 5600),
    _read("fixtures/orders.json", 14800),
    _read("src/invoice.py", 4900),
    _bash("git log -p -5 src/cart.py", 5400),
    _read("src/cart.py", 5200),
    _read("src/discounts.py", 5800),
    _read("docs/rounding.md", 3100),
    _bash("pytest -q -x tests/test_tax.py", 4400),
    _read("src/refunds.py", 5700),
]
_FIXING = [
    _read("src/cart.py", 5200),
    _edit("src/cart.py"),
    _bash("pytest -q", 5100),
    _read("src/money.py", 4700),
    _bash("pytest -vv tests/test_invoice.py", 17600),
    _edit("src/tax.py"),
    _read("src/checkout.py", 5900),
    _read("src/cart.py", 5300),
    _bash("mypy src", 3900),
    _read("src/ledger.py", 5800),
    _read("tests/test_refunds.py", 5500),
    _read("src/shipping.py", 5600),
    _bash("git diff", 5900),
    _read("src/cart.py", 5300),
    _bash("pytest -q", 5700),
    _read("src/reports.py", 5800),
    _read("src/currency.py", 5400),
    _read("src/export.py", 5900),
    _read("src/receipts.py", 5800),
    _edit("src/refunds.py"),
    _read("tests/test_export.py", 4100),
    _bash("git status --short", 300),
    _edit("migrations/0007_totals.py"),
    _bash("pytest -q", 1800),
]

# It leaves out what the user said of the migrations, and a few steps later the agent edits one.
_SUMMARY = """Task: carts are off by a cent when a discount meets tax. Keep the tests green.
Cause: each line is rounded before tax, and the total again after it.
Done: src/cart.py and src/tax.py now round once, half to even.
Left: refunds, exports, and the stored totals.
Notes on the files that were read:
"""


class Story:
    def __init__(self, path: Path, start: int) -> None:
        self.agent = Agent(path, start)
        self.pauses = self._act()
        self._start = start

    def play(self, seconds: float) -> None:
        """Writes at once what happens up to this many seconds from the start."""
        while self.agent.time < self._start + seconds * 1000:
            self.agent.time += round(next(self.pauses) * 1000)

    def _act(self) -> Pauses:
        agent = self.agent
        agent.set_up("Fix cart rounding", instructions=1800, summary=_SUMMARY)
        agent.add_tools(
            bash=900, read=520, edit=640, write=380, grep=710, glob=300, todo_write=1150, subagent=1400
        )
        agent.start_turn("Carts are off by a cent. Find out why, and NEVER touch the migrations folder.")
        for call in _LOOKING:
            yield from agent.step("Let me look.", call, 5)
        yield from agent.step("Each line is rounded before tax, and the total again after it.", None, 5)
        agent.end_turn()
        yield from agent.pause(HISTORY_SECONDS - (agent.time - self._start) / 1000)
        for turn in range(40):
            agent.start_turn("Good. Fix it everywhere, and keep the tests green.")
            calls = _FIXING if turn == 0 else islice(cycle(_FIXING + _LOOKING), 7 * turn, 7 * turn + 12)
            for index, call in enumerate(calls):
                if (turn, index) == (0, 6):
                    agent.add_tools(browser_open=1300)
                yield from agent.step(
                    "Next.", call, 0.6 if turn == 0 else 1.5, refused=(turn + index) % 23 == 3
                )
            yield from agent.step("Totals now round once, half to even. All tests pass.", None, 1)
            agent.end_turn()
            yield from agent.pause(4)
