"""The manual's examples run, its links resolve, and its lists of keys, commands and names are the real ones."""

import re
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import pytest
from textual.binding import Binding
from textual.keys import format_key

import aptui
import aptui.testing
from aptui.app import AptuiApp
from aptui.cli.main import COMMANDS
from aptui.screens.cameras.replay import REPLAY_BINDINGS
from aptui.screens.recorder.cutting import CutDialog
from aptui.screens.status import TITLES
from aptui.widgets.graph_view import GraphView
from aptui.widgets.matrix import Matrix
from aptui.widgets.plot import Plot
from aptui.widgets.preview import Preview
from aptui.widgets.row_list import RowList
from tests.docs_inputs import write_inputs

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PARTS = {
    "Everywhere": AptuiApp,
    "A list": RowList,
    "The graph": GraphView,
    "A plot": Plot,
    "A matrix": Matrix,
    "A box": Preview,
    "Trimming": CutDialog,
}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def text_of(page):
    return page.read_text(encoding="utf-8")


def prose_of(page):
    return BLOCK.sub("", text_of(page))


def first_column(text):
    """What is written as code in the first cells of the tables' rows."""
    return [name for cell in re.findall(r"^\| (.*?) \|", text, re.MULTILINE) for name in re.findall("`(.+?)`", cell)]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    write_inputs(folder)
    return folder


@each_page
def test_examples_run(page, inputs, run, tmp_path, monkeypatch):
    """A page's blocks run in order. One that needs hardware, a terminal or installation is marked as text."""
    monkeypatch.chdir(tmp_path)
    if page.parent == DOCS:  # the README's examples need no files
        shutil.copytree(inputs, tmp_path, dirs_exist_ok=True)
    variables = {"__name__": "example"}
    for language, block in BLOCK.findall(text_of(page)):
        if language == "python":
            assert not re.search(r"aptui\.(core|sim)\b", block), "Examples use public names only."
            exec(compile(block, page.name, "exec"), variables)
        elif language == "sh":
            for line in block.splitlines():
                program, *arguments = shlex.split(line, comments=True)
                outcome = run(*arguments)
                assert (program, outcome.code) == ("aptui", 0), f"{line}\n{outcome.err}"
        elif named := re.match(r"# (\S+\.toml)\n", block):
            Path(named[1]).write_text(block, encoding="utf-8")
        else:
            assert language in ("text", "toml", "csv")


@each_page
def test_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)(.+?)\)", prose_of(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    assert broken == []


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", prose_of(page), re.MULTILINE)
    return {re.sub(r"\]\(.*?\)|[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_readme_leads_to_every_page():
    assert [page.name for page in DOCS.glob("*.md") if f"(docs/{page.name})" not in text_of(PAGES[0])] == []


def test_options_exist(run):
    def options_in(text):
        return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))

    known = {command: options_in(run(command, "--help").out) for command in COMMANDS}
    anywhere = options_in(run("--help").out).union(*known.values())
    stale = []
    for page in PAGES:
        lines = [line for _, block in BLOCK.findall(text_of(page)) for line in block.splitlines()]
        for code in [*lines, *re.findall("`(.+?)`", prose_of(page))]:
            first_word = code.removeprefix("aptui ").partition(" ")[0]
            if first_word in known or first_word.startswith("--"):
                stale += [(page.name, option) for option in options_in(code) - known.get(first_word, anywhere)]
    assert stale == []


def test_every_command_is_listed():
    assert first_column(text_of(DOCS / "commands.md")) == list(COMMANDS)


def test_every_public_name_is_listed():
    assert sorted(first_column(text_of(DOCS / "library.md"))) == sorted(aptui.__all__)
    testing = text_of(DOCS / "testing-learners.md")
    assert [name for name in aptui.testing.__all__ if not re.search(rf"`{name}\b", testing)] == []


@pytest.mark.parametrize("heading", [*TITLES, "Replay", *PARTS])
def test_every_key_is_listed(heading):
    section = text_of(DOCS / "keys.md").partition(f"# {heading}\n")[2].partition("\n#")[0]
    listed = set(first_column(section))
    if "with Shift" in section:
        listed |= {f"shift+{key}" for key in listed & {"left", "right", "up", "down"}}
        listed |= {key.upper() for key in listed & set("hjkl")}
    bound = Binding.make_bindings(bindings_under(heading))
    assert set(map(format_key, listed)) == {format_key(binding.key) for binding in bound}


def bindings_under(heading):
    if heading in TITLES:
        screen = getattr(import_module(f"aptui.screens.{heading.lower()}.screen"), f"{heading}Screen")
        return [binding for binding in screen.BINDINGS if binding not in REPLAY_BINDINGS]
    return PARTS[heading].BINDINGS if heading in PARTS else REPLAY_BINDINGS
