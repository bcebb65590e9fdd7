"""Reading one class per item."""

from dataclasses import replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from annotrust.core.annotations import NO_GOLD, Annotations
from annotrust.core.arrays import Ints
from annotrust.core.encoding import Repeats
from annotrust.core.errors import preview
from annotrust.io.read.codec import Codec
from annotrust.io.read.known import error_in, with_classes_for
from annotrust.io.read.labels import class_key, locate_classes, merge_spellings
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.raw import RawAnswers, to_annotations
from annotrust.io.read.scales import scale_hints

SLIP = 0.75
"""A new label that is this like a class, by difflib's measure, is taken for a typing slip."""


class ChoiceCodec(Codec[Annotations]):
    data_type = Annotations
    options = ("probabilities", "scheduler")

    def encode(self, raw: RawAnswers, options: ReadOptions, repeats: Repeats) -> Annotations:
        data = to_annotations(raw, options, repeats)
        # A caller who named this kind needs no hint of another.
        hints = [] if options.answer else scale_hints(replace(data, source=raw.source))
        return data.with_warnings(*hints)

    def parse(
        self, data: Annotations, rows: pd.DataFrame, options: ReadOptions, *, is_gold: bool
    ) -> tuple[Annotations, Ints]:
        """An expert may know a class that no annotator gave, but a reviewer more often slips."""
        options = replace(options, missing=())  # Skips are gone, and what is left is meant.
        name, merge = rows["source"].iloc[0].rpartition(",")[0], options.merge_labels
        labels = merge_spellings(rows["label"].infer_objects(), name, options)[0]
        is_new = locate_classes(labels.categories, data.classes, merge=merge) < 0
        is_foreign = data.n_classes > 1 and len(is_new if is_gold else rows) > 1 and is_new.all()
        is_wrong = [
            new and (is_foreign or (not is_gold and _is_slip(label, data.classes)))
            for label, new in zip(labels.categories, is_new, strict=True)
        ]
        if any(is_wrong):
            raise error_in(
                rows,
                np.array([*is_wrong, False])[labels.codes],
                f"{{label}} is none of the classes ({preview(data.classes, 12)}). Spell it as they "
                "do, or empty the cell to skip it.",
            )
        why = "is gold" if is_gold else "is a ruling"
        data = with_classes_for(data, labels.categories, why, merge=merge)
        code = locate_classes(labels.categories, data.classes, merge=merge)
        return data, np.append(code, NO_GOLD).astype(np.int32)[labels.codes]


def _is_slip(label: object, classes: pd.Index) -> bool:
    key, known = class_key(label), [class_key(name) for name in classes]
    is_like = get_close_matches(key, known, 1, SLIP) or any(k.startswith(key) for k in known)
    return bool(is_like and not key[-1].isdigit()) or not any(map(str.isalnum, key))
