"""Score the audit, and with --publish write the figures into the docs."""

import argparse
from pathlib import Path

from benchmarks.audit import real, simulated, timing
from benchmarks.pages import markdown, show
from benchmarks.paper.data import DEFAULT_ROOT


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DEFAULT_ROOT)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--publish", action="store_true")
    options = parser.parse_args()
    if not (options.data / "labels").is_dir():
        parser.error(f"{options.data} has no folder labels. Name the data with --data.")
    root, method, seeds = options.data, options.method, range(options.seeds)

    without_gold, guessers = real.without_gold(root, method)
    audit = {
        "without gold": f"{markdown(without_gold)}\n\n{guessers}",
        "with gold": markdown(real.with_gold(root, method, seeds)),
        "simulated": markdown(simulated.crowds(method, seeds)),
        "planted": markdown(simulated.planted(method, seeds)),
        "changes": markdown(timing.changes(root)),
        "speed": timing.exports(root.parent / "formats/real"),
    }
    show("audit", audit, publish=options.publish)


if __name__ == "__main__":
    main()
