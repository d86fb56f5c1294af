"""What an inline image costs, by its pixels."""

import re
from base64 import b64decode
from io import BytesIO
from math import ceil
from warnings import catch_warnings

from msgspec import Struct

UNSEEN_IMAGE = 1600  # For one whose size cannot be read: about what providers charge for a large one.
_HEADER_CHARACTERS = 1 << 17
_WEBP = "UklGR"  # Pillow reads the size of this format only from the whole file.


class ImageRule(Struct, frozen=True):
    """A provider scales an image down until it is within both limits."""

    pixels_per_token: int
    longest_edge: int
    most_tokens: int


OPENAI_IMAGES = ImageRule(32 * 32, longest_edge=2048, most_tokens=2500)
_CLAUDE_IMAGES = ImageRule(750, longest_edge=1568, most_tokens=1600)
_SHARP_IMAGES = ImageRule(750, longest_edge=2576, most_tokens=4784)  # From Opus 4.7 on.
_SHARP = re.compile(r"claude-[a-z]+-(4[-.][7-9]|[5-9])")


def image_rule(model: str) -> ImageRule:
    """A model of no known family is taken to count as Claude does."""
    return OPENAI_IMAGES if "gpt-" in model else _SHARP_IMAGES if _SHARP.search(model) else _CLAUDE_IMAGES


def image_tokens(data: object, rule: ImageRule) -> int:
    """`data` is base64, or a data URL."""
    size = (
        _pixels(data.rpartition(",")[2] if data.startswith("data:") else data)
        if isinstance(data, str)
        else None
    )
    if size is None:
        return UNSEEN_IMAGE
    scale = min(1, rule.longest_edge / max(1, *size))
    return min(rule.most_tokens, ceil(size[0] * size[1] * scale**2 / rule.pixels_per_token))


def _pixels(data: str) -> tuple[int, int] | None:
    # Pillow loads all its formats if it is asked for one that it has not loaded.
    from PIL import Image, WebPImagePlugin  # noqa: F401

    try:
        start = b64decode(data if data.startswith(_WEBP) else data[:_HEADER_CHARACTERS])
        with catch_warnings(action="ignore"):  # Of a size that would be costly to decode; nothing is.
            return Image.open(BytesIO(start), formats=("PNG", "JPEG", "GIF", "WEBP")).size
    except OSError, ValueError, Image.DecompressionBombError:
        return None
