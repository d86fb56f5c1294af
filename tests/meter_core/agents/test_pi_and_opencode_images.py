"""Pi and OpenCode log images whole, so each is sized by its pixels and the model."""

from base64 import b64encode
from io import BytesIO

import pytest
from PIL import Image

from tests.support import opencode, pi
from tests.support.opencode import OpenCode1, OpenCode2
from tests.support.pi import PiLog

# 640 by 480 pixels, at 1,024 and at 750 to a token.
MODELS = pytest.mark.parametrize(("model", "tokens"), [("gpt-5.5", 300), ("claude-sonnet-4-6", 410)])


def png():
    Image.new("1", (640, 480)).save(file := BytesIO(), "PNG")
    return b64encode(file.getvalue()).decode()


def image(agent):
    if agent is PiLog:
        return {"type": "image", "data": png()}
    url = f"data:image/png;base64,{png()}"
    return {"type": "file", "mime": "image/png"} | ({"url": url} if agent is OpenCode1 else {"uri": url})


def looked(agent, model):
    """A tool has returned four characters and an image."""
    log = agent(model=model)
    log.user()
    if agent is PiLog:
        log.reply(pi.usage(1000), pi.call("c"), stop="toolUse")
        log.message("toolResult", [pi.text("seen"), image(agent)], toolCallId="c")
        return log
    log.request()
    log.call("read")
    if agent is OpenCode1:
        log.result("seen", attachments=[image(agent)])
    else:
        log.result("", content=[{"text": "seen"}, image(agent)])
    log.finish(opencode.usage(1000))
    return log


@MODELS
@pytest.mark.parametrize("agent", [PiLog, OpenCode1, OpenCode2])
def test_an_image_in_a_result_is_part_of_it(agent, model, tokens):
    part = looked(agent, model).snapshot().nodes.parts()[-1]
    # The text is a token, in a block, in a result, in a message.
    assert (part.kind, part.visual, part.estimated_tokens) == ("result", tokens, tokens + 1 + 3 * 4)


@pytest.mark.parametrize("agent", [PiLog, OpenCode1, OpenCode2])
def test_an_image_can_account_for_any_growth(agent):
    log = looked(agent, "my-own")
    if agent is PiLog:
        log.reply(pi.usage(21_010))
    else:
        log.answer(opencode.usage(21_010))
    part = log.snapshot().nodes.parts()[-2]
    assert (part.kind, part.tokens, part.basis) == ("result", 20_000, "measured")


@MODELS
@pytest.mark.parametrize("agent", [PiLog, OpenCode1, OpenCode2])
def test_an_image_in_a_prompt_is_an_attachment(agent, model, tokens):
    log = agent(model=model)
    if agent is PiLog:
        log.message("user", [pi.text("see"), image(agent)])
    else:
        log.turn(opencode.usage(1000))
    if agent is OpenCode1:
        log.user("see")
        log.part(image(agent))
    elif agent is OpenCode2:
        log.user("see", files=[{"mime": "image/png", "data": png()}])
    part, label = log.snapshot().nodes.parts()[-1], "image" if agent is PiLog else "image/png"
    assert (part.kind, part.label, part.visual, part.hidden) == ("attachment", label, tokens, True)
    assert tokens <= part.estimated_tokens <= tokens + 4


@MODELS
def test_an_image_that_an_edit_of_pis_puts_in_is_sized_too(model, tokens):
    log = PiLog(model=model)
    log.edit(log.user(), [image(PiLog)])
    assert log.snapshot().nodes.parts()[-1].visual == tokens
