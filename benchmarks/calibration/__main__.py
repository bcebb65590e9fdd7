"""Write the calibrator's numbers, and the same without each source: run with `make calibrate`."""

import argparse
import json
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

from annotrust.registry import KINDS
from annotrust.stats import calibration
from benchmarks.calibration import LEFT_OUT, annotators, source_of, using
from benchmarks.calibration.kinds import CORPORA, Case, Corpus
from benchmarks.paper.data import DEFAULT_ROOT
from tests.kinds.studies import study_type
from tests.kinds.test_designs import five_samples_of_one_judge_beside_two_people
from tests.kinds.worlds import WORLDS

SEEDS = range(10, 13)
"""Of the simulations. The tests use others."""


def fitted(corpus: Corpus, cases: list[Case]) -> dict:
    """Every source weighs the same."""
    totals = Counter()
    for case in cases:
        totals[source_of(case.name)] += case.weight
    weights = [case.weight / totals[source_of(case.name)] for case in cases]
    return corpus.fit(lambda numbers: np.average([c.loss(numbers) for c in cases], 0, weights))


def gaps(answer: str, cases: list[Case]) -> pd.DataFrame:
    """How far each true figure is above the model's: in log odds, or in logs for an error.

    Simulations add the two ends that real sets lack: annotators who share no errors, and one judge
    who is asked five times.
    """
    rows = [(source_of(case.name), *case.claim()) for case in cases]
    independent = [study_type(answer).simulated(seed) for seed in SEEDS]
    misled = [five_samples_of_one_judge_beside_two_people(WORLDS[answer](answer, s)) for s in SEEDS]
    for study in independent + misled:
        claim = study.blind.summary[study.key]["estimate"], study.figure(study.blind)
        rows.append(("simulated", *claim))
    table = pd.DataFrame(rows, columns=["source", "claimed", "true"])
    is_share = KINDS[answer].measure.figure.is_share
    scale = special.logit if is_share else np.log
    gap = scale(table["true"]) - scale(table["claimed"])
    return table.assign(gap=gap, key="share" if is_share else answer)


def reaches(table: pd.DataFrame) -> dict:
    """The range is as wide as any case needs, since the sources are too few to do with less."""
    by_key = table.groupby("key")["gap"]
    return {key: {"reach": [-own.min(), own.max()]} for key, own in by_key}


def merged(numbers: dict, more: dict) -> dict:
    both = {key: numbers.get(key, {}) | more.get(key, {}) for key in numbers | more}
    return {key: own for key, own in both.items() if own}


def rounded(numbers: dict) -> dict:
    return json.loads(json.dumps(numbers), parse_float=lambda text: round(float(text), 3))


def write(path: Path, table: dict) -> None:
    lines = (f"  {json.dumps(key)}: {json.dumps(row)}" for key, row in rounded(table).items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DEFAULT_ROOT)
    root, numbers, without, tables = parser.parse_args().data, {}, {}, []
    for answer, corpus in CORPORA.items():
        cases = list(corpus.cases(root))
        numbers[answer] = fitted(corpus, cases)
        print(answer, rounded(numbers[answer]), flush=True)
        for source in sorted({source_of(case.name) for case in cases}):
            others = [case for case in cases if source_of(case.name) != source]
            without.setdefault(source, {})[answer] = fitted(corpus, others)
        with using(merged(numbers, {})):
            tables.append(gaps(answer, cases))
    table, people = pd.concat(tables), annotators.table(root)
    numbers["annotator"] = annotators.fitted(people)
    for source in people["source"].unique():
        without[source]["annotator"] = annotators.fitted(people[people["source"] != source])
    for source, own in without.items():
        without[source] = merged(own, reaches(table[table["source"] != source]))
    write(Path(calibration.__file__).with_suffix(".json"), merged(numbers, reaches(table)))
    write(LEFT_OUT, without)


if __name__ == "__main__":
    main()
