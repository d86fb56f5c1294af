"""The project's own rules: which way imports run, and that pictures and examples are current."""

import ast
import doctest
import re
import shlex
from pathlib import Path

import pytest

import meter_core
from meter_core.agents.dsh.home import project_folder
from tests.support.dsh import DshLog, tool, usage
from tests.support.terminal import run
from tests.tools import screenshots

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# A part may import only what is before it.
LAYERS = {
    "meter_core": "errors model options sources tokens catalogue agents fold insights session __init__",
    "tui": "__init__ settings text demo live alerts views widgets screens app cli __main__",
}
FORBIDDEN = {
    "meter_core": {"tui", "textual", "rich", "watchfiles", "socket"},
    "meter_core/fold": {"os", "time", "datetime", "pathlib"},
    "tui/views": {"textual"},
    "tui/live": {"textual", "rich"},
    "tui/cli": {"textual"},
}


def imports(path):
    """The full names of all that a module imports."""
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            yield from (
                [*base, *filter(None, (node.module or "").split(".")), alias.name] for alias in node.names
            )


@pytest.mark.parametrize("package", LAYERS)
def test_imports_run_one_way(package):
    order = LAYERS[package].split()
    backwards = [
        (str(path.relative_to(ROOT)), name[1])
        for path in (ROOT / package).rglob("*.py")
        for name in imports(path)
        if name[0] == package
        and name[1] in order[order.index(Path(path.relative_to(ROOT).parts[1]).stem) + 1 :]
    ]
    assert backwards == []


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_each_part_keeps_to_its_libraries(folder):
    assert (
        not {name[0] for path in (ROOT / folder).rglob("*.py") for name in imports(path)} & FORBIDDEN[folder]
    )


def test_only_its_folder_and_the_registry_name_an_agent():
    parts = (
        "meter_core/fold",
        "meter_core/insights",
        "meter_core/sources",
        "tui/views",
        "tui/screens",
        "tui/live",
    )
    named = [
        str(path)
        for part in parts
        for path in (ROOT / part).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and node.value in meter_core.AGENTS
    ]
    assert named == []


@pytest.mark.parametrize("name", screenshots.SHOTS)
def test_the_screenshots_are_current(name, home):
    kept = (screenshots.FOLDER / f"{name}.svg").read_text(encoding="utf-8")
    assert screenshots.shoot(name, home / ".dsh") == kept, "run `make screenshots`"
    assert "url(http" not in kept and "@font-face" not in kept


@pytest.fixture
def project(home, monkeypatch):
    """A working folder with a session, which is also there as `session.jsonl`."""
    log = DshLog(cwd=str(home)).opened(tools=[tool("read")], maxTokens=256_000)
    log.step(usage(5000), result=2000, file_path="src/cart.py")
    log.step(usage(2100, 40, read=4992))
    log.end_turn()
    log.write(log.path_in(home / ".dsh", project_folder(str(home))))
    (home / "session.jsonl").write_bytes(b"".join(log.lines()))
    monkeypatch.chdir(home)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.S)


def test_the_library_examples_run(project):
    examples = doctest.DocTestParser().get_doctest(
        "\n".join(blocks(ROOT / "docs/library.md", "pycon")), {}, "library", None, 0
    )
    results = doctest.DocTestRunner().run(examples)
    assert results.attempted > 20 and not results.failed


def test_the_command_examples_print_what_the_docs_say(project):
    examples = [
        one for page in PAGES for block in blocks(page, "console") for one in block.split("$ ctxtop ")[1:]
    ]
    assert len(examples) > 3
    for example in examples:
        command, _, output = example.partition("\n")
        assert run(*shlex.split(command)).stdout == output


def test_the_whole_public_api_is_documented():
    page = (ROOT / "docs/library.md").read_text(encoding="utf-8")
    assert [
        name
        for name in meter_core.__all__
        if getattr(meter_core, name) and not re.search(rf"\b{name}\b", page)
    ] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^):#]+)(?:#[^)]*)?\)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
