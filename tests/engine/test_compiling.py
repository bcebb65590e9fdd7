"""The first run, a later one, and an install that cannot be written to."""

import os
import shutil
import subprocess
import sys

from annotrust.cli import console
from annotrust.core.progress import COMPILING, stage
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


def test_commands_say_once_that_they_are_compiling(capsys):
    for quiet in (False, True):
        with console.progress(quiet), stage(COMPILING), stage(COMPILING):
            pass
        assert capsys.readouterr().err.count("Compiling") == (not quiet)
