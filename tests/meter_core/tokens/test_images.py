"""Inline images cost by their pixels, under the rule of the model that is sent them."""

from base64 import b64encode
from io import BytesIO
from random import Random

import pytest
from PIL import Image

from tests.support import dsh
from tests.support.pi import PiLog


def saved(image, kind, **options):
    image.save(data := BytesIO(), kind, **options)
    return data.getvalue()


def cost(model, data):
    log = PiLog(model=model)
    log.message("user", [dsh.text(5), {"type": "image", "data": b64encode(data).decode()}])
    return sum(part.visual for part in log.snapshot().nodes.parts())


@pytest.mark.parametrize(("model", "tokens"), [("gpt-5.5", 320 * 960 // 32**2), ("homemade", 410)])
def test_openai_counts_patches_and_an_unknown_model_a_token_for_750_pixels(model, tokens):
    assert cost(model, saved(Image.new("1", (320, 960)), "PNG")) == tokens


def test_a_large_webp_has_its_size_read_too():
    noise = Image.frombytes("RGB", (250, 150), Random(0).randbytes(250 * 150 * 3))
    assert cost("claude-opus-5-6", saved(noise, "WEBP", lossless=True, method=0, quality=0)) == 50


def test_a_format_that_no_provider_takes_is_not_opened():
    assert cost("claude-opus-5-6", saved(Image.new("1", (30, 50)), "BMP")) == 1600


def test_a_vast_image_costs_the_most_and_prints_no_warning(recwarn):
    gif = saved(Image.new("1", (1, 1)), "GIF")
    vast = gif[:6] + (10_000).to_bytes(2, "little") * 2 + gif[10:]  # Its width and height.
    assert (cost("gpt-5.5", vast), len(recwarn)) == (2500, 0)


def test_in_dsh_an_images_price_is_that_of_its_own_part():
    log = dsh.DshLog().opened()
    about = {"attachmentId": "sha256:" + "a" * 64, "mediaType": "image/png", "width": 840, "height": 630}
    log.user(dsh.text(10), {"type": "image", "attachment": about})
    snapshot = log.snapshot()
    assert [part.tokens for part in snapshot.nodes.parts()[-2:]] == [14, snapshot.nodes[-1].tokens - 14]
