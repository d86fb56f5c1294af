import pytest

from meter_core import estimate_message
from meter_core.agents.dsh.vision import sent_size, visual_tokens
from meter_core.tokens.estimate import json_length, to_json


def user(*blocks):
    return estimate_message({"role": "user", "content": list(blocks)})


@pytest.mark.parametrize(
    ("text", "tokens"),
    [("", 0), ("a", 1), ("abcd", 1), ("abcde", 2), ("购物车的", 1), ("🛒🛒a", 2), ("abc\ud83d", 1)],
)
def test_text_is_a_token_for_four_utf16_units(text, tokens):
    assert user({"type": "text", "text": text}) == 4 + 4 + tokens


def test_a_call_rounds_its_name_and_arguments_apart():
    assert user({"type": "tool-call", "name": "a", "arguments": "b"}) == 4 + 4 + 1 + 1


def test_a_wrapped_result_costs_four_more():
    assert user({"type": "tool-result", "content": [{"type": "text", "text": "abcd"}]}) == 4 + 4 + 4 + 1


def test_other_blocks_are_priced_as_json_less_the_offloaded_flag():
    assert user({"type": "x", "a": 1}) == 4 + 4 + 5  # {"type":"x","a":1} is 18 long.
    assert user({"type": "image", "offloaded": True}) == user({"type": "image"}) == 4 + 4 + 4


@pytest.mark.parametrize(
    ("role", "tokens"), [("system", 0), ("developer", 0), ("assistant", 0), ("user", 4), ("tool", 4)]
)
def test_a_message_with_no_blocks(role, tokens):
    assert estimate_message({"role": role, "content": []}) == tokens


def test_a_system_message_is_priced_as_one_text():
    blocks = [{"type": "text", "text": "ab"}, {"type": "text", "text": "cd"}]
    assert estimate_message({"role": "system", "content": blocks}) == 4 + 1


@pytest.mark.parametrize(
    ("value", "javascript"),
    [
        (1.0, "1"),
        (-0.0, "0"),
        (0.5, "0.5"),
        (1e-6, "0.000001"),
        (1e-7, "1e-7"),
        (1e16, "10000000000000000"),
        (1e21, "1e+21"),
        (-1.5e300, "-1.5e+300"),
        (10**22, "1e+22"),
        ({"1.0": "2.0e5", "é": [100.0]}, '{"1.0":"2.0e5","é":[100]}'),
        ('a"\n\x01\x7f', '"a\\"\\n\\u0001\x7f"'),
    ],
)
def test_json_is_as_long_as_javascript_makes_it(value, javascript):
    assert json_length(to_json(value)) == len(javascript)


def test_a_small_image_is_scaled_up_to_the_least_area():
    # 544 pads to 546, which is 13 cells of 42 each way.
    assert visual_tokens(*sent_size(100, 100)) == 13 * 14 + 2


def test_an_image_that_fits_is_sent_as_it_is():
    assert sent_size(840, 630) == (840, 630)
    assert visual_tokens(840, 630) == 15 * 21 + 2
    # By the rules: 36 columns fit, so the long edge is 1,512, and the short one 1,134 is 27 rows.
    assert (sent_size(4000, 3000), visual_tokens(1512, 1134)) == ((1512, 1134), 27 * 37 + 2)
    assert (sent_size(20_000, 20), sent_size(20, 30_000)) == ((4096, 4), (3, 4096))


@pytest.mark.parametrize("size", [(4000, 4000), (9000, 30), (30, 9000), (1, 10**6), (10**6, 1), (1601, 1200)])
def test_no_image_costs_more_than_the_cap_or_is_sent_too_long(size):
    sent = sent_size(*size)
    assert min(sent) >= 1 and max(sent) <= 4096
    assert visual_tokens(*sent) <= 1024
