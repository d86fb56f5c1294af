"""What counts teach of a tokenizer.

This model starts at 1.5 for each estimated token, 0.35 for each further byte of UTF-8, 10 around a
message and 70 around a call.
"""

import pytest

from tests.support.claude_code import ClaudeLog, usage, use
from tests.support.log import words

LONG = words(996)  # 1,000 with its message's own 4.
UNTAUGHT = 1.5 * 1000 + 10


class Lessons(ClaudeLog):
    def __init__(self):
        super().__init__()
        self.prompt = 170
        self.answer(usage(self.prompt))

    def counted(self, growth):
        """The provider's count of what was added after the last reply, whose own size is 10."""
        self.prompt += 10 + growth
        self.answer(usage(self.prompt))

    def size_of(self, content):
        self.user(content)
        return self.snapshot().nodes.parts()[-1].tokens


def after(content, count, times=1, probe=LONG):
    log = Lessons()
    for _ in range(times):
        log.user(content)
        log.counted(count)
    return log.size_of(probe)


def test_text_that_is_not_ascii_costs_more_by_its_bytes():
    assert Lessons().size_of("购" * 3968) == round(UNTAUGHT + 0.35 * 2 * 3968)


@pytest.mark.parametrize("probe", [LONG, words(6), "购" * 3968], ids=["long", "short", "wide"])
@pytest.mark.parametrize(
    ("content", "count"),
    [
        (LONG, 1510),
        ("é" * 400 + words(896), 1510 + 140),
        ("购" * 400, 162 + 280 + 10),
        ("购" * 4000, 1512 + 2800 + 10),
    ],
    ids=["plain", "accented", "short and wide", "wide"],
)
def test_a_count_that_was_foreseen_changes_nothing(content, count, probe):
    assert after(content, count, times=3, probe=probe) == Lessons().size_of(probe)


def test_nor_does_that_of_a_reply_with_a_call_and_its_result():
    log = Lessons()
    log.request()
    for block in (words(96), use("t", text="x" * 369)):  # Each is 100, with the message's 4 in the first.
        log.block("m", block, usage(180, 1), None)
    log.result("t", words(92))
    sizes = [150, 150 + 70, 150 + 10]
    assert [part.tokens for part in log.snapshot().nodes.parts()[-3:]] == sizes
    log.answer(usage(180 + sum(sizes)))
    assert log.size_of(LONG) == UNTAUGHT


def test_what_hides_its_size_teaches_nothing():
    assert after([{"type": "text", "text": LONG}, {"type": "document"}], 9000) == UNTAUGHT


def test_a_longer_text_teaches_more_but_only_up_to_a_point():
    short, long, huge, vast = (after(words(size - 4), 2 * size + 10) for size in (300, 2000, 20_000, 40_000))
    assert UNTAUGHT < short < long < huge == vast < 2010


def test_several_short_messages_teach_as_one_long_text():
    log = Lessons()
    for _ in range(10):
        log.user(words(96))
    log.counted(10 * (200 + 10))
    assert log.size_of(LONG) == after(LONG, 2010)


def test_one_wild_count_does_little_to_a_ratio_that_is_well_known():
    log = Lessons()
    for count in [4510] * 10 + [17_000]:
        log.user(words(2996))
        log.counted(count)
    assert UNTAUGHT < log.size_of(LONG) < UNTAUGHT * 1.05


@pytest.mark.parametrize(("count", "framing"), [(30 + 25, 25), (30 + 2, 2), (20, 0)])
def test_short_messages_teach_what_is_around_a_message_and_not_the_ratio(count, framing):
    assert after(words(16), count, times=20) == 1500 + framing
