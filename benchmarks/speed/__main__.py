"""Measure time and memory. Fails if a target is missed."""

import argparse
import compileall
import re
import sys
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory

import annotrust
from benchmarks.pages import EVIDENCE
from benchmarks.paper.data import DEFAULT_ROOT
from benchmarks.speed.cases import CASES, Bench

PAGE = EVIDENCE / "speed.md"
USUAL = [name for name in CASES if not name.startswith("dask")]


def publish(cells: list[str], line: str) -> None:
    """Replace the row that has the same title, so that any case can be measured again alone."""
    before, mark, section = PAGE.read_text(encoding="utf-8").partition("<!-- speed -->")
    row = rf"^\| {re.escape(cells[0])} \|.*$"
    section, count = re.subn(row, lambda _: line, section, flags=re.MULTILINE)
    if count != 1:
        raise ValueError(f"{PAGE} needs exactly one row for {cells[0]}")
    PAGE.write_text(before + mark + section, encoding="utf-8")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("cases", nargs="*", help=f"of {', '.join(CASES)}; by default all but Dask's")
parser.add_argument("--data", type=Path, default=DEFAULT_ROOT, help="holds labels/")
parser.add_argument("--publish", action="store_true", help=f"write the figures into {PAGE.name}")
options = parser.parse_args()
if unknown := set(options.cases) - set(CASES):
    parser.error(f"There is no case {', '.join(sorted(unknown))}.")

for folder in (Path(annotrust.__file__).parent, Path(sysconfig.get_path("purelib"))):
    compileall.compile_dir(folder, quiet=2)  # As installing does, but not for development.
with TemporaryDirectory() as scratch:
    bench = Bench(Path(scratch), options.data / "labels")
    for name in options.cases or USUAL:
        if name in ("glad", "mace", "rte", "start", "mistake", "first") and not bench.rte.is_dir():
            print(f"Skipped {name}, since there is no {bench.rte}. Name the data with --data.")
            continue
        for cells in CASES[name](bench):
            print(line := f"| {' | '.join(cells)} |", flush=True)
            if options.publish:
                publish(cells, line)
if bench.missed:
    sys.exit(f"Missed the target: {'; '.join(bench.missed)}")
