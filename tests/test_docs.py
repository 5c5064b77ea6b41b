"""The manual and the notebooks must run as they are written."""

import inspect
import re
import runpy
import shlex
import tomllib

import nbformat
import pytest
import typer
from helpers import ROOT, forgetting_games
from nbclient import NotebookClient

from kaartspel import agents, arena, envs, train
from kaartspel.cli.main import app
from kaartspel.train import load_config

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# A thousandth of each budget is run.
BUDGET = r'((?:learn\(|steps=|"steps": |range\((?:0, )?)\d[\d_]*)_000\b'
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [it for it in PAGES if blocks(it, "python")], ids=lambda it: it.name
)
def test_python_examples_run(page, capsys):
    code = re.sub(BUDGET, r"\1", "\n".join(blocks(page, "python")))
    with forgetting_games():
        exec(code, {"__name__": "example"})
    assert bool(capsys.readouterr().out) == ("print" in code)


def test_commands_parse_and_configs_load():
    """The commands themselves take minutes; `tests/cli` runs each kind on a small budget."""
    group = typer.main.get_command(app)
    lines = [line for page in PAGES for block in blocks(page, "sh") for line in block.splitlines()]
    commands = [
        shlex.split(line, comments=True)[1:] for line in lines if re.match(r"\S*kaartspel ", line)
    ]
    assert len(commands) > 20
    for words in commands:
        name, *arguments = words[2:] if words[0] == "--import" else words
        group.commands[name].make_context(name, arguments)
    for text in (block for page in PAGES for block in blocks(page, "toml")):
        assert load_config({key: it for key, it in tomllib.loads(text).items() if key != "sweep"})


@each_page
def test_tables_are_current(page):
    text = page.read_text(encoding="utf-8")
    assert runpy.run_path(ROOT / "docs/tables.py")["refreshed"](text) == text


@pytest.mark.parametrize("package", [agents, arena, envs, train], ids=lambda it: it.__name__)
def test_every_public_name_says_what_it_takes(package):
    for name in set(package.__all__) - {"GAMES"}:
        public = getattr(package, name)
        words = re.findall(r"\w+", public.__doc__)
        is_function = inspect.isfunction(public)
        assert not is_function or set(inspect.signature(public).parameters) <= set(words), name


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda it: it.name)
def test_notebooks_run_on_a_small_budget(path):
    def plots():
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        return sum("image/png" in output.get("data", {}) for output in outputs)

    notebook = nbformat.read(path, 4)
    committed = plots()
    (effort,) = [cell for cell in notebook.cells if "effort" in cell.metadata.get("tags", [])]
    effort.source = "EFFORT = 0.02"
    NotebookClient(notebook, timeout=300).execute()
    assert plots() == committed > 0
