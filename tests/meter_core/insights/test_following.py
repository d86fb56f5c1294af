"""What follows a session record by record agrees with a fresh look, even where sizes are revised."""

import pytest

from meter_core import Auditor, Contents, Meter, audit, start_of_session
from tests.support import claude_code, codex, dsh
from tests.support.log import words


def shrinking():
    log = claude_code.ClaudeLog(current=False)
    for prompt in (9000, 10_020, 10_500, 11_520, 11_000, 12_020):
        log.turn(claude_code.usage(prompt, 1000))
    return log


def dropping_reasoning():
    log = dsh.DshLog().opened()
    for prompt in (118, 1348, 778, 2008, 1438):
        log.start_step()
        blocks = [{"type": "reasoning", "text": words(900)}] * (prompt in (118, 778)) + [dsh.call("c")]
        log.reply(blocks, dsh.usage(prompt, 20 + 900 * (len(blocks) - 1)))
        log.result("c", dsh.text(300))
        log.end_step()
    return log


def summarising():
    log = codex.CodexLog()
    for _ in range(2):
        log.turn(codex.usage(9000))
        log.start_turn(None)
        log.bill(codex.usage(2000))
        log.add("compacted", {"message": "gist"})
    return log


def pruning():
    log = dsh.DshLog().opened(tools=[dsh.tool("read")])
    results = [log.step(dsh.usage(200 + 1100 * at), result=1000) for at in range(3)]
    for result in results:
        log.prune(result, 1004)
    log.header([dsh.tool("bash")])
    log.step(dsh.usage(400))
    return log


def listed(contents):
    return [(group.name, group.tokens, group.estimated, list(group.parts)) for group in contents.groups]


def carried(found):
    return {one.label: one.carried_tokens for one in found.sources}


@pytest.mark.parametrize("story", [shrinking, dropping_reasoning, summarising, pruning])
def test_contents_the_audit_and_the_past_keep_up(story):
    meter, contents, auditor, past = Meter(strict=True), Contents(), Auditor(), []
    for line in story().lines():
        meter.feed(line)
        snapshot = meter.snapshot()
        nodes, gauge = snapshot.nodes, snapshot.gauge
        past.append((gauge, nodes.parts(), fresh := listed(Contents().show(nodes, gauge))))
        assert listed(contents.show(nodes, gauge)) == fresh
        assert snapshot.composition.total == gauge.tokens
        assert carried(found := auditor.audit(snapshot)) == carried(audit(snapshot))
    assert found.carried_tokens == snapshot.billed.own.prompt
    start = start_of_session(snapshot)
    assert sum(part.tokens for part in start.parts) + start.unlogged == start.prompt
    for gauge, parts, fresh in past:
        assert nodes.at(gauge.seq).parts() == parts
        assert listed(contents.show(nodes.at(gauge.seq), gauge)) == fresh
