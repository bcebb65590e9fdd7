"""The first run, a later one, one after an edit, and an install that cannot be written to."""

import importlib
import os
import shutil
import subprocess
import sys

import pytest

from annotrust.cli import console
from annotrust.core.progress import COMPILING, stage
from annotrust.engine import compiler
from tests.support import ROOT

VOTE = """
import annotrust
stages = []
rows = [(1, "a", "x"), (1, "b", "x"), (1, "c", "y")]
result = annotrust.aggregate(rows, method="majority", progress=lambda name, *_: stages.append(name))
print(result.items["label"][1], "Compiling" in stages)
"""


def vote(install, cache):
    settings = {"PYTHONPATH": str(install), "HOME": str(cache), "XDG_CACHE_HOME": str(cache)}
    settings["ANNOTRUST_ALWAYS_COMPILE"] = "1"
    others = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    call = [sys.executable, "-B", "-c", VOTE]
    return subprocess.check_output(call, env=others | settings, text=True).split()


def test_a_read_only_install_compiles_once_or_else_every_time(tmp_path):
    install = tmp_path / "install"
    shutil.copytree(ROOT / "src", install, ignore=shutil.ignore_patterns("__pycache__"))
    # Permissions do not stop root, but nobody can make a folder where a file is.
    for package in list(install.rglob("__init__.py")):
        (package.parent / "__pycache__").touch()
    (tmp_path / "no-home").touch()

    assert vote(install, tmp_path / "no-home") == ["x", "True"]
    assert vote(install, tmp_path / "home") == ["x", "True"]
    assert vote(install, tmp_path / "home") == ["x", "False"]


SOURCES = {
    "toy_point": "from collections import namedtuple\nPoint = namedtuple('Point', 'x')",
    "toy_numbers": "SHIFT = 1",
    "toy_words": "def title(): return 'old'",
    "toy_inner": "from annotrust.engine.lanes import inlined\n@inlined\ndef scale(x): return 2 * x",
    "toy_outer": """
from annotrust.engine.jit import kernel
from toy_inner import scale
from toy_numbers import SHIFT
from toy_point import *
from toy_words import title
@kernel
def line(point): return scale(point.x) + SHIFT
""",
}


@pytest.mark.parametrize(
    ("edit", "value", "compiles"),
    [
        (("'old'", "'new'"), 21, False),
        (("2 * x", "3 * x"), 31, True),
        (("SHIFT = 1", "SHIFT = 5"), 25, True),
        (("Point", "Place"), 21, True),
        (("@kernel", "\n@kernel"), 21, True),
    ],
    ids=["no kernel's", "callee", "constant", "class name", "line number"],
)
def test_an_edit_compiles_again_only_if_a_kernel_depends_on_it(
    edit, value, compiles, tmp_path, monkeypatch
):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")

    def run(old="", new=""):
        for name, source in SOURCES.items():
            (tmp_path / f"{name}.py").write_text(source.replace(old, new))
        compiler._source_key.cache_clear()
        importlib.invalidate_caches()
        try:
            line = importlib.import_module("toy_outer").line
            point = getattr(sys.modules["toy_point"], "Point".replace(old, new))(10)
            found, stats = line(point), compiler.compiled(line.__wrapped__).stats
            return found, bool(stats.cache_misses)
        finally:
            for name in SOURCES:
                sys.modules.pop(name, None)

    assert run() == (21, True)
    assert run(*edit) == (value, compiles)


def test_commands_say_once_that_they_are_compiling(capsys):
    for quiet in (False, True):
        with console.progress(quiet), stage(COMPILING), stage(COMPILING):
            pass
        assert capsys.readouterr().err.count("Compiling") == (not quiet)
