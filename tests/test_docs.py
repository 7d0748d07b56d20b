"""The manual's examples run, its links lead somewhere, and its reference matches the code."""

import doctest
import importlib
import inspect
import pkgutil
import re
import runpy
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest

import partita
from partita.pipeline.api.result import Result
from partita.pipeline.cli import main
from partita.pipeline.config.configure import validated
from partita.pipeline.graph import engine, export

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


@pytest.fixture
def in_a_clone(tmp_path, monkeypatch, examples):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", pages_with("python"))
@pytest.mark.usefixtures("in_a_clone")
def test_python_examples_run(page):
    names = {"__name__": "page"}
    for code in blocks(page, "python"):
        exec(compile(code, page.name, "exec"), names)
    assert len(names) > 2


@pytest.mark.parametrize("page", pages_with("toml"))
def test_analysis_files_are_valid(page):
    for text in blocks(page, "toml"):
        assert validated(tomllib.loads(text))


@pytest.mark.usefixtures("in_a_clone")
def test_the_tutorial_shows_what_its_commands_give(capsys):
    tutorial = ROOT / "docs" / "tutorial.md"
    for block in blocks(tutorial, "console"):
        command, *shown = block.splitlines()
        assert main(shlex.split(command.partition(" > ")[0])[2:]) == 0
        assert capsys.readouterr().out.splitlines()[: len(shown)] == shown
    rules, placed = blocks(tutorial, "text")
    assert Path("penguins-results/rules.txt").read_text(encoding="utf-8") == rules
    # The last digits of a distance belong to the processor.
    digits = re.compile(r"(?<=\.\d{9})\d+")
    assert digits.sub("", Path("placed.csv").read_text(encoding="utf-8")) == digits.sub("", placed)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "examples" / "README.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_reference_pages_match_the_code():
    reference = runpy.run_path(str(ROOT / "docs" / "reference.py"))
    for name in reference["PAGES"]:
        page = ROOT / "docs" / name
        assert page.read_text(encoding="utf-8") == reference["rewritten"](page), "run docs/reference.py"


def shown_functions():
    """What the manual's tables list and its examples import."""
    stages = runpy.run_path(str(ROOT / "docs" / "reference.py"))["STAGES"]
    names = {f"partita.stages.{path}" for paths in stages.values() for path in paths}
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        names.update(re.findall(r"`(partita\.stages\.[\w.]+)`", text))
        for module, imported in re.findall(r"^from (partita\S*) import (.*)", text, re.MULTILINE):
            names.update(f"{module}.{name}" for name in imported.split(", "))
    methods = re.findall(r"`(?:with )?engine\.(\w+)\(", (ROOT / "docs" / "cache.md").read_text(encoding="utf-8"))
    shown = [
        *map(pkgutil.resolve_name, sorted(names)),
        *(getattr(partita, name) for name in partita.__all__),
        *(getattr(engine.Engine, name) for name in methods),
        *(member for name, member in vars(Result).items() if name[0] != "_"),
        export.dask_graph,
    ]
    return list(dict.fromkeys(filter(inspect.isfunction, shown)))


@pytest.mark.parametrize("function", shown_functions(), ids=lambda function: function.__qualname__)
def test_a_function_that_the_manual_shows_gives_its_parameters_and_an_example(function):
    text = inspect.getdoc(function)
    section = text.partition("Parameters\n----------\n")[2].partition("\n\n")[0]
    described = re.findall(r"\w+", " ".join(line for line in section.splitlines() if line[0] != " "))
    assert set(inspect.signature(function).parameters) - {"self", *described} == set()
    assert any(doctest.SKIP not in example.options for example in doctest.DocTestParser().get_examples(text))


@pytest.mark.parametrize("package", ["partita.schemas", "partita.stages", "partita.pipeline"])
@pytest.mark.usefixtures("in_a_clone")
def test_docstring_examples_hold(package):
    inside = pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}.")
    results = [doctest.testmod(importlib.import_module(name)) for name in (package, *(m.name for m in inside))]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0
