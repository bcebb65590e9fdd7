"""Projects on real crowds, with gold as the reviewer: make bench-projects

Each set comes in four batches, with the items on which annotators differ most last.
"""

import re
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import pairwise, repeat
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import annotrust
from annotrust.analysis.feedback import mix_ups
from benchmarks import pages
from benchmarks.known_answers import SETS, means_by_kind, parsed_options, studies

ENDS = (0, 0.25, 0.5, 0.75, 1)
SAMPLE = 50
MOST_ITEMS = dict.fromkeys(SETS, 1000) | {"spans": 400}
MARGIN = 0.005
"""The target lies this far beyond the truth, in its own unit or as a share of an error."""


def beyond(study, result, by):
    """A target that is better than the result's true figure by so much."""
    truth = study.figure(result)
    return min(truth + by, 1) if study.merit(result) > 0 else truth * (1 - 4 * by)


def outcome(result, target):
    thresholds = replace(result.thresholds, target=target)
    return replace(result, thresholds=thresholds).summary["verdict"]


def within_classes(sheet, study, result):
    """Without the rulings that tick or mark a class that no batch has had yet."""
    lacking = study.blind.data.classes.difference(result.data.classes)
    if study.answer not in ("multi", "spans") or lacking.empty:
        return sheet
    is_lacking = sheet["ruling"].str.contains("|".join(map(re.escape, map(str, lacking))))
    return sheet.assign(ruling=sheet["ruling"].mask(is_lacking))


def replay(study, seed):
    """A row per batch: before it is sampled, and after."""
    options, classes = {"answer": study.answer}, study.blind.data.classes
    if study.answer == "rating" and len(classes):  # The easy items may not use the whole scale.
        options["order"] = list(classes)
    # A project cannot start with a batch in which nobody marked anything, so that joins the next.
    ends = [end for end in ENDS if not end or study.part(0, end).annotations["label"].notna().any()]
    with TemporaryDirectory() as folder:
        project = annotrust.Project(folder)
        for start, stop in pairwise(ends):
            batch, so_far = study.part(start, stop), study.part(0, stop)
            result = project.add(batch.annotations, items=batch.items, **options)
            early = outcome(result, beyond(so_far, result, MARGIN))["outcome"]
            size = min(SAMPLE, study.blind.data.n_units // 8)
            sheet = annotrust.review(result, sample=size, doubtful=size // 5, seed=seed)
            result = project.rule(within_classes(so_far.filled(sheet), study, result))
            is_measured = result.summary[study.key]["basis"] == "sample"
            target = beyond(so_far, result, MARGIN)
            is_false = outcome(result, target)["outcome"] == "met" and target < 1
            yield {
                "Measured": is_measured,
                "Interval holds": so_far.covers(result) if is_measured else np.nan,
                "False met": is_false,
                "Verdict before a sample": early != "cannot tell yet",
            }


def advice(study, seed):
    """Whether the advised numbers of further items decide a target within the first interval."""
    size, rng = min(100, len(study.everything) // 4), np.random.default_rng(seed)
    first = study.reviewed(seed, sample=size, doubtful=0)
    result = study.run(rulings=first)
    claim = result.summary[study.key]
    if claim["basis"] != "sample":
        return {}
    target = rng.uniform(claim["low"], claim["high"])
    verdict, found = outcome(result, target), {}
    for title, counts, wanted in (
        ("Advised sample decides", (verdict["to_sample"], 0), ("met", "not met")),
        ("Advised review meets", (0, verdict["to_review"]), ("met",)),
    ):
        sheet = annotrust.review(result, sample=counts[0], doubtful=counts[1], seed=seed)
        after = study.run(rulings=[first, study.filled(sheet)], target=target)
        found[title] = after.summary["verdict"]["outcome"] in wanted
    return found


def feedback(study):
    """Of the answers that feedback would hold against a sure label: those that are mistakes."""
    shown, truth = mix_ups(study.blind), study.run(rulings=study.everything)
    real = mix_ups(truth)[["row", "habit"]].drop_duplicates()
    return len(shown.merge(real)) / len(shown) if len(shown) >= 10 else np.nan


def scores(name, study, draws):
    trials = pd.DataFrame([row for seed in range(draws) for row in replay(study, seed)])
    advised = pd.DataFrame([advice(study, seed) for seed in range(2 * draws)])
    row = 100 * pd.concat([trials.astype(float).mean(), advised.astype(float).mean()])
    row["Mix-ups confirmed"] = 100 * feedback(study)
    print(*name, *row.round(), flush=True)
    return row


def main():
    options = parsed_options(__doc__, draws=3)
    found = {
        (answer, name): study
        for answer in options.kinds
        for name, study in studies(answer, options.data, MOST_ITEMS[answer])
    }
    with ProcessPoolExecutor() as pool:
        rows = dict(
            zip(found, pool.map(scores, found, found.values(), repeat(options.draws)), strict=True)
        )
    pages.show("projects", {"replay": means_by_kind(rows)}, publish=options.publish)


if __name__ == "__main__":
    main()
