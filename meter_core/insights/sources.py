"""The sources of a prompt, in the user's words: each file, command, tool, server, skill and so on."""

import re
from functools import lru_cache

from ..model.items import Part

type SourceKey = tuple[str, str]  # Its kind and label.
PLAIN = {
    "system": "system prompt",
    "user": "your messages",
    "reply": "replies",
    "reasoning": "reasoning",
    "summary": "summaries",
    "attachment": "attachments",
}
_PRELUDE = re.compile(r"""(?:(?:ba|z)?sh -l?c ["']?|cd \S+ ?(?:&&|;) ?|\w+=\S* |sudo |time |timeout \S+ )*""")
_WITH_SUBCOMMANDS = re.compile(
    r"(?:git|gh|npm|npx|pnpm|yarn|bun|cargo|go|docker|kubectl|uv|pip|make|poetry|dotnet)"
    r"(?: run)? [a-z][\w:-]*|python3? -m \w+"
)
_READS_A_FILE = re.compile(
    r"""(?:cat|nl(?: -\w+)*|head(?: -n)?(?: -?\d+)?|tail(?: -n)?(?: -?\d+)?|sed -n \S+) """
    r"""["']?([^\s"'|;&<>-][^\s"'|;&<>]*)["']?(?: ?\| ?(?:sed|head|tail)[^|;&]*)?["']?$"""
)


def source_of(part: Part) -> SourceKey:
    origin = part.origin
    if origin is None:
        return part.kind, PLAIN.get(part.kind) or part.name.replace("_", " ").replace("-", " ")
    return _command(origin.name) if origin.kind == "command" else (origin.kind, origin.name)


@lru_cache(maxsize=4096)
def _command(line: str) -> SourceKey:
    """A command by its program, unless all that it does is read a file."""
    line = line.strip()
    line = line[found.end() :] if (found := _PRELUDE.match(line)) else line
    if found := _READS_A_FILE.match(line):
        return "file", found[1]
    found = _WITH_SUBCOMMANDS.match(line)
    return "command", found[0] if found else (line.split() or ["(empty)"])[0][:60]
