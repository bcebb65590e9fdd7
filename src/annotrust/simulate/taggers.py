"""Simulated multi-select answers, from annotators who omit more than they invent."""

import numpy as np
import pandas as pd

from annotrust.core.errors import check_counts
from annotrust.core.selections import NONE
from annotrust.simulate.raters import Raters, check_design


def selections(
    *,
    n_items: int = 300,
    n_annotators: int = 12,
    n_classes: int = 6,
    per_item: int = 3,
    seed: int = 0,
) -> Raters:
    """Each class applies to a tenth to a third of the items, and `per_item` annotators see each.

    >>> taggers = annotrust.simulate.selections(n_items=50)
    >>> labels = annotrust.aggregate(taggers.annotations, answer="multi").items["labels"]
    """
    check_design(n_items, n_annotators, per_item, seed)
    check_counts(n_classes=n_classes)
    rng = np.random.default_rng(seed)
    hit, alarm = rng.uniform(0.45, 0.9, n_annotators), rng.uniform(0.005, 0.06, n_annotators)
    truth = rng.random((n_items, n_classes)) < np.linspace(0.33, 0.1, n_classes)
    who = np.ravel([rng.choice(n_annotators, per_item, replace=False) for _ in range(n_items)])
    item = np.repeat(np.arange(n_items), per_item)
    ticks = rng.random((len(who), n_classes)) < np.where(
        truth[item], hit[who, None], alarm[who, None]
    )

    classes = np.array([f"c{k + 1}" for k in range(n_classes)])
    given, true = (["|".join(classes[row]) or NONE for row in rows] for rows in (ticks, truth))
    items = pd.Index([f"t{i + 1}" for i in range(n_items)])
    people = pd.Index([f"a{j + 1}" for j in range(n_annotators)], name="annotator")
    return Raters(
        pd.DataFrame({"item": items[item], "annotator": people[who], "label": given}),
        pd.DataFrame({"item": items, "label": true}),
        pd.DataFrame({"hit_rate": hit, "false_alarm_rate": alarm}, people),
    )
