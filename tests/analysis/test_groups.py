import pandas as pd
import pytest

import annotrust
from annotrust.analysis.groups import item_groups
from annotrust.core.ids import BLANK


@pytest.mark.parametrize(
    ("grades", "names"),
    [
        ([1, 2, 1, 2], ["1", "2"]),
        ([1, 2, None, 2], ["1", "2", BLANK]),
        ([1, 2.5, 1, 1], ["1.0", "2.5"]),
    ],
)
def test_groups_of_whole_numbers_are_named_without_a_point(grades, names):
    answers = pd.DataFrame(
        [(item, who, "ab"[n % 2]) for n, item in enumerate("wxyz") for who in "pqr"],
        columns=["item", "annotator", "label"],
    )
    items = pd.DataFrame({"item": list("wxyz"), "grade": grades})
    data = annotrust.aggregate(answers, items=items, method="majority").data
    assert [str(name) for name in item_groups(data, "grade")[1]] == names
