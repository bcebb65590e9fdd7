"""The code in the docs and docstrings runs, and what the docs name or link to exists."""

import doctest
import importlib
import re
import shlex
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from typer.main import get_command

import annotrust
from annotrust.cli import main
from annotrust.cli.app import app
from annotrust.registry import KINDS
from tests.kinds.cases import run
from tests.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^```(python|bash)\n(.*?)^```", re.DOTALL | re.MULTILINE)
SOURCE = ROOT / "src"
WITH_CALLS = [path for path in sorted(SOURCE.rglob("*.py")) if ">>> " in path.read_text("utf-8")]


def command(line):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stopped:
        patch.setattr(sys, "argv", shlex.split(line, comments=True))
        main()
    assert not stopped.value.code, line


@pytest.fixture(scope="module")
def demo_input(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    command(f"annotrust demo --out {shlex.quote(str(folder))}")
    return folder / "input"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_the_code_runs(page, demo_input, small_input, tmp_path, monkeypatch):
    if page.parent.name not in ("jobs", "kinds"):  # Those start from an empty folder.
        files = small_input if page.name == "methods.md" else demo_input  # Networks learn slowly.
        shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            for line in re.findall(r"^annotrust .*", code.replace("\\\n", ""), re.MULTILINE):
                command(line)


@pytest.fixture(scope="module")
def small_input(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    annotrust.simulate.crowd("text", 5, n_items=60).write(folder)
    return folder


@pytest.fixture(scope="module")
def result(small_input):
    gold = pd.read_csv(small_input / "gold.csv")[:30]
    files = [small_input / name for name in ("annotations.csv", "items.csv")]
    return annotrust.aggregate(files[0], items=files[1], gold=gold)


@pytest.mark.parametrize("path", WITH_CALLS, ids=lambda path: str(path.relative_to(SOURCE)))
def test_the_calls_in_docstrings_run(path, small_input, result, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(small_input, tmp_path / "work"))
    name = ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__")
    module = importlib.import_module(name)
    given = {"annotrust": annotrust, "np": np, "pd": pd, "result": result}
    given |= {"aggregate": annotrust.aggregate, "frame": result.data.to_frame()}

    docstrings = doctest.DocTestFinder().find(module, extraglobs=given)

    assert any(docstring.examples for docstring in docstrings)
    for docstring in docstrings:
        for example in docstring.examples:
            if not example.options.get(doctest.SKIP):
                exec(compile(example.source, docstring.name, "exec"), docstring.globs)


@pytest.mark.parametrize("section", ["Items", "Annotations", "Annotators", "Summary"])
def test_the_documented_columns_and_keys_exist(section, result):
    page = (ROOT / "docs/reference/output.md").read_text("utf-8")
    text = page.split(f"\n## {section}\n")[1].split("\n#")[0]
    named = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|([^|]*)", text, re.MULTILINE)))

    assert named
    assert [name for name in named if name not in getattr(result, section.lower())] == []


def test_the_summary_keys_that_any_page_quotes_exist(result):
    text = " ".join(page.read_text("utf-8") for page in PAGES)
    keys = set(result.summary).union(*(run(answer).summary for answer in KINDS))

    assert set(re.findall(r'summary\["(\w+)"\]', text)) - keys == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))

    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_manual_stays_short():
    manual = [page for page in ROOT.glob("docs/**/*.md") if page.parent.name != "api"]

    assert len(manual) <= 25
    assert sum(len(page.read_text("utf-8").split()) for page in manual) <= 25_000


def test_every_table_of_evidence_is_linked_and_every_command_is_listed():
    text = " ".join(page.read_text("utf-8") for page in PAGES)
    commands = (ROOT / "docs/reference/commands.md").read_text("utf-8")

    assert [p.name for p in ROOT.glob("docs/evidence/tables/*") if p.name not in text] == []
    assert [
        name
        for name in get_command(app).commands
        if f"| `{name}" not in commands.replace(", `", "| `")
    ] == []
