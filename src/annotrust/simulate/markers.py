"""Simulated annotators who mark names in sentences, each with habits of their own."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from annotrust.simulate.crowds import Crowd
from annotrust.simulate.raters import check_design

FRAMES = (
    "PER joined ORG last spring",
    "a spokesman for ORG declined to comment",
    "the train from LOC was late again",
    "PER met PER in LOC on Monday",
    "ORG opened an office in LOC",
    "nothing was agreed before lunch",
    "critics say that PER should resign",
    "it rained in LOC for a week",
)
ENDINGS = {"PER": ("", " Berg", " Okafor"), "ORG": (" Works", " Bank", ""), "LOC": ("", "", " Bay")}
SYLLABLES = ("ba", "ko", "li", "mu", "ner", "os", "ra", "sel", "ti", "vo")
N_NAMES = 40


class Habits(NamedTuple):
    """Chances per true span. `invents` is per sentence."""

    misses: float
    overshoots: float
    confuses: float
    invents: float


def spans(*, n_items: int = 300, n_annotators: int = 8, per_item: int = 3, seed: int = 0) -> Crowd:
    """Sentences with people, organisations and places, each read by `per_item` annotators.

    Annotators miss from 5% of the spans (the first) to 60% (the last). They also add the next
    word, give the wrong class or mark a plain word. `accuracy` is the chance of a span being right.

    >>> crowd = annotrust.simulate.spans(n_items=100)
    >>> result = annotrust.aggregate(crowd.annotations, items=crowd.items, answer="spans")
    """
    check_design(n_items, n_annotators, per_item, seed)
    rng = np.random.default_rng(seed)
    names = {
        label: [
            "".join(rng.choice(SYLLABLES, 3)).title() + rng.choice(ends) for _ in range(N_NAMES)
        ]
        for label, ends in ENDINGS.items()
    }
    habits = [
        Habits(misses, *rng.uniform(0, [0.25, 0.15, 0.1]))
        for misses in np.linspace(0.05, 0.6, n_annotators)
    ]
    items, gold, rows, nothing = [], [], [], [(None, None, None)]
    for item in (f"s{number + 1}" for number in range(n_items)):
        text, truth = _sentence(rng, names)
        items.append((item, text))
        gold += [(item, *span) for span in truth or nothing]
        for j in rng.choice(n_annotators, per_item, replace=False):
            right = (1 - habits[j].overshoots) * (1 - habits[j].confuses)
            marked = _marked(rng, text, truth, habits[j]) or nothing
            rows += [(item, f"a{j + 1}", *span, right) for span in marked]

    def table(rows: list, *columns: str) -> pd.DataFrame:
        return pd.DataFrame(rows, columns=list(columns)).astype({"start": "Int64", "end": "Int64"})

    annotations = table(rows, "item", "annotator", "start", "end", "label", "accuracy")
    return Crowd(
        accuracy=annotations.pop("accuracy"),
        annotations=annotations,
        items=pd.DataFrame(items, columns=["item", "text"]),
        gold=table(gold, "item", "start", "end", "label"),
        topics=None,
    )


def _sentence(rng: np.random.Generator, names: dict[str, list[str]]) -> tuple[str, list]:
    text, truth = "", []
    for part in rng.choice(FRAMES).split():
        word = str(rng.choice(names[part])) if part in names else part
        truth += [(len(text), len(text) + len(word), part)] * (part in names)
        text += f"{word} "
    return f"{text}.", truth


def _marked(rng: np.random.Generator, text: str, truth: list, habits: Habits) -> list:
    marked = []
    for start, end, label in truth:
        misses, overshoots, confuses = rng.random(3) < habits[:3]
        if not misses:
            end = f"{text} ".index(" ", end + 1) if overshoots else end
            others = [name for name in ENDINGS if name != label]
            marked.append((start, end, str(rng.choice(others)) if confuses else label))
    start = rng.choice([0, *(k + 1 for k, character in enumerate(text) if character == " ")])
    if rng.random() < habits.invents and not any(a <= start < b for a, b, _ in truth + marked):
        marked.append((int(start), f"{text} ".index(" ", start), str(rng.choice(list(ENDINGS)))))
    return marked
