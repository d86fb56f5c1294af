"""The commands, their options and their help."""

import argparse
from collections.abc import Callable, Sequence
from itertools import takewhile, zip_longest

from meter_core import AGENTS

from .. import __version__
from .arguments import alert, amount, count, mark, percentage, tokens, words

_SESSION = (
    "a log file, a session folder, an export ZIP, the start of an id, or - for standard input"
    " (default: the newest session of the working folder or its nearest parent)"
)
_EXIT_CODES = (
    "exit codes: 0 fine, 1 a budget is broken or no hit, 2 bad usage or no readable session, 3 a damaged log"
)
_ALERT = "a percentage of the window, within=TOKENS of the mark, compacted, finished, failed or silent=TIME"
_COLORS = ("always", "never", "auto", "tmux")
COMMANDS = {
    "watch": (
        "watch a session live; the default command",
        ["ctxtop", "ctxtop 9ce48a --alert within=20k", "ctxtop --all --alert finished --alert silent=2m"],
    ),
    "demo": ("watch a generated session being written", ["ctxtop demo"]),
    "report": (
        "print the figures now",
        [
            "ctxtop report --cost",
            "ctxtop report --json | jq .measure.totalTokens",
            "ctxtop report --csv > a.csv",
        ],
    ),
    "search": (
        "find a text in all that a session ever held, and say what became of it",
        ["ctxtop search migrations", "ctxtop search 'never touch' 9ce48a --json"],
    ),
    "diff": (
        "say what changed between two sessions' starts, or two moments of one",
        ["ctxtop diff before.jsonl after.jsonl", "ctxtop diff --from 120 --to 180"],
    ),
    "audit": (
        "print the prompt bill by source, and what to change",
        ["ctxtop audit", "ctxtop audit --json --redact"],
    ),
    "trace": (
        "print a JSON line for each event that changes a figure",
        ["ctxtop trace --follow | jq .measure.totalTokens"],
    ),
    "status": (
        "print one line, for tmux, a prompt or Claude Code's status line",
        [
            "ctxtop status --color tmux",
            "ctxtop status -   # Claude Code's JSON on standard input",
            "ctxtop status --format '{percent} of {window}, {left} left'",
        ],
    ),
    "check": (
        "hold sessions to budgets, for CI",
        ["ctxtop check run.jsonl --max-occupancy 60 --max-billed 5M --max-compactions 0"],
    ),
    "sessions": (
        "list the sessions that can be watched",
        ["ctxtop sessions --limit 10", "ctxtop sessions --json"],
    ),
}


def parse(arguments: Sequence[str]) -> tuple[str, argparse.Namespace]:
    """The command, which may follow options, and its arguments."""
    rest = list(takewhile("--".__ne__, arguments))
    literal = arguments[len(rest) :]
    command = next((word for word in rest if word in COMMANDS), "watch")
    if command in rest:
        rest.remove(command)
    # A bare --color must not take the session for its value.
    pairs = zip_longest(rest, rest[1:])
    rest = ["--color=always" if word == "--color" and after not in _COLORS else word for word, after in pairs]
    return command, _parser(command).parse_intermixed_args([*rest, *literal])


def _parser(command: str) -> argparse.ArgumentParser:
    about, examples = COMMANDS[command]
    sections = ["examples:\n" + "\n".join(f"  {example}" for example in examples), _EXIT_CODES]
    if command == "watch":
        about = f"top for a coding agent's context window: {', '.join(AGENTS)}"
        listed = "\n".join(f"  {name:<10}{text}" for name, (text, _) in COMMANDS.items())
        sections.insert(0, f"commands (each has its own --help):\n{listed}")
    parser = argparse.ArgumentParser(
        "ctxtop" if command == "watch" else f"ctxtop {command}",
        description=about,
        epilog="\n\n".join(sections),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        add_help=False,
        suggest_on_error=True,
    )
    # What is added to the parser itself sets up coloured help, which is an eighth of a short run.
    _add_positional(command, parser.add_argument_group("arguments").add_argument)
    options = parser.add_argument_group("options")
    options.add_argument("-h", "--help", action="help", help="show this help and exit")
    options.add_argument("--version", action="version", version=f"ctxtop {__version__}")
    _add_own(command, options)
    _add_shared(command, options.add_argument)
    return parser


def _add_positional(command: str, add: Callable[..., object]) -> None:
    if command == "search":
        add("text", type=words, metavar="TEXT", help="case and line breaks are ignored")
    if command in ("check", "diff"):
        about = _SESSION.replace(" or its nearest parent", "", command == "check")
        add("sessions", nargs="*", metavar="SESSION", help=about)
    elif command not in ("demo", "sessions"):
        add("session", nargs="?", metavar="SESSION", help=_SESSION)


def _add_shared(command: str, add: Callable[..., object]) -> None:
    if command in ("report", "audit", "diff"):
        add("--redact", action="store_true", help="leave out all log text and paths")
    if command != "demo":
        add("--agent", choices=AGENTS, help="look only for this agent's sessions")
    if command not in ("demo", "sessions"):
        add("--window", type=tokens, metavar="TOKENS", help="the context window, such as 200000 or 200k")
        add(
            "--compact-at", type=mark, metavar="TOKENS", help="where the agent compacts, such as 150k or 80%%"
        )
        add("--assume-format", type=int, choices=range(5), metavar="N", help="read a dsh log as format N")


def _add_own(command: str, group: argparse._ArgumentGroup) -> None:
    add = group.add_argument
    if command in ("search", "diff", "audit", "check", "sessions"):
        add("--json", action="store_true", help="as JSON")
    if command == "watch":
        add("--all", action="store_true", help="monitor every session")
    if command in ("watch", "demo"):
        add("--alert", type=alert, action="append", metavar="WHEN", help=_ALERT)
        add("--theme", choices=("dark", "light"), help="default: dark")
    elif command == "report":
        form = group.add_mutually_exclusive_group().add_argument
        form("--json", action="store_true", help="everything, as JSON")
        form("--csv", action="store_true", help="the attempts, for a spreadsheet")
        add("--cost", action="store_true", help="add list prices")
        add("--at", type=count, metavar="SEQ", help="the figures as they were after this event")
    elif command == "diff":
        add("--from", dest="start", type=count, metavar="SEQ", help="the earlier moment")
        add("--to", dest="end", type=count, metavar="SEQ", help="the later moment (default: now)")
    elif command == "trace":
        add("--follow", "-f", action="store_true", help="go on as the log grows")
    elif command == "status":
        from .output.status_line import FIELDS

        add("--format", metavar="TEXT", help="text with any of these in braces: " + ", ".join(FIELDS))
        add(
            "--color",
            nargs="?",
            choices=_COLORS,
            const="always",
            default="auto",
            help="default: on a terminal",
        )
    elif command == "check":
        add("--max-occupancy", type=percentage, metavar="PERCENT", help="of the window, at its peak")
        add("--max-start-up", type=tokens, metavar="TOKENS", help="the first prompt")
        add("--max-billed", type=tokens, metavar="TOKENS", help="all four kinds, children included")
        add("--max-cost", type=amount, metavar="USD", help="at list price, children included")
        add(
            "--min-cache-hit", type=percentage, metavar="PERCENT", help="of all prompt tokens, from the cache"
        )
        add("--max-compactions", type=count, metavar="N", help="rounds of pruning or summary")
    elif command == "sessions":
        add("--limit", type=count, metavar="N", help="only the first N")
