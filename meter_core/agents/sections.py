"""Cuts what a client injects into the things that the user knows: each memory file, skill and server."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise

from msgspec import Struct

from ..model.items import Origin
from ..tokens.estimate import apportion
from ..tokens.parts import Parts
from .calls import LONGEST, relative

_SKILL = re.compile(r"^- `?([\w:.-]+?)`?(?::\s|$)", re.M)


class Section(Struct, frozen=True):
    start: int
    label: str
    origin: Origin | None = None


def skills_in(text: str, offset: int = 0) -> list[Section]:
    return [
        Section(offset + found.start(), found[1], Origin("skill", found[1]))
        for found in _SKILL.finditer(text)
    ]


def memory_file(start: int, path: str, cwd: str | None) -> Section:
    name = relative(path, cwd)
    return Section(start, name, Origin("memory", name))


def add_sections(parts: Parts, name: str, tokens: int, text: str, sections: Sequence[Section]) -> None:
    """The sections share the estimate of the whole. What comes before the first goes with it."""
    kept = [next(run) for _, run in groupby(sections, lambda one: (one.label, one.origin))]
    ends = [*(one.start for one in kept[1:]), len(text)]
    texts = [text[start:end] for start, end in pairwise([0, *ends])]
    for one, piece, share in zip(kept, texts, apportion(tokens, list(map(len, texts))), strict=True):
        parts.add("injected", name, one.label[:LONGEST], share, piece, one.origin)
