"""The large tables, which a cluster builds a shard at a time."""

import pandas as pd

from annotrust.kinds.choice.measure import ChoiceMeasure


def item_table(measure: ChoiceMeasure) -> pd.DataFrame:
    data, (label, tie), voted = measure.data, measure.winners, measure.majority[0]
    majority_label = data.classes.take(voted)
    if (voted < 0).any():
        majority_label = majority_label.astype(object).where(voted >= 0, None)
    columns = {
        "label": data.classes.take(label),
        "confidence": measure.confidence,
        "n_annotations": data.per_item,
        "majority_label": majority_label,
        "tie": tie,
    }
    return pd.DataFrame({**columns, **measure.fit.item_columns}, index=data.items.copy())


def typed_items(measure: ChoiceMeasure) -> pd.DataFrame:
    """The table of items, with types that do not depend on whether some item has no vote."""
    nullable = pd.array(measure.data.classes.to_numpy()).dtype
    return item_table(measure).astype({"majority_label": nullable})


def annotation_table(measure: ChoiceMeasure) -> pd.DataFrame:
    return measure.data.to_frame().assign(
        expected_accuracy=measure.expected_accuracy,
        p_correct=measure.p_correct,
        reliability=measure.reliability,
        **measure.data.stated(),
    )
