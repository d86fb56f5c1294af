"""What dsh sends in place of an attachment, which depends on the route."""

from types import MappingProxyType

from ...model.items import Attachment
from ...model.rules import Routes
from ...tokens.estimate import OVERHEAD, quarter
from .vision import sent_size, visual_tokens


def _handle(characters: int) -> int:
    """The text that stands for an attachment. The constants below are the lengths of dsh's wording."""
    return OVERHEAD + quarter(characters)


def _digits(*numbers: int) -> int:
    return sum(len(str(number)) for number in numbers)


def file_price(file: Attachment) -> int:
    return _handle(331 + file.name_length + _digits(file.size) + file.path_length)


def _deepseek_vision(image: Attachment) -> int:
    described = (
        image.id_length
        + (image.name_length + 5 if image.name_length else 0)
        + image.path_length
        + _digits(image.width, image.height)
        + len(image.media_type)
        + (5 if image.media_type == "image/webp" else 4)
    )
    if image.offloaded:
        return _handle(221 + described)
    size = sent_size(image.width, image.height)
    return _handle(203 + described + _digits(*size)) + visual_tokens(*size)


def _deepseek_text_only(_: Attachment) -> int:
    return _handle(80)


IMAGE_ROUTES: Routes = MappingProxyType(
    {
        (provider, model): _deepseek_vision if model else _deepseek_text_only
        for provider in ("deepseek-official", "deepseek-account")
        for model in ("deepseek-flash", "deepseek-v4-flash-vision-exp", None)
    }
)
