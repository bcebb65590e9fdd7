"""The command line starts without the libraries that its commands need."""

import subprocess
import sys


def test_the_help_imports_no_heavy_library():
    program = "import sys, annotrust.cli; print(*{'numpy', 'pandas', 'numba'} & set(sys.modules))"

    run = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )

    assert run.stdout.split() == []


def test_a_small_file_needs_neither_numba_nor_the_other_kinds(tmp_path):
    program = f"""
import sys, annotrust
rows = [(i, who, "xy"[i % 2]) for i in range(40) for who in "abc"]
annotrust.aggregate(rows).write({str(tmp_path)!r})
print(*{{"numba", "scipy.optimize", "scipy.stats", "annotrust.kinds.spans"}} & set(sys.modules))
"""

    run = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )

    assert run.stdout.split() == []
    assert (tmp_path / "report.html").is_file()


def test_commands_declare_their_flags_as_types_which_older_typer_needs():
    from inspect import signature

    from annotrust.cli.aggregate import aggregate

    assert not [p for p in signature(aggregate).parameters.values() if type(p.annotation) is str]
