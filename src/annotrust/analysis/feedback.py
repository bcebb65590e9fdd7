"""What an annotator can learn from: their usual mix-ups, with examples."""

import numpy as np
import pandas as pd

from annotrust.analysis.outcome import Outcome
from annotrust.analysis.review import unit_names
from annotrust.core.arrays import Ints


def mix_ups(result: Outcome) -> pd.DataFrame:
    """A row for each way in which a reading departs from a known answer or a sure one.

    The columns are `annotator` and `unit` (codes), `row`, `habit` and `is_known`. Those with a
    known answer come first, and then the surest.
    """
    data, measure = result.data, result.measure
    rows, habits = result.auditor.departures()
    unit = data.unit[rows]
    found = {"annotator": data.annotator[rows], "unit": unit, "row": rows, "habit": habits}
    table = pd.DataFrame(found).assign(is_known=data.is_known[unit])
    table = table.iloc[np.lexsort((measure.expected_loss[unit], ~data.is_known[unit]))]
    return table[(data.is_known | measure.is_sure)[table["unit"]]]


def examples(result: Outcome, rows: Ints) -> pd.DataFrame:
    """The `item`, its `texts`, what was `given` and the `right` answer, for each of these rows."""
    data, units = result.data, result.data.unit[rows]
    sides = data.items_of(units).values()
    texts = [*data.unit_texts(units).values()]
    texts += [part[items] for items in sides for part in data.content.texts()]
    columns = {
        "item": unit_names(data, units),
        "texts": [[part[k] for part in texts if part[k]] for k in range(len(rows))],
        "given": data.spell_readings(rows),
        "right": data.spell_for(units, result.measure.final(units)),
    }
    return pd.DataFrame(columns)
