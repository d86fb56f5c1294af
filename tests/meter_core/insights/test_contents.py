import meter_core as core
from tests.support.dsh import DshLog, text, tool, usage


def test_contents_are_grouped_largest_first_with_repeats_and_ages():
    log = DshLog().opened(tools=[tool("read", 400), tool("bash")])
    log.user(text(46), kind="agent-instructions")
    for _ in range(3):
        log.step(usage(900), result=296, file_path="src/cart.py")
    log.step(usage(900), result=196, name="bash", command="pytest -q")
    log.header([tool("read", 400), tool("grep")])
    log.system("new!")
    log.step(usage(900))
    snapshot = log.snapshot()
    contents = core.Contents(fixed=True).show(snapshot.nodes, snapshot.gauge)
    groups = {group.name: group for group in contents.groups}
    assert list(groups)[:4] == ["results: read", "results: bash", "tool schemas", "superseded system prompts"]
    assert (groups["system prompt"].tokens, groups["memory files"].tokens) == (5, 50)
    assert contents.repeats() == [("read src/cart.py", 3, 900)]
    carried = core.Carried(snapshot.attempts, snapshot.gauge.seq)
    assert [carried(part) for part in groups["results: read"].parts] == [4, 3, 2]
    assert {part.label: carried(part) for part in groups["tool schemas"].parts} == {"read": 5, "grep": 1}
