"""An attachment costs 4, a quarter of its handle's length, and an image's rows × (columns + 1) + 2."""

import json
from math import ceil

import pytest

from meter_core import open_log, read_text
from tests.support.dsh import DshLog

FILES, OBJECTS = (len(f"/attachments/v1/{folder}/aa/") + 64 for folder in ("files", "objects"))
HOMES = ["/h", "/ho", "/hom", "/home"]  # With one of these, a character more or less changes the price.


def image(width=840, height=630, **about):
    size = {"width": width, "height": height}
    return {"type": "image", "attachment": {"attachmentId": "id", "mediaType": "image/png", **size, **about}}


def file(name):
    return {"type": "file", "attachment": {"attachmentId": "id", "name": name, "bytes": 123}}


@pytest.mark.parametrize(
    ("block", "label", "length", "visual"),
    [
        (file("a.csv"), "a.csv", 331 + 5 + 3 + FILES + 6, 0),
        (image(name="a.png"), "a.png 840×630", 203 + 2 + (5 + 5) + OBJECTS + 6 + 13 + 6, 15 * 21 + 2),
        (image(mediaType="image/webp"), "image 840×630", 203 + 2 + OBJECTS + 6 + 15 + 6, 15 * 21 + 2),
        (image() | {"offloaded": True}, "image 840×630", 221 + 2 + OBJECTS + 6 + 13, 0),
        (image(3000, 580), "image 3000×580", 203 + 2 + OBJECTS + 7 + 13 + 7, 14 * 73 + 2),  # Just at the cap.
        # These are sent as 873×1890, 964×1736, 1×4000 and 4096×1.
        (image(1170, 2532), "image 1170×2532", 203 + 2 + OBJECTS + 8 + 13 + 7, 45 * 22 + 2),
        (image(1000, 1800), "image 1000×1800", 203 + 2 + OBJECTS + 8 + 13 + 7, 42 * 24 + 2),
        (image(1, 4000), "image 1×4000", 203 + 2 + OBJECTS + 5 + 13 + 5, 511 * 2 + 2),
        (image(10_000, 1), "image 10000×1", 203 + 2 + OBJECTS + 6 + 13 + 5, 1 * 830 + 2),
    ],
)
def test_an_attachments_label_and_price_to_the_character(block, label, length, visual):
    log = DshLog().opened()
    log.user(block)
    for home in HOMES:
        node = log.snapshot(home=home).nodes[-1]
        assert node.tokens == 4 + 4 + ceil((length + len(home)) / 4) + visual
    (part,) = node.parts
    assert (part.kind, part.label, part.hidden, part.visual > 0) == ("attachment", label, True, True)


@pytest.mark.parametrize("in_a_home", [True, False])
def test_the_home_in_a_handle_is_the_logs_own_or_else_the_users(home, in_a_home):
    log, other = DshLog(), home / ("elsewhere" * 4)
    log.user(file("a"))
    path = log.write(log.path_in(other) if in_a_home else other / "copy.jsonl")
    folder = str(other if in_a_home else home / ".dsh")
    assert open_log(path).gauge.tokens == log.snapshot(home=folder).gauge.tokens


def test_an_attachment_in_a_reply_is_priced_and_keeps_its_estimate_and_text(home):
    log, block = DshLog().opened(), file("a.csv")
    log.start_step()
    log.reply([block])
    node = open_log(log.write(home / "log"), home="/h").nodes[-1]
    assert node.tokens == 4 + 4 + ceil((331 + 5 + 3 + len("/h") + FILES + 6) / 4)
    assert node.heuristic_tokens == 4 + 4 + ceil(len(json.dumps(block, separators=(",", ":"))) / 4)
    assert [(one.kind, one.name, "a.csv" in read_text(one)) for one in node.parts] == [
        ("attachment", "", True)
    ]


def test_an_image_that_is_no_attachment_is_a_block_like_any_other():
    log = DshLog().opened()
    log.user({"type": "image"})
    assert log.snapshot().nodes[-1].tokens == 4 + 4 + 4
