"""Text that is planted anywhere is found, with the fate that the story gave it."""

from random import Random

import pytest

from meter_core import Search, read_text, search
from tests.support.dsh import DshLog, call, tool, usage
from tests.support.provider import AGENTS, Script


class Planter:
    """Acts out a random session with a word of its own in each item, and notes what becomes of each."""

    def __init__(self, agent, seed):
        self.script, self.random = Script(agent), Random(seed)
        self.fates = {}  # From a word to its item's kind, and what took it out.
        self.mentioned = set()
        self.turns = []  # Since the last summary: each one's words, and where the log stood before it.
        for _ in range(7):
            self.turn()
            self.random.choice([self.summarise, self.rewind, self.prune, list, list])()
        self.turn()

    def word(self, kind):
        word = f"Plant{len(self.fates)}é"
        self.fates[word] = (kind, None)
        return word

    def leave(self, words, cause):
        self.fates |= {word: (self.fates[word][0], cause) for word in words if self.fates[word][1] is None}

    def turn(self):
        script, before, last = self.script, set(self.fates), getattr(self.script.log, "last", None)
        script.ask(f"please {self.word('user')}")
        self.ends, self.middle = self.word("result"), self.word("result")
        script.call(f'{self.ends} "{"x " * 300}\n{self.middle}{" y" * 300}', file_path=self.word("call"))
        script.answer(f"done {self.word('reply')}")
        self.turns.append((set(self.fates) - before, last))

    def summarise(self):
        here = [word for word, (_, left) in self.fates.items() if left is None]
        self.leave(here, "summary")
        mentioned = self.random.choice([word for word in here if self.fates[word][0] != "summary"])
        self.script.summarise(f"{self.word('summary')} and {mentioned}")
        self.mentioned.add(mentioned)
        self.turns = []

    def rewind(self):
        if self.script.agent in ("claude-code", "old-claude-code", "codex") and len(self.turns) > 1:
            words, last = self.turns.pop()
            self.leave(words, "rewind")
            if self.script.agent == "codex":
                self.script.log.event("thread_rolled_back", num_turns=1)
            else:
                self.script.log.last = last

    def prune(self):
        if self.script.agent == "dsh":
            self.script.log.prune(self.script.last_result, 300, keep=f'{self.ends} "x x [cut] y y')
            self.leave([self.middle], "prune")


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("agent", AGENTS)
def test_planted_text_is_found_with_its_fate(tmp_path, agent, seed):
    story = Planter(agent, seed)
    path = story.script.log.write(tmp_path / "log")
    for word, (kind, left_by) in story.fates.items():
        first, *others = search(word.upper(), path)
        assert (first.part.kind, first.left_by, first.in_window) == (kind, left_by, left_by is None), word
        assert first.excerpt.pieces[1] == word and word in read_text(first.part)
        assert [hit.part.kind for hit in others] == ["summary"] * (word in story.mentioned)
        assert first.in_summary == (word in story.mentioned if left_by == "summary" else None)


@pytest.mark.parametrize("agent", AGENTS)
def test_it_matches_the_text_and_not_its_json(tmp_path, agent):
    script = Script(agent)
    script.ask('Say "Straße"\n   twice')
    script.call("ok", "bash", command='echo "a\\b"\nls')
    path = script.log.write(tmp_path / "log")
    assert [str(hit.excerpt) for hit in search('"STRASSE" twice', path)] == ['Say "Straße" twice']
    assert [hit.part.kind for hit in search('"a\\b" ls', path)] == ["call"]
    assert search("\\n", path) == search("timestamp", path) == []


def test_instructions_and_schemas_are_searched_and_one_that_was_replaced_is_gone(tmp_path):
    log = DshLog().opened(tools=[tool("read") | {"description": "Never\nguess"}])
    log.user("never guess", kind="agent-instructions")
    log.step(usage(500))
    log.header([tool("read")])
    log.step(usage(500))
    hits = search("never guess", log.write(tmp_path / "log"))
    assert [(hit.part.kind, hit.in_window) for hit in hits] == [("schema", False), ("injected", True)]


def test_new_writes_add_hits_and_change_fates(tmp_path):
    log = DshLog().opened()
    first = log.user("a needle")
    live = Search("needle", log.write(tmp_path / "log"))
    assert [hit.in_window for hit in live.refresh()] == [True]
    log.summary(first, first, 10)
    log.start_step()
    log.reply([call("c", pattern="needle")], usage(100))
    log.write(tmp_path / "log")
    assert [hit.left_by for hit in live.refresh()] == ["summary", None]
    (tmp_path / "log").write_bytes(b"".join(DshLog().opened().lines()))
    assert live.refresh() == []


def test_a_hit_keeps_only_excerpts(tmp_path):
    log = DshLog().opened()
    log.user("needle " * 100_000)
    (hit,) = search("needle", log.write(tmp_path / "log"))
    assert hit.matches == 100_000 and len(repr(hit)) < 2000


def test_a_pruned_hit_shows_the_match_that_was_cut(tmp_path):
    log = DshLog().opened()
    log.start_step()
    log.reply([call("c", "read", file_path="a")], usage(200))
    whole = f"head foo {'x ' * 2000}foo lost {'y ' * 2000}tail foo"
    result = log.result("c", {"type": "text", "text": whole})
    log.end_step()
    log.prune(result, 2100, keep="head foo x x … y y tail foo")
    (cut,) = [hit for hit in search("foo", log.write(tmp_path / "log")) if hit.left_by == "prune"]
    assert (cut.matches, "foo lost" in str(cut.excerpt)) == (1, True)


def test_an_apostrophe_is_found_straight_or_curled(tmp_path):
    log = DshLog().opened()
    log.user("don\u2019t")
    log.user("don't")
    assert len(search("Don't", log.write(tmp_path / "log"))) == 2
