"""Time `neural`, with its defaults, on the 5,452 questions. It should take under a minute."""

import argparse
import sys
import time
from pathlib import Path

import annotrust
from annotrust.kinds.choice.metrics import macro_f1
from benchmarks.paper.data import DEFAULT_ROOT, load

LIMIT_SECONDS = 60


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DEFAULT_ROOT, help="holds paper/")
    root = parser.parse_args().data
    slowest = 0
    # The first time includes importing PyTorch.
    for name in ("questions-experts", "questions-graded"):
        data, truth = load(name, root, seed=0)
        began, cpu = time.monotonic(), time.process_time()
        fit = annotrust.aggregate(data, method="neural").fit
        seconds, cpu = time.monotonic() - began, time.process_time() - cpu
        print(
            f"{name}: {seconds:.1f} s ({cpu:.1f} s of CPU), {len(fit.history)} rounds, "
            f"macro F1 {macro_f1(fit.posterior, truth):.1f}"
        )
        slowest = max(slowest, seconds)
    if slowest > LIMIT_SECONDS:
        sys.exit(f"That is over the limit of {LIMIT_SECONDS} s.")


if __name__ == "__main__":
    main()
