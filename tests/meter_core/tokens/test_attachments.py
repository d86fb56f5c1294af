"""Expected prices follow the rules for a home of 15 characters."""

from math import ceil

import pytest

from tests.support.dsh import ROUTE, DshLog, text, usage

HOME = "/home/demo/.dsh"
ID = "sha256:" + "a" * 64
IMAGE = {
    "type": "image",
    "attachment": {"attachmentId": ID, "mediaType": "image/png", "width": 840, "height": 630},
}
FILE = {"type": "file", "attachment": {"attachmentId": ID, "name": 'a"b.csv', "bytes": 48211}}
DESCRIBED = len(ID) + len(f"{HOME}/attachments/v1/objects/aa/{'a' * 64}") + 6 + len("image/png") + 4
SEEN = 4 + 4 + ceil((203 + DESCRIBED + 6) / 4) + 15 * 21 + 2
OFFLOADED = 4 + 4 + ceil((221 + DESCRIBED) / 4)


def last_node(log, **options):
    return log.snapshot(home=HOME, **options).nodes[-1]


def test_an_image_is_repriced_when_the_route_changes():
    log = DshLog()
    log.user(IMAGE)
    estimate = last_node(log).heuristic_tokens
    assert last_node(log).tokens == estimate
    for route, tokens in (
        ({}, SEEN),
        ({"model": "deepseek-v4-pro"}, 4 + 4 + 20),
        ({"provider": "x"}, estimate),
    ):
        log.header(**route)
        assert (last_node(log).tokens, last_node(log).heuristic_tokens) == (tokens, estimate)


def test_a_header_given_to_measure_brings_its_prices():
    log = DshLog()
    log.user(IMAGE)
    measure = log.snapshot(home=HOME).measure({"config": ROUTE})
    assert measure.surface_tokens == measure.nodes[0].tokens == SEEN


def test_a_file_is_priced_as_its_handle_on_any_route():
    log = DshLog()
    log.user(FILE)
    name = len('a\\"b.csv')
    assert last_node(log).tokens == 4 + 4 + ceil(
        (331 + name + 5 + len(f"{HOME}/attachments/v1/files/aa/{'a' * 64}/") + name) / 4
    )


def test_offloading_counts_among_the_images_of_a_node():
    log = DshLog().opened()
    seq = log.user(text(10), IMAGE, IMAGE)
    log.step(usage(5000))
    log.add("image/offload", {"targets": [{"seq": seq, "imageIndexes": [1]}]})
    snapshot = log.snapshot(home=HOME)
    assert snapshot.nodes[2].tokens == 10 + SEEN + OFFLOADED - 4
    assert snapshot.measure().surface_delta_tokens == OFFLOADED - SEEN


@pytest.mark.parametrize(("version", "wrapper"), [(3, 4), (4, 0)])
def test_an_image_in_a_tools_result(version, wrapper):
    log = DshLog(version).opened()
    log.result("c", IMAGE)
    node = last_node(log)
    assert node.tokens == SEEN + wrapper
    assert sum(part.tokens for part in node.parts) == node.heuristic_tokens


def test_before_format_3_the_anchor_takes_the_prices_of_a_header_logged_within_the_step():
    log = DshLog(2)
    log.user(IMAGE)
    log.start_step()
    log.header()
    log.reply([text(6)], usage(5000))
    assert log.snapshot(home=HOME).measure().surface_delta_tokens == 0


def test_a_caller_can_add_a_route_for_one_session():
    log = DshLog().opened(provider="acme")
    log.user(IMAGE)
    assert last_node(log, routes={("acme", None): lambda image: image.width}).tokens == 4 + 840
    assert last_node(log).tokens == last_node(log).heuristic_tokens
